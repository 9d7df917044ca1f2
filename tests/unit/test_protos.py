"""Reading a proto from a file. One of protobuf's own types stands in for EvalConfig, which would load TFMA."""

import pytest
from google.protobuf.descriptor_pb2 import DescriptorProto

from tfx_dtype_guard import UsageError, protos

EXPECTED = DescriptorProto(name="a")


def load(source):
    return protos.load(source, DescriptorProto, "schema")


@pytest.mark.parametrize(
    "content", [b'name: "a"', b'{"name": "a"}', b'// why\n# how\n{"name": "a"}', b'\xef\xbb\xbfname: "a"\r\n']
)
def test_text_format_and_json_are_read(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    assert load(tmp_path / "file") == EXPECTED


@pytest.mark.parametrize("text", ['# née\nname: "a"\n', '// née\n{\n"name": "a"}\n'], ids=["text", "json"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_and_any_line_end_are_read(tmp_path, text, line_end, encoding):
    (tmp_path / "file").write_text(f"\ufeff{text}", encoding, newline=line_end)
    assert load(tmp_path / "file") == EXPECTED


def test_a_proto_is_taken_as_it_is():
    assert load(EXPECTED) is EXPECTED


def test_an_artifacts_folder_must_hold_one_file(tmp_path):
    (tmp_path / "schema.pbtxt").write_text('name: "a"')
    assert load(tmp_path) == EXPECTED
    (tmp_path / "other").touch()
    with pytest.raises(UsageError, match=r"a folder with one file, but .* has 2"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("content", "saying"),
    [
        (b'# why\nname: "a"\nnome: "b"', "line 3: .*nome"),
        (b'// why\n{\n"nome": "b"}', "line 3: .*nome"),
        (b'{"field": [{\n"number": "many"}]}', "line 2: .*number"),
        (b'# why\rname: "a"\rnome: "b"', "line 3: .*nome"),
        (b'{"version": "1",\n"evalConfig": {\n"nome": "b"}}', "line 3: .*nome"),
        (b"# only a comment", "it is empty"),
        (b"\x0a\x81\x01name", "not UTF-8"),
    ],
    ids=["text", "json-name", "json-value", "CR", "wrapped", "empty", "binary"],
)
def test_a_file_that_does_not_parse_says_where(tmp_path, content, saying):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(UsageError, match=f"schema: .*{saying}"):
        load(tmp_path / "file")


def test_another_type_is_refused():
    with pytest.raises(UsageError, match="expected a proto of type DescriptorProto or a file's path, not dict"):
        load({"name": "a"})
