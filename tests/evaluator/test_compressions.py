"""Each compression that the Evaluator's reader takes, whole and damaged."""

import bz2
import gzip
import lzma
import zlib
from functools import partial

import pytest
import zstandard

from benchmarks.building import write
from tests.support.configs import config
from tests.support.data import RECORDS, ROWS
from tests.support.evaluator import evaluate
from tests.support.inputs import check_arguments, run_check
from tests.support.reports import codes
from tfx_dtype_guard import check
from tfx_dtype_guard.examples.read import read
from tfx_dtype_guard.examples.rows import ReadError
from tfx_dtype_guard.request import CheckRequest

PACKERS = {
    "GZ": gzip.compress,
    "bz2": bz2.compress,
    "deflate": zlib.compress,
    "xz": lzma.compress,
    "lzma": partial(lzma.compress, format=lzma.FORMAT_ALONE),
    "zst": zstandard.ZstdCompressor(write_checksum=True).compress,
    "Zstd": zstandard.compress,
}
each_packer = pytest.mark.parametrize("ending", PACKERS)


@pytest.fixture
def plain(tmp_path):
    """The bytes of a sound, uncompressed TFRecord file."""
    write(tmp_path / "plain", RECORDS)
    return (tmp_path / "plain").read_bytes()


def read_into(records, path):
    request = CheckRequest(examples="", files=(str(path),), config=b"")
    for rows in read(request, 0, batch_rows=50):
        records.extend(rows.data.numpy())


def test_every_compression_is_read_as_the_evaluator_reads_it(tmp_path, plain):
    folder = tmp_path / "Split-eval"
    folder.mkdir()
    for ending, pack in PACKERS.items():
        (folder / f"joined.{ending}").write_bytes(pack(plain) * 2)
        (folder / f"no-record.{ending}").write_bytes(pack(b""))
        (folder / f"no-byte.{ending}").touch()
    arguments = check_arguments(eval_config=config("ExampleCount"), examples=tmp_path)
    report = check(**arguments)
    assert report.findings == ()
    assert report.examples_checked == 2 * ROWS * len(PACKERS)
    assert evaluate(**arguments).metrics["example_count"] == report.examples_checked


@each_packer
def test_a_file_of_many_chunks_and_streams_gives_its_records_in_order(tmp_path, plain, ending):
    path = tmp_path / f"data.{ending}"
    path.write_bytes(PACKERS[ending](plain) * 40)
    records = []
    read_into(records, path)
    assert records == list(RECORDS) * 40


@each_packer
@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda pack, plain: pack(plain)[:900], id="cut in the middle"),
        pytest.param(lambda pack, plain: pack(plain)[:-2], id="cut in the trailer"),
        pytest.param(lambda pack, plain: pack(plain)[:900] + b"\xff\xff" + pack(plain)[902:], id="overwritten"),
        pytest.param(lambda pack, plain: pack(plain[:-5]), id="cut before it was packed"),
        pytest.param(lambda pack, plain: pack(plain[:999] + b"\xff\xff" + plain[1001:]), id="corrupt before"),
    ],
)
def test_damage_is_found(tmp_path, plain, ending, damage):
    path = tmp_path / f"data.{ending}"
    path.write_bytes(damage(PACKERS[ending], plain))
    with pytest.raises(ReadError) as raised:
        read_into([], path)
    assert raised.value.failure.detail == "it is cut short or corrupt"


@each_packer
def test_the_records_before_the_damage_are_read(tmp_path, plain, ending):
    path = tmp_path / f"data.{ending}"
    path.write_bytes(PACKERS[ending](plain[:-5]))
    records = []
    with pytest.raises(ReadError):
        read_into(records, path)
    assert records == list(RECORDS[:-1])


@pytest.mark.parametrize(
    ("name", "pack", "saying"),
    [
        ("data", bz2.compress, "it is bzip2, so its name must end in .bz2"),
        ("data.gz", zstandard.compress, "it is zstd, so its name must end in .zst"),
        ("data.zstd", bytes, "it is not zstd, though its name ends in .zstd"),
    ],
)
def test_a_name_that_does_not_fit_the_content_is_explained(tmp_path, plain, name, pack, saying):
    (tmp_path / name).write_bytes(pack(plain))
    report = run_check(examples=tmp_path / name)
    assert codes(report) == ["unreadable-file"]
    assert saying in report.findings[0].headline
