"""Users' text and large reports, in each format."""

import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

from tests.support.configs import at_least, config, metric_settings
from tests.support.data import ROWS, SCORES
from tests.support.examples import write_examples
from tests.support.exporting import echo
from tests.support.inputs import run_check
from tests.support.reports import codes
from tfx_dtype_guard import check
from tfx_dtype_guard.report import render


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
    report = run_check(eval_config=given, data={key: [value] * ROWS})
    assert codes(report) == ["string-label"]
    shown = r"<img src=x onerror=y>\xff\x1b]0;t\x07```"
    for html in (render.html(report), MarkdownIt().render(render.markdown(report))):
        page = Page(html)
        assert not page.tags & {"script", "img", "a", "onerror", "href", "src"}
        assert shown in page.text
        assert "<script>x</script>" in page.text
    assert shown in ElementTree.fromstring(render.junit(report)).find("testcase/failure").text
    assert shown in render.text(report)
    assert all(line.isprintable() for line in render.text(report).split("\n"))


def test_a_pass_shows_its_thresholds_and_inputs_as_text(tmp_path):
    name = "<img src=x onerror=y>"
    given = config(metric_config=metric_settings(f'"name": "{name}"') + at_least(0.3), top_level="slicing_specs { }")
    given.slicing_specs.add(feature_keys=["<script>"])
    path = tmp_path / "<a href=z>.pbtxt"
    path.write_text(str(given))
    report = run_check(eval_config=path, data={"<script>": ["one"] * ROWS})
    (threshold,) = report.thresholds
    assert threshold.slices == ("overall", "each <script>")
    assert threshold.constant_score == pytest.approx(1 / 3)
    assert threshold.constant_passes
    for html in (render.html(report), MarkdownIt().render(render.markdown(report))):
        page = Page(html)
        assert not page.tags & {"script", "img", "a"}
        assert all(words in page.text for words in (name, "each <script>", str(path), report.models[0].path))


def test_many_distinct_labels_and_many_findings_leave_the_page_small():
    data = {"name": [f"{i}{'<' * 300}" for i in range(3000)], "p": np.tile(SCORES, (25, 1))}
    report = check(
        model=echo(3),
        examples=write_examples(data),
        eval_config=config(label="name"),
        severities={"string-label": "warning"},
    )
    assert report.examples_checked == 3000
    assert len(report.model_dump_json()) < 10_000
    page = render.html(report.model_copy(update={"findings": report.findings * 500, "outputs": report.outputs * 50}))
    assert len(page.encode()) < 200_000
    assert not re.search(r"(src|href)=|url\(|@import", page)
