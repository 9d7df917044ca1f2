"""An exception's text gets into a report without the data that it quotes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfx_dtype_guard.redact import first_line, without_data

COMPLAINT = "the note {!r} is too long"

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


def raised_by(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        return error
    raise AssertionError("it raised nothing")


def with_f_string(value):
    raise ValueError(f"if a note is given, it must be short, but got {value} as the note")


def with_percent(value):
    raise ValueError("cannot use %r as a %s" % (value, "float32"))  # noqa: UP031


def with_a_module_constant(value):
    raise ValueError(COMPLAINT.format(value))


def with_one_word(value):
    raise ValueError(f"unknown: {value}")


def with_a_helper(value):
    def require(holds, message):
        if not holds:
            raise ValueError(message)

    require(value is None, f"expected no note, got {value}")


def with_nothing_else(value):
    raise ValueError(value)


def with_a_cause(value):
    try:
        float(value + "?")
    except ValueError as error:
        raise RuntimeError(f"in the row {value}") from error


WORDINGS = {
    with_f_string: "ValueError: if a note is given, it must be short, but got … as the note",
    with_percent: "ValueError: cannot use … as a float32",
    with_a_module_constant: "ValueError: the note … is too long",
    with_one_word: "ValueError: unknown: …",
    with_a_helper: "ValueError: expected no note, got …",
    with_nothing_else: "ValueError: …",
    with_a_cause: "ValueError: could not convert string to float: …",
}
VALUES = [
    "Zoe",
    "Зоя Иванова",
    "scans/a_name.png",
    "-987.5",
    "it's not in my age group",
    "Zoe\nZed",
    "[7, 3]",
    "{'a': 1}",
]


@pytest.mark.parametrize("value", VALUES)
@pytest.mark.parametrize("function", WORDINGS, ids=lambda function: function.__name__)
def test_the_codes_own_wording_stays_and_the_value_goes(function, value):
    assert without_data(raised_by(function, value), known={"age", "3"}) == WORDINGS[function]


@given(st.text(), st.text())
def test_no_text_around_a_secret_lets_it_out(before, after):
    for function in WORDINGS:
        assert "s3cret" not in without_data(raised_by(function, f"{before}s3cret{after}"))


@pytest.mark.parametrize("function", [with_percent, with_one_word, float])
def test_an_empty_value_gives_the_same_words_as_any_other(function):
    assert without_data(raised_by(function, "")) == without_data(raised_by(function, "Zoe"))


def test_a_global_that_was_filled_at_run_time_is_no_constant(monkeypatch):
    monkeypatch.setitem(globals(), "COMPLAINT", "Zoe is ill".swapcase())
    assert without_data(raised_by(with_a_module_constant, "")) == "ValueError: …"


def test_a_key_that_the_code_spells_out_stays():
    assert without_data(raised_by(lambda row: row["features"], {})) == "KeyError: 'features'"


@pytest.mark.parametrize(("key", "words"), [("age", "KeyError: 'age'"), ("Zoe", "KeyError: …"), (3, "KeyError: …")])
def test_any_other_key_stays_only_if_it_is_a_known_name(key, words):
    assert without_data(KeyError(key), known={"age", "3"}) == words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("scans/a_name.png; No such file or directory", "… No such file or directory"),
        ("indices[0] = 3 is not in [0, 3)", "indices … is not in …"),
        ("Shapes (None, 3) and (1,) are incompatible", "Shapes (None, 3) and (1,) are incompatible"),
        ("Shapes (None, 987) and (1,) are incompatible", "Shapes … and (1,) are incompatible"),
        ("assertion failed: [3]", "assertion failed: …"),
        ("`age` 987", "`age` …"),
        (GRAPH_ERROR, "Cast string to float is not supported, at node model/Cast"),
    ],
    ids=["path", "index", "known-shape", "other-shape", "no-shape", "name", "graph"],
)
def test_a_librarys_known_phrases_stay(text, words):
    assert without_data(RuntimeError(text), known={"age", "3"}) == f"RuntimeError: {words}"
