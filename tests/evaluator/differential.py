"""Runs two families of cases through the guard and through the real Evaluator, and compares them.

Usage: python -m tests.evaluator.differential [MATRIX_CASES VARIATIONS]
"""

import sys
from collections import Counter
from dataclasses import dataclass

from tests.evaluator import matrix, variations
from tests.support.evaluator import evaluate
from tests.support.reports import claims_a_crash, codes
from tfx_dtype_guard import check


@dataclass
class Comparison:
    """What the Evaluator and the guard did with one case, and what is wrong with the guard's answer."""

    kind: str
    verdict: str
    faults: list[str]


def compare(case):
    arguments = case.arguments()
    report = check(**arguments)
    outcome = evaluate(**arguments)
    faults = {
        "missed a crash": outcome.crash and report.passed,
        "claimed a crash": claims_a_crash(report) and not outcome.crash,
        "faulted a sound case": case.is_sound and (report.findings or outcome.crash),
        "raised in a rule": "guard-bug" in codes(report),
    }
    return Comparison(
        kind=_name_kind(case, outcome),
        verdict=_name_verdict(report),
        faults=[f"{fault}: {codes(report)} {outcome.crash[:200]}" for fault, happened in faults.items() if happened],
    )


def _name_kind(case, outcome):
    if case.is_sound:
        return "sound"
    return "crashes" if outcome.crash else "finishes"


def _name_verdict(report):
    if not report.passed:
        return "blocked"
    return "warned" if report.findings else "clean"


def run_family(cases):
    """Prints each wrong answer and the totals. Returns how many were wrong."""
    totals, wrong = Counter(), 0
    for case in cases:
        comparison = compare(case)
        totals[comparison.kind, comparison.verdict] += 1
        if comparison.faults:
            wrong += 1
            print(tuple(case), *comparison.faults, flush=True)
        elif comparison.kind == "finishes" and comparison.verdict == "clean":
            print(tuple(case), "finishes, and gets no finding", flush=True)
    print(*(f"{kind}, {verdict}: {count}" for (kind, verdict), count in sorted(totals.items())), sep="\n")
    print(f"{totals.total()} cases, {wrong} wrong")
    return wrong


if __name__ == "__main__":
    matrix_cases, varied_cases = map(int, sys.argv[1:] or (matrix.CASES, variations.CASES))
    wrong = run_family(matrix.cases(matrix_cases)) + run_family(variations.cases(varied_cases))
    sys.exit(bool(wrong))
