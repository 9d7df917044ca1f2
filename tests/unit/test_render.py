"""The forms of a report."""

import textwrap
from xml.etree import ElementTree

import click
import pytest

from tfx_dtype_guard.report import Finding, Report, Sample, Threshold, render
from tfx_dtype_guard.report.summary import config_diff, totals

ERROR = Finding(
    code="string-label",
    severity="error",
    headline="`species` holds strings",
    facts=(("label", "string [batch, 1]"),),
    samples=(Sample(file="data.gz", record=1200, value="Gentoo"),),
    notes=("a note",),
    help="use `species_id`",
    snippet=('label_key: "species_id"',),
)
WARNING = Finding(code="label-order", severity="warning", headline="the classes seem swapped")
PASSED = Report(passed=True, examples_checked=300, scan_complete=True)
BLOCKED = Report(
    passed=False,
    examples_checked=1000,
    scan_complete=False,
    findings=(ERROR, WARNING),
    waived=(Finding(code="bad-weight", severity="error", headline="a weight is negative"),),
    verified=("tflite matches",),
    not_checked=("the slices",),
    eval_config="specs {\nspecies\n}",
    suggested_eval_config="specs {\nspecies_id\n}",
)

BLOCKED_TEXT = """\
error[string-label]: `species` holds strings
  label       string [batch, 1]
  at          data.gz, record 1,200: Gentoo
  note: a note
  help: use `species_id`
      label_key: "species_id"

warning[label-order]: the classes seem swapped

suggested eval_config:
   specs {
  -species
  +species_id
   }

waived[bad-weight]: a weight is negative
verified: tflite matches
not checked: the slices
blocked: 1 error, 1 warning, 1 waived finding; checked 1,000 examples"""


def with_headline(headline):
    finding = Finding(code="string-label", severity="error", headline=headline)
    return Report(passed=False, examples_checked=1, scan_complete=True, findings=(finding,))


def test_the_text_of_a_block():
    assert render.text(BLOCKED) == BLOCKED_TEXT


def test_the_text_of_a_pass_is_one_line():
    assert render.text(PASSED) == "passed: no findings; checked all 300 examples"


@pytest.mark.parametrize(
    ("words", "colour"),
    [("error[string-label]", "red"), ("warning[label-order]", "yellow"), ("  +species_id", "green")],
)
def test_colour_marks_severities_and_changes(words, colour):
    assert click.style(words, fg=colour, bold=True) in render.text(BLOCKED, colour=True)


def test_a_complete_scan_of_nothing_does_not_claim_all():
    assert totals(PASSED.model_copy(update={"examples_checked": 0})) == "no findings; checked 0 examples"


def test_the_diff_leaves_out_what_lies_between_two_changes():
    configs = {"eval_config": "\n".join("a123456b"), "suggested_eval_config": "\n".join("A123456B")}
    diff = config_diff(BLOCKED.model_copy(update=configs))
    assert diff == ["-a", "+A", " 1", " 2", " ...", " 5", " 6", "-b", "+B"]


def test_markdown_has_a_section_for_each_finding_and_list():
    headings = [line.lstrip("# ") for line in render.markdown(BLOCKED).splitlines() if line.startswith("#")]
    assert headings == [
        "Dtype guard: blocked",
        "Error",
        "Warning",
        "Suggested change",
        "Suggested eval config",
        "Waived",
        "Verified",
        "Not checked",
    ]


def test_markdown_leaves_out_empty_sections():
    assert render.markdown(PASSED) == "# Dtype guard: passed\n\nNo findings; checked all 300 examples.\n"


def test_a_users_text_cannot_leave_its_markdown_code_block():
    markdown = render.markdown(with_headline("x\n\n# heading"))
    assert markdown.endswith("\n\n    error[string-label]: x\\n\\n# heading\n")


@pytest.mark.parametrize(
    ("report", "outcomes"),
    [
        (PASSED, {"verdict": "system-out"}),
        (
            BLOCKED,
            {"string-label": "failure", "label-order": "system-out", "bad-weight": "skipped", "not-checked": "skipped"},
        ),
    ],
    ids=["passed", "blocked"],
)
def test_junit_fails_only_the_errors(report, outcomes):
    suite = ElementTree.fromstring(render.junit(report))
    assert {case.get("name"): case[0].tag for case in suite} == outcomes


def test_junit_counts_its_cases():
    suite = ElementTree.fromstring(render.junit(BLOCKED))
    assert [suite.get(name) for name in ("tests", "failures", "skipped", "errors")] == ["4", "1", "2", "0"]


def test_junit_is_ascii_so_that_any_terminal_can_carry_it():
    assert render.junit(with_headline("Adélie")).isascii()


def test_html_escapes_a_users_text_and_sets_names_as_code():
    assert "<h3><code>&lt;script&gt;</code> is odd</h3>" in render.html(with_headline("`<script>` is odd"))


def test_html_shows_fewer_findings_to_stay_small():
    wordy = ERROR.model_copy(update={"notes": ("<" * 600,) * 4})
    page = render.html(BLOCKED.model_copy(update={"findings": (wordy,) * 100}))
    assert len(page.encode()) < 200_000
    assert "88 more are in" in page


@pytest.mark.parametrize("form", [render.html, render.markdown])
def test_a_page_names_its_thresholds_its_inputs_and_its_time(form):
    limit = Threshold(metric="auc", condition="at least 0.4", slices=("each island",), constant_score=0.5)
    fields = {
        "thresholds": (limit.model_copy(update={"constant_passes": True}),),
        "inputs": {"model": "/models/7"},
        "checked_at": "2027-01-04T14:40:37Z",
    }
    page = form(PASSED.model_copy(update=fields))
    for words in ("auc", "at least 0.4", "each island", "0.5, which passes", "/models/7", "2027-01-04 14:40:37 UTC"):
        assert words in page


def with_config_of(lines):
    given = "".join(f"line {number}\n" for number in range(lines))
    return BLOCKED.model_copy(update={"eval_config": given, "suggested_eval_config": f"{given}new\n"})


def test_a_page_gives_the_whole_suggested_config():
    report = with_config_of(300)
    assert report.suggested_eval_config in render.html(report)
    assert textwrap.indent(report.suggested_eval_config, "    ") in render.markdown(report)


def test_a_config_that_is_too_long_for_the_page_is_not_cut_but_pointed_to():
    page = render.html(with_config_of(20_000))
    assert "line 5\n" not in page
    assert "The whole config is in" in page


def test_a_notebook_gets_a_fragment_and_not_a_page():
    assert BLOCKED._repr_html_().lstrip().startswith('<div class="dtype-guard">')


@pytest.mark.parametrize("form", [render.text, render.markdown, render.html])
def test_every_form_says_what_a_pass_does_not_cover(form):
    partial = PASSED.model_copy(update={"rehearsal": True, "predictions_checked": 212, "tip": "a tip"})
    for words in ("rehearsal passed", "before training", "checked all 300 examples, and 212 predictions", "a tip"):
        assert words in form(partial).lower()
        assert words not in form(PASSED).lower()
