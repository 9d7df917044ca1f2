"""A failure of the guard itself never reads as a pass. These tests patch its internals."""

import pytest

from tests.support.configs import config, sliced_config
from tests.support.evaluator import RELABEL
from tests.support.inputs import ONE_WORKER, check_arguments, run_check
from tests.support.reports import codes
from tests.support.shards import sharded_arguments
from tfx_dtype_guard import check
from tfx_dtype_guard.report.folder import RESULT, load_report
from tfx_dtype_guard.rules.pairing import meaning
from tfx_dtype_guard.scan import beam_job
from tfx_dtype_guard.scan.result import ScanResult
from tfx_dtype_guard.scan.unit import scan_unit

pytestmark = pytest.mark.usefixtures("job_for_few_rows")

MIN_SLICE_SIZE = "options { min_slice_size { value: 2 } }"


def test_an_exception_in_a_rule_blocks_and_cannot_be_waived(monkeypatch):
    monkeypatch.setattr(meaning, "describe_renumbering", lambda *arguments: 1 / 0)
    report = run_check(severities={"guard-bug": "ignore", "label-order": "ignore"})
    assert codes(report) == ["guard-bug"]
    assert not report.passed
    assert "ZeroDivisionError" in report.findings[0].headline


def test_a_job_that_loses_a_file_is_a_failed_run(tmp_path, monkeypatch):
    arguments = sharded_arguments(tmp_path)

    def lose_the_first(extractor, unit, *more):
        return scan_unit(extractor, unit, *more) if 0 not in unit.files else [ScanResult()]

    monkeypatch.setattr(beam_job, "scan_unit", lose_the_first)
    with pytest.raises(RuntimeError, match="5 of 6 files"):
        check(**arguments, beam_pipeline_args=ONE_WORKER)


def fail(*arguments, **keywords):
    raise KeyError("a secret")


@pytest.mark.parametrize(
    "place",
    [
        "prepare.locate_transform_graph",
        "evaluator.config._model_plan",
        "evaluator.metrics_specs.requirements_of",
        "evaluator.models._with_loaded",
        "evaluator.functions._is_signature",
        "evaluator.metric_stage.writable_copy",
        "sealed.SealedFile.write",
        "diagnose.export.find_narrowings",
        "scan.beam_job.scan_unit",
        "engine.judge.merge_repeats",
        "engine.summarize._models",
        "report.render.markdown",
    ],
)
def test_an_exception_in_any_phase_is_a_stored_guard_bug(place, tmp_path, monkeypatch):
    monkeypatch.setattr(f"tfx_dtype_guard.{place}", fail)
    report = run_check(output=tmp_path, beam_pipeline_args=ONE_WORKER)
    assert codes(report) == ["guard-bug"]
    assert not report.passed
    assert "KeyError at " in report.findings[0].headline
    assert "secret" not in report.model_dump_json()
    assert load_report(tmp_path) == report


@pytest.mark.parametrize("place", ["engine.search.edited", "engine.collect.find_label_candidates"])
def test_what_was_found_before_a_bug_is_kept(place, monkeypatch):
    monkeypatch.setattr(f"tfx_dtype_guard.{place}", fail)
    assert sorted(codes(run_check(eval_config=config(label="name")))) == ["guard-bug", "string-label"]


def test_a_bug_around_custom_extractors_is_not_blamed_on_them(tmp_path, monkeypatch):
    (tmp_path / "relabel.py").write_text(RELABEL)
    monkeypatch.setattr("tfx_dtype_guard.evaluator.layouts.stack", fail)
    assert codes(run_check(eval_config=config(label="name"), module_file=tmp_path / "relabel.py")) == ["guard-bug"]


def test_a_bug_in_the_shuffle_is_no_failed_job(monkeypatch):
    monkeypatch.setattr("tfx_dtype_guard.profiling.groups.GroupTable.split", fail)
    arguments = check_arguments(eval_config=sliced_config('feature_keys: "city"', top_level=MIN_SLICE_SIZE))
    assert codes(check(**arguments, beam_pipeline_args=ONE_WORKER)) == ["guard-bug"]


def test_a_bug_on_a_worker_is_known_by_its_text_alone(monkeypatch):
    """Threads of the runner talk to it as other processes do."""
    monkeypatch.setattr(beam_job, "scan_unit", fail)
    assert codes(run_check(beam_pipeline_args=["--direct_running_mode=multi_threading"])) == ["guard-bug"]


@pytest.mark.parametrize("beam_pipeline_args", [[], ONE_WORKER], ids=["no job", "a job"])
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_what_the_progress_callback_raises_reaches_the_caller(error, beam_pipeline_args, tmp_path):
    def progress(rows):
        raise error

    with pytest.raises(error):
        check(**check_arguments(), progress=progress, output=tmp_path, beam_pipeline_args=beam_pipeline_args)
    assert not (tmp_path / RESULT).exists()
