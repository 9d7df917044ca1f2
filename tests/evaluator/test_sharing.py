"""Which workers get which rows: several share a large file of a costly model, and none is started for a few rows."""

import pytest

from benchmarks.building import records, write
from tests.support.data import COLUMNS, RECORDS, ROWS, spoil
from tests.support.inputs import check_arguments, run_check
from tests.support.reports import codes
from tfx_dtype_guard import check
from tfx_dtype_guard.evaluator import beam_runner
from tfx_dtype_guard.scan import beam_job, sharing, unit

THREE_WORKERS = ["--direct_num_workers=3"]
COPIES = 20


@pytest.fixture
def units(monkeypatch):
    """A list that grows by each unit that is scanned. Any file counts as large."""
    seen, scan_unit = [], beam_job.scan_unit

    def watched(extractor, unit, *more):
        seen.append(unit)
        return scan_unit(extractor, unit, *more)

    monkeypatch.setattr(beam_job, "scan_unit", watched)
    monkeypatch.setattr(sharing, "_MIN_FILE_BYTES", 0)
    return seen


def test_a_shared_file_gets_the_findings_that_it_gets_whole(tmp_path, units, monkeypatch):
    path = tmp_path / "data.gz"
    write(path, RECORDS * COPIES + records(COLUMNS | spoil("y", -1) | spoil("p", None, rows=[5])) + RECORDS)
    path.write_bytes(path.read_bytes()[:-8])
    whole = run_check(examples=tmp_path, beam_pipeline_args=THREE_WORKERS)
    assert [each.parts for each in units] == [1]  # this model is not the cost

    units.clear()
    monkeypatch.setattr(sharing, "_time_model", lambda *arguments: 1.0)
    shared = run_check(examples=tmp_path, beam_pipeline_args=THREE_WORKERS)
    assert sorted(each.part for each in units) == [0, 1, 2]
    assert sorted(codes(shared)) == ["input-mismatch", "unknown-label", "unreadable-file"]
    assert shared.findings == whole.findings
    assert shared.examples_checked == whole.examples_checked == (COPIES + 2) * ROWS


def test_the_models_measured_time_decides_and_one_worker_shares_nothing(tmp_path, units, monkeypatch):
    write(tmp_path / "data.gz", RECORDS * COPIES)
    monkeypatch.setattr(sharing, "_MIN_PART_SECONDS", 0)
    monkeypatch.setattr(sharing, "_READ_BYTES_PER_SECOND", 1e15)
    assert run_check(examples=tmp_path).passed
    assert run_check(examples=tmp_path, beam_pipeline_args=THREE_WORKERS).passed
    assert [each.parts for each in units] == [1, 3, 3, 3]


@pytest.mark.parametrize(("cores", "threads"), [(1, 1), (3, 3), (64, 4)])
def test_the_threads_follow_the_cores_that_the_process_may_use(cores, threads, monkeypatch):
    sizes, pool = [], unit.ThreadPoolExecutor
    monkeypatch.setattr(unit, "ThreadPoolExecutor", lambda size: sizes.append(size) or pool(size))
    monkeypatch.setattr(unit.joblib, "cpu_count", lambda: cores)
    assert run_check().passed
    assert sizes == [threads]


def test_no_job_is_started_where_the_sample_is_all_the_rows(monkeypatch):
    monkeypatch.delattr(beam_runner, "pipeline")
    assert run_check(beam_pipeline_args=["--runner=FlinkRunner"]).examples_checked == ROWS
    assert check(**check_arguments(), make_beam_pipeline_fn=pytest.fail).examples_checked == ROWS
