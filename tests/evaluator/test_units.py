"""Many small files, which are packed into few units of work."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmarks.building import records, write
from tests.support.configs import at_least, config
from tests.support.data import COLUMNS, RECORDS, ROWS, spoil
from tests.support.inputs import ONE_WORKER, run_check
from tests.support.reports import codes
from tfx_dtype_guard.evaluator import beam_runner
from tfx_dtype_guard.examples import units
from tfx_dtype_guard.examples.units import Unit, pack, read_unit
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.scan import unit

pytestmark = pytest.mark.usefixtures("job_for_few_rows")


def request_for(paths, **more):
    return CheckRequest(examples="", files=tuple(map(str, paths)), config=b"", **more)


@pytest.mark.parametrize(
    ("file_count", "file_bytes", "unit_count"),
    [(0, 0, 0), (20, 100, 20), (3200, 0, 32), (3200, 100, 32), (3200, 1 << 19, 1600), (3200, 1 << 30, 3200)],
)
def test_only_many_small_files_are_packed(file_count, file_bytes, unit_count):
    packed = pack(request_for(f"eval/{index}" for index in range(file_count)), file_bytes)
    assert len(packed) == unit_count
    assert [index for each in packed for index in each.files] == list(range(file_count))


def test_a_unit_holds_files_of_one_folder():
    paths = [f"{folder}/{index}" for folder, count in (("a", 3), ("b", 700)) for index in range(count)]
    assert pack(request_for(paths), 100)[0].files == (0, 1, 2)


def test_the_rows_of_small_files_share_batches_and_keep_their_places(tmp_path):
    paths = [tmp_path / f"{index}.gz" for index in range(5)]
    for path, count in zip(paths, (2, 0, 2, 7, 3), strict=True):
        write(path, RECORDS[:count])
    batches = list(read_unit(request_for(paths), Unit((0, 1, 2, 3, 4)), 5, pytest.fail))
    assert [len(rows) for rows in batches] == [4, 5, 5]
    assert batches[2].record_ids.tolist() == [[3, 6], [3, 7], [4, 1], [4, 2], [4, 3]]
    assert batches[2].data.numpy().tolist() == [*RECORDS[5:7], *RECORDS[:3]]


def test_tables_share_a_batch_only_if_they_have_the_same_columns(tmp_path):
    paths = [tmp_path / name for name in "abc"]
    for path, label in zip(paths, (1, 2, "three"), strict=True):
        pq.write_table(pa.table({"y": [[label]]}), path)
    batches = read_unit(request_for(paths, payload="parquet"), Unit((0, 1, 2)), 5, pytest.fail)
    assert [rows.data["y"].to_pylist() for rows in batches] == [[[1], [2]], [["three"]]]


def test_packed_files_get_the_findings_that_they_get_apart(tmp_path, monkeypatch):
    for shard in range(12):
        write(tmp_path / f"{shard:02}.gz", RECORDS)
    write(tmp_path / "10.gz", records(COLUMNS | spoil("y", -1) | spoil("p", None, rows=[5])))
    (tmp_path / "09.gz").write_bytes((tmp_path / "09.gz").read_bytes()[:-8])
    apart = run_check(examples=tmp_path)

    sizes, scan_batch = [], unit.scan_batch

    def watched(extractor, rows, limits):
        sizes.append(len(rows))
        return scan_batch(extractor, rows, limits)

    monkeypatch.setattr(unit, "scan_batch", watched)
    monkeypatch.setattr(units, "_MIN_UNITS", 2)
    packed = run_check(examples=tmp_path)
    assert set(sizes) == {6 * ROWS}
    assert sorted(codes(packed)) == ["input-mismatch", "unknown-label", "unreadable-file"]
    assert packed.findings == apart.findings
    assert packed.examples_checked == apart.examples_checked == 12 * ROWS


def test_the_shuffle_counts_the_slices_of_packed_files_as_a_scan_without_a_job_does(tmp_path, monkeypatch):
    for shard in range(4):
        write(tmp_path / f"{shard}.gz", records(COLUMNS | {"shop": [min(shard, 2)] * ROWS}))
    slicing = f'slicing_specs {{ feature_keys: "shop" }} options {{ min_slice_size {{ value: {ROWS + 1} }} }}'
    arguments = {
        "examples": tmp_path,
        "eval_config": config("ExampleCount", metric_config=at_least(1), top_level=slicing),
    }
    with monkeypatch.context() as patch:
        patch.delattr(beam_runner, "run")  # so few rows need no job
        apart = run_check(**arguments)
    monkeypatch.setattr(units, "_MIN_UNITS", 2)
    packed = run_check(**arguments, beam_pipeline_args=ONE_WORKER)
    assert codes(packed) == ["small-slice"]
    assert packed.findings == apart.findings
    assert packed.examples_checked == 4 * ROWS


def test_each_part_of_a_unit_gets_rows_though_all_would_fit_one_batch(tmp_path):
    write(tmp_path / "data", RECORDS * 10)
    request = request_for([tmp_path / "data"])
    parts = [list(read_unit(request, Unit((0,), part, 3), 16_384, pytest.fail)) for part in range(3)]
    assert all(parts)
    numbers = [number for batches in parts for rows in batches for number in rows.record_ids[:, 1]]
    assert sorted(numbers) == list(range(1, 10 * ROWS + 1))
