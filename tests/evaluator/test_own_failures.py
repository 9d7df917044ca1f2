"""A failure of the guard itself never reads as a pass. These tests patch its internals."""

import pytest

from tests.support.inputs import run_check
from tests.support.reports import codes
from tests.support.shards import sharded_arguments
from tfx_dtype_guard import check
from tfx_dtype_guard.rules.pairing import meaning
from tfx_dtype_guard.scan import beam_job
from tfx_dtype_guard.scan.file import scan_file
from tfx_dtype_guard.scan.result import ScanResult


def test_an_exception_in_a_rule_blocks_and_cannot_be_waived(monkeypatch):
    monkeypatch.setattr(meaning, "_renumbering", lambda *arguments: 1 / 0)
    report = run_check(severities={"guard-bug": "ignore", "label-order": "ignore"})
    assert codes(report) == ["guard-bug"]
    assert not report.passed
    assert "ZeroDivisionError" in report.findings[0].headline


def test_a_job_that_loses_a_file_is_a_failed_run(tmp_path, monkeypatch):
    arguments = sharded_arguments(tmp_path)

    def lose_the_first(extractor, index, *more):
        return scan_file(extractor, index, *more) if index else ScanResult()

    monkeypatch.setattr(beam_job, "scan_file", lose_the_first)
    with pytest.raises(RuntimeError, match="5 of 6 files"):
        check(**arguments)
