"""The words that every form of the report shares."""

import difflib

from tfx_dtype_guard.report.stored import Report, Threshold
from tfx_dtype_guard.words import count, printable, score

_DIFF_CONTEXT_LINES = 2  # enough to show which spec a changed line is in
_DIFF_HEADER_LINES = 3  # ---, +++ and the first @@


def verdict(report: Report) -> str:
    return "passed" if report.passed else "blocked"


def outcome(report: Report) -> str:
    """The verdict as a title. That of a rehearsal never stands alone."""
    return f"rehearsal {verdict(report)}" if report.rehearsal else verdict(report)


def remarks(report: Report) -> list[str]:
    """What the reader should know of the check itself."""
    rehearsal = "this was a rehearsal, before training; the trained model needs a check of its own"
    if report.passed and not report.examples_checked:
        rehearsal = "this rehearsal checked nothing, and its pass only lets the training start"
    return list(filter(None, [rehearsal if report.rehearsal else "", report.tip]))


def totals(report: Report) -> str:
    """1 error, 2 warnings; checked all 300 examples."""
    severities = [finding.severity for finding in report.findings]
    numbers = {
        "error": severities.count("error"),
        "warning": severities.count("warning"),
        "waived finding": len(report.waived),
    }
    findings = ", ".join(count(number, noun) for noun, number in numbers.items() if number)

    examples = count(report.examples_checked, "example")
    if report.scan_complete and report.examples_checked:
        examples = f"all {examples}"
    if report.predictions_checked is not None:
        examples += f", and {count(report.predictions_checked, 'prediction')}"
    return f"{findings or 'no findings'}; checked {examples}"


def timing(report: Report) -> str:
    """2027-01-04 14:40:37 UTC, in 0.6 s. Empty for a result that is too old to have its time."""
    if not report.checked_at:
        return ""
    moment = report.checked_at.replace("T", " ").replace("Z", " UTC")
    return f"{moment}, in {report.seconds:.1f} s"


def threshold_name(threshold: Threshold) -> str:
    return f"{threshold.metric} of {threshold.output}" if threshold.output else threshold.metric


def constant_score(threshold: Threshold) -> str:
    """What a constant model scores, and whether that would do."""
    if threshold.constant_score is None:
        return "not scored"
    outcome = {True: ", which passes", False: ", which fails", None: ""}[threshold.constant_passes]
    return score(threshold.constant_score) + outcome


def constant_note(report: Report) -> str:
    """Empty where no constant model was scored."""
    if not report.constant_scored_on:
        return ""
    examples = count(report.constant_scored_on, "example")
    return (
        f"A constant model always predicts the same, such as the labels' mean. Its scores are overall, on {examples}."
    )


def config_diff(report: Report) -> list[str]:
    """The lines that lead from the given config to the suggested one."""
    if report.suggested_eval_config is None:
        return []
    given = report.eval_config.split("\n")
    suggested = report.suggested_eval_config.split("\n")
    lines = list(difflib.unified_diff(given, suggested, lineterm="", n=_DIFF_CONTEXT_LINES))
    return [" ..." if line.startswith("@@") else printable(line) for line in lines[_DIFF_HEADER_LINES:]]
