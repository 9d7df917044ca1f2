"""An EvalConfig that is given as a file."""

import codecs

import pytest
from google.protobuf import json_format, text_format

from benchmarks.stock import run_evaluator
from tests.support.configs import at_least, config
from tests.support.inputs import WITH_BASELINE, check_arguments, run_check
from tfx_dtype_guard import UsageError, check

TEXT = text_format.MessageToString(config("CategoricalAccuracy"))
JSON = json_format.MessageToJson(config("CategoricalAccuracy"))


def as_windows_saves_it(text):
    return codecs.BOM_UTF8 + f"# née\n\n{text}\n// end".replace("\n", "\r\n").encode()


def as_powershell_saves_it(text):
    return text.replace("\n", "\r\n").encode("utf-16")


@pytest.mark.parametrize("text", [TEXT, JSON], ids=["text", "json"])
@pytest.mark.parametrize(
    "encode", [str.encode, as_windows_saves_it, as_powershell_saves_it], ids=["clean", "windows", "powershell"]
)
def test_a_config_file_as_people_save_it(tmp_path, text, encode):
    (tmp_path / "config").write_bytes(encode(text))
    assert run_check(eval_config=tmp_path / "config").eval_config == TEXT


@pytest.mark.parametrize(
    ("content", "saying"),
    [
        pytest.param(TEXT.replace("class_name", "klass").encode(), "line 6: .*klass", id="unknown text field"),
        pytest.param(JSON.replace("className", "klass").encode(), "line 11: .*klass", id="unknown JSON field"),
        pytest.param(JSON.replace('"y"', '"y",').encode(), "line [45]", id="stray JSON comma"),
        pytest.param("# née".encode("latin-1"), "not UTF-8", id="Latin-1"),
        pytest.param(b"a,b\n1,2\n", "is no text-format or JSON EvalConfig: line 1", id="CSV"),
        pytest.param(b"", "it is empty", id="empty"),
    ],
)
def test_a_config_that_does_not_parse_gives_the_line(tmp_path, content, saying):
    (tmp_path / "config").write_bytes(content)
    with pytest.raises(UsageError, match=saying):
        run_check(eval_config=tmp_path / "config")


@pytest.mark.parametrize("earlier", [{}, WITH_BASELINE], ids=["first run", "later run"])
def test_the_config_that_tfma_writes_beside_an_evaluation(tmp_path, earlier):
    arguments = check_arguments(eval_config=config(metric_config=at_least(0.9)), **earlier)
    assert run_evaluator(str(tmp_path), **arguments)
    report = check(**arguments | {"eval_config": tmp_path / "evaluation/eval_config.json"}, expects_blessing=True)
    assert report.passed
    assert report.findings == ()
