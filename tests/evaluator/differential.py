"""Runs two families of cases through the guard and through the real Evaluator, and compares them.

Usage: python -m tests.evaluator.differential [--matrix CASES] [--variations CASES] [--jobs PROCESSES] [--part 1/4]
"""

import argparse
import multiprocessing
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

from tests.evaluator import matrix, right_numbers, variations
from tests.support.evaluator import evaluate, read_only_result
from tests.support.reports import claims_a_crash, codes
from tfx_dtype_guard import check

CRASHES = "The Evaluator crashes"
SOUND = "It is sound"
RIGHT = "It is odd, and the number is right"
WRONG = "It is odd, and the number is wrong"
MEANINGLESS = "It is odd, and no number is right"
UNJUDGED = "It is odd, and finishes"  # a variation: its slices and its baseline have no one number
KINDS = (CRASHES, SOUND, RIGHT, WRONG, MEANINGLESS, UNJUDGED)

BLOCKED, WARNED, CLEAN = VERDICTS = ("Blocked", "Warned", "No finding")


@dataclass
class Comparison:
    """What the Evaluator and the guard did with one case, and what is wrong with the guard's answer."""

    kind: str
    verdict: str
    faults: list[str]


def compare(case):
    arguments = case.arguments()
    return judge(case, check(**arguments), evaluate(**arguments))


def judge(case, report, outcome):
    number = CRASHES if outcome.crash else _judge_number(case, outcome)
    faults = {
        "missed a crash": outcome.crash and report.passed,
        "claimed a crash": claims_a_crash(report) and not outcome.crash,
        "faulted a sound case": case.is_sound and report.findings,
        "is not sound after all": case.is_sound and number not in (RIGHT, UNJUDGED),
        "blocked a right number": number == RIGHT and not report.passed,
        "missed a wrong number": number in (WRONG, MEANINGLESS) and not report.findings,
        "raised in a rule": "guard-bug" in codes(report),
    }
    seen = f"{codes(report)} {outcome.crash[:200] or outcome.metrics}"
    return Comparison(
        kind=SOUND if case.is_sound else number,
        verdict=_name_verdict(report),
        faults=[f"{fault}: {seen}" for fault, happened in faults.items() if happened],
    )


def _judge_number(case, outcome):
    if not isinstance(case, matrix.Cell):
        return UNJUDGED
    if right_numbers.right_number(case) is None:
        return MEANINGLESS
    return RIGHT if right_numbers.is_right(case, read_only_result(outcome)) else WRONG


def _name_verdict(report):
    if not report.passed:
        return BLOCKED
    return WARNED if report.findings else CLEAN


def run_family(cases, workers):
    """Prints each wrong answer, and the table of the docs. Returns how many were wrong."""
    totals, wrong = Counter(), 0
    for case, comparison in zip(cases, workers.map(compare, cases), strict=True):
        totals[comparison.kind, comparison.verdict] += 1
        if comparison.faults:
            wrong += 1
            print(tuple(case), *comparison.faults, flush=True)
    _print_table(totals)
    print(f"{len(cases)} cases, {wrong} wrong\n", flush=True)
    return wrong


def _print_table(totals):
    print("| The case | Cases |", " | ".join(VERDICTS), "|")
    print("|---|--:|--:|--:|--:|")
    for kind in KINDS:
        counts = [totals[kind, verdict] for verdict in VERDICTS]
        if any(counts):
            print("|", " | ".join(map(str, [kind, sum(counts), *counts])), "|")


def _as_slice(part):
    number, parts = map(int, part.split("/"))
    if not 1 <= number <= parts:
        raise ValueError(part)
    return slice(number - 1, None, parts)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--matrix", type=int, default=matrix.CASES, help="how many cases of the matrix")
    parser.add_argument("--variations", type=int, default=variations.CASES, help="how many variations")
    parser.add_argument("--jobs", type=int, default=2, help="how many processes; each takes about 1 GiB")
    parser.add_argument("--part", type=_as_slice, default="1/1", help="2/4 runs the second of every four cases")
    options = parser.parse_args()

    families = [matrix.cases(options.matrix), variations.cases(options.variations)]
    fresh_process = multiprocessing.get_context("spawn")  # TensorFlow doesn't survive a fork
    with ProcessPoolExecutor(options.jobs, fresh_process) as workers:
        wrong = sum(run_family(cases[options.part], workers) for cases in families if cases)
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
