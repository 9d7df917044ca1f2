"""An EvalConfig that is given as a file."""

import codecs

import pytest
from google.protobuf import json_format, text_format

from tests.support.configs import config
from tests.support.inputs import run_check
from tfx_dtype_guard import UsageError

TEXT = text_format.MessageToString(config("CategoricalAccuracy"))
JSON = json_format.MessageToJson(config("CategoricalAccuracy"))


def as_windows_saves_it(text):
    return codecs.BOM_UTF8 + f"# née\n\n{text}\n// end".replace("\n", "\r\n").encode()


@pytest.mark.parametrize("text", [TEXT, JSON], ids=["text", "json"])
@pytest.mark.parametrize("encode", [str.encode, as_windows_saves_it], ids=["clean", "windows"])
def test_a_config_file_as_people_save_it(tmp_path, text, encode):
    (tmp_path / "config").write_bytes(encode(text))
    assert run_check(eval_config=tmp_path / "config").eval_config == TEXT


@pytest.mark.parametrize(
    ("content", "saying"),
    [
        pytest.param(TEXT.replace("class_name", "klass").encode(), "line 6: .*klass", id="unknown text field"),
        pytest.param(JSON.replace("className", "klass").encode(), "line 11: .*klass", id="unknown JSON field"),
        pytest.param(JSON.replace('"y"', '"y",').encode(), "line [45]", id="stray JSON comma"),
        pytest.param(TEXT.encode("utf-16"), "not UTF-8", id="UTF-16"),
        pytest.param(b"a,b\n1,2\n", "is no text-format or JSON EvalConfig: line 1", id="CSV"),
        pytest.param(b"", "it is empty", id="empty"),
    ],
)
def test_a_config_that_does_not_parse_gives_the_line(tmp_path, content, saying):
    (tmp_path / "config").write_bytes(content)
    with pytest.raises(UsageError, match=saying):
        run_check(eval_config=tmp_path / "config")
