"""An exception's text gets into a report without the data that it quotes."""

import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfx_dtype_guard.redact import first_line, without_data

GRAPH_ERROR = """Graph execution error:

Detected at node model/Cast defined at (most recent call last):
  File "model.py", line 3, in call
2 root error(s) found.
  (0) UNIMPLEMENTED: Cast string to float is not supported
\t [[{{node model/Cast}}]] [Op:__inference_serve_12]"""

TRACED_ERROR = """in user code:

    File "metric.py", line 9, in update_state  *
        return labels - scores

    ValueError: Shapes are incompatible"""


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("It broke.\nAnd more", "It broke"),
        (GRAPH_ERROR, "Cast string to float is not supported"),
        (TRACED_ERROR, "Shapes are incompatible"),
        ("", "RuntimeError"),
        ("{'name': 'Zoe'}", "RuntimeError"),
    ],
    ids=["plain", "graph", "traced", "empty", "only-data"],
)
def test_first_line_finds_the_sentence_that_matters(text, line):
    assert first_line(RuntimeError(text)) == line


@pytest.mark.parametrize("dump", ["{'a': 1}", "extracts=1", "array([1])", "b'Zoe'", "<tf.Tensor 1>", "tf.Tensor(1)"])
def test_first_line_ends_before_a_dump(dump):
    assert first_line(ValueError(f"no label in: {dump}")) == "no label in"


def test_first_line_is_the_root_causes():
    wrapper = RuntimeError("while running a step")
    wrapper.__cause__ = ValueError("no label")
    assert first_line(wrapper) == "no label"


def test_first_line_is_short():
    assert len(first_line(ValueError("word " * 500))) == 240


@pytest.mark.parametrize("value", [": Zoe", "'Zoe'", '"Zoe"', "`Zoe`", "[Zoe]", "(Zoe)", "= Zoe", "987", "-9.5"])
def test_without_data_ends_before_anything_that_could_be_a_value(value):
    assert without_data(ValueError(f"cannot use {value} here"), b"") == "ValueError: cannot use"


def test_without_data_keeps_the_digits_of_a_dtype():
    assert without_data(TypeError("expected int64 but got 7"), b"") == "TypeError: expected int64 but got"


def test_without_data_keeps_a_short_word_that_the_record_holds_by_chance():
    assert without_data(ValueError("it is wrong"), b"this kit") == "ValueError: it is wrong"


def test_without_data_names_the_node():
    description = without_data(RuntimeError(GRAPH_ERROR), b"")
    assert description == "RuntimeError: Cast string to float is not supported, at node model/Cast"


@given(st.text(string.ascii_letters, min_size=3))
def test_no_word_of_the_record_gets_out_in_any_case(secret):
    error = ValueError(f"no {secret.swapcase()}, sorry")
    assert without_data(error, b"\n\x05" + secret.encode()) == "ValueError: no"
