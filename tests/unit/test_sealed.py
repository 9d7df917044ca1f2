"""A value travels through a file that nobody else can read or replace."""

import pickle
from pathlib import Path

import pytest

from tfx_dtype_guard.sealed import SealedFile

RECORDS = {"note": b"s3cret-Zoe"}


@pytest.fixture
def sealed(tmp_path):
    return SealedFile(str(tmp_path / "result"))


def test_what_a_copy_in_another_process_writes_is_read(sealed):
    pickle.loads(pickle.dumps(sealed)).write(RECORDS)
    assert sealed.read({}) == RECORDS


def test_with_no_file_there_is_the_default(sealed):
    assert sealed.read("nothing") == "nothing"


def test_the_file_shows_no_record(sealed):
    sealed.write(RECORDS)
    assert b"s3cret" not in Path(sealed.path).read_bytes()


def test_no_key_is_printed(sealed):
    assert repr(sealed) == f"SealedFile(path={sealed.path!r})"


def test_each_write_has_a_key_stream_of_its_own(sealed):
    endings = set()
    for _ in range(2):
        sealed.write(RECORDS)
        endings.add(Path(sealed.path).read_bytes()[-len(pickle.dumps(RECORDS)) :])
    assert len(endings) == 2


@pytest.mark.parametrize(
    "spoil",
    [
        lambda content: pickle.dumps(RECORDS),
        lambda content: content[:-1],
        lambda content: content[:-1] + bytes([content[-1] ^ 1]),
        lambda content: b"",
    ],
    ids=["a plain pickle", "cut short", "one bit", "empty"],
)
def test_a_changed_file_is_refused(sealed, spoil):
    sealed.write(RECORDS)
    path = Path(sealed.path)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(OSError, match="not written by this check"):
        sealed.read({})


def test_the_file_of_another_check_is_refused(sealed):
    SealedFile(sealed.path).write(RECORDS)
    with pytest.raises(OSError, match="not written by this check"):
        sealed.read({})
