"""What is stored and shown: formats, users' text, privacy, and results that must not read as a pass."""

import json
import logging
import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import numpy as np
import pytest
import tensorflow as tf
from markdown_it import MarkdownIt

from tests.support import cases, models
from tests.support.configs import at_least, config
from tests.support.examples import write_examples
from tests.support.exporting import echo, export, parsing
from tests.support.folders import REPOSITORY, STORED_V1
from tests.support.reports import codes
from tfx_dtype_guard import Blocked, UsageError, check, files, load_report, require_pass
from tfx_dtype_guard.report import render
from tfx_dtype_guard.rules import RULES


def test_a_version_1_result_opens_whole():
    report = load_report(STORED_V1)
    stored = json.loads((STORED_V1 / "validation_result.json").read_text())
    assert report.model_dump(mode="json") == stored
    assert (report.passed, codes(report), len(report.waived)) == (False, ["string-label", "bad-weight"], 1)
    assert all(
        report.findings[0].code in form(report) for form in (render.text, render.html, render.markdown, render.junit)
    )


def test_results_follow_the_published_schema(tmp_path):
    schema = json.loads((REPOSITORY / "component_specs/validation_result.schema.json").read_text())
    check(**cases.arguments(config(label="name")), output=tmp_path)
    for folder in (tmp_path, STORED_V1):
        jsonschema.validate(json.loads((folder / "validation_result.json").read_text()), schema)


@pytest.mark.parametrize(
    ("change", "saying"),
    [
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "upgrade tfx-dtype-guard"),
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "[]", "damaged"),
    ],
    ids=["newer", "half-written", "foreign"],
)
def test_a_passing_result_that_cannot_be_read_is_no_pass(tmp_path, change, saying):
    check(**cases.arguments(), output=tmp_path)
    require_pass(tmp_path)
    path = tmp_path / "validation_result.json"
    path.write_text(change(path.read_text()))
    with pytest.raises(Blocked, match=saying):
        require_pass(tmp_path)


@pytest.mark.parametrize("killed_at", ["report.html", "validation_result.json"])
def test_an_earlier_pass_does_not_survive_a_run_that_dies_while_writing(tmp_path, monkeypatch, killed_at):
    check(**cases.arguments(), output=tmp_path)
    rename = files.os.replace

    def dying(source, target):
        if target.endswith(killed_at) and Path(source).stat().st_size:
            raise KeyboardInterrupt
        rename(source, target)

    monkeypatch.setattr(files.os, "replace", dying)
    with pytest.raises(KeyboardInterrupt):
        check(**cases.arguments(), output=tmp_path)
    with pytest.raises(Blocked, match="no result"):
        require_pass(tmp_path)


def test_nor_does_it_survive_a_wrong_call(tmp_path):
    check(**cases.arguments(), output=tmp_path)
    (tmp_path / "mine.txt").write_text("kept")
    with pytest.raises(UsageError):
        check(**cases.arguments(model="/no/such/model"), output=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_an_output_folder_that_cannot_be_written():
    with pytest.raises(UsageError, match="cannot write to the output folder"):
        check(**cases.arguments(), output=f"{__file__}/result")


def test_an_exception_in_a_rule_blocks_and_cannot_be_waived(monkeypatch):
    monkeypatch.setitem(RULES, "label-order", replace(RULES["label-order"], find=lambda ev: 1 / 0))
    report = check(**cases.arguments(), severities={"guard-bug": "ignore", "label-order": "ignore"})
    assert codes(report) == ["guard-bug"] and not report.passed and "ZeroDivisionError" in report.findings[0].headline


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *(name for name, _ in attributes)}

    def handle_data(self, data):
        self.text += data


def test_users_text_stays_text_in_every_format():
    key, value = "<script>x</script>`[a](b) [bold]\x1b[31m\n# h", b"<img src=x onerror=y>\xff\x1b]0;t\x07```"
    given = config()
    given.model_specs[0].label_key = key
    report = check(**cases.arguments(given, data={key: [value] * cases.N}))
    assert codes(report) == ["string-label"]
    shown = r"<img src=x onerror=y>\xff\x1b]0;t\x07```"
    for html in (render.html(report), MarkdownIt().render(render.markdown(report))):
        page = Page(html)
        assert not page.tags & {"script", "img", "a", "onerror", "href", "src"}
        assert shown in page.text and "<script>x</script>" in page.text
    assert shown in ElementTree.fromstring(render.junit(report)).find("testcase/failure").text
    assert shown in render.text(report) and all(line.isprintable() for line in render.text(report).split("\n"))


SECRET = "s3cret-Zoe"


def lowercased():
    return export(
        serving_default=parsing(
            lambda p, note: {"outputs": p * tf.strings.to_number(tf.strings.lower(note))},
            p=models.P3,
            note=([1], tf.string),
        )
    )


def asserting():
    def body(p, note):
        with tf.control_dependencies([tf.debugging.Assert(tf.size(p) < 0, [note])]):
            return {"outputs": tf.identity(p)}

    return export(serving_default=parsing(body, p=models.P3, note=([1], tf.string)))


def gathering():
    return export(
        serving_default=parsing(lambda pin: {"outputs": tf.gather(tf.eye(3), pin[:, 0])}, pin=([1], tf.int64))
    )


@pytest.mark.parametrize(
    "arguments",
    [
        {"model": lowercased},
        {"model": asserting},
        {"model": gathering},
        {"model": lambda: models.named("note")},
        {"model": lambda: models.named("absent")},
        {"eval_config": config(label="lable")},
        {"eval_config": config("Mean", inside=cases.settings('"key_path": ["features", "note"]'))},
        {
            "eval_config": config(
                inside=at_least(0),
                top='slicing_specs { feature_keys: "note" } options { min_slice_size { value: 999 } }',
            )
        },
        {"examples": lambda: write_examples([SECRET.encode() * 9])},
    ],
    ids=range(9),
)
def test_no_value_of_another_feature_gets_out(tmp_path, caplog, arguments):
    caplog.set_level(logging.INFO)
    report = check(
        **cases.arguments(data={"note": [SECRET] * cases.N, "pin": [987654] * cases.N}, **arguments), output=tmp_path
    )
    assert not report.passed
    assert not re.search(
        "s3cret|zoe|987654", caplog.text + "".join(path.read_text() for path in tmp_path.iterdir()), re.I
    )


def test_many_distinct_labels_and_many_findings_leave_the_page_small():
    data = {"name": [f"{i}{'<' * 300}" for i in range(3000)], "p": np.tile(cases.SCORES, (25, 1))}
    report = check(
        model=echo(3),
        examples=write_examples(data),
        eval_config=config(label="name"),
        severities={"string-label": "warning"},
    )
    assert report.examples_checked == 3000 and len(report.model_dump_json()) < 10_000
    page = render.html(report.model_copy(update={"findings": report.findings * 500, "outputs": report.outputs * 50}))
    assert len(page.encode()) < 200_000 and not re.search(r"(src|href)=|url\(|@import", page)
