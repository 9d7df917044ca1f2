"""The stored result, which every later release must open."""

import json

import jsonschema

from tests.support.configs import config
from tests.support.folders import REPOSITORY, STORED_V1
from tests.support.inputs import run_check
from tests.support.reports import codes
from tfx_dtype_guard import load_report
from tfx_dtype_guard.report import render


def test_a_version_1_result_opens_whole():
    report = load_report(STORED_V1)
    stored = json.loads((STORED_V1 / "validation_result.json").read_text())
    assert report.model_dump(mode="json", exclude_unset=True) == stored
    assert not report.passed
    assert codes(report) == ["string-label", "bad-weight"]
    assert len(report.waived) == 1
    assert all(
        report.findings[0].code in form(report) for form in (render.text, render.html, render.markdown, render.junit)
    )


def test_results_follow_the_published_schema(tmp_path):
    schema = json.loads((REPOSITORY / "component_specs/validation_result.schema.json").read_text())
    run_check(eval_config=config(label="name"), output=tmp_path)
    for folder in (tmp_path, STORED_V1):
        jsonschema.validate(json.loads((folder / "validation_result.json").read_text()), schema)
