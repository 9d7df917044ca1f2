"""The smaller tables: a budget on many rows, each interface's time, growth with the input, and memory."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import stock
from benchmarks.measuring import REPEATS, command_line, seconds, time_check, time_evaluator, time_in_new_folder
from benchmarks.workloads import FOR_MEMORY, TENFOLD, WORKLOADS
from tfx_dtype_guard import check, mend

_MANY = 100_000  # rows, for a costly model


def budget(folder: Path) -> Iterator[str]:
    yield "| Workload | Rows | Evaluator | 200 predictions | Speed-up |"
    yield "|---|" + "--:|" * 4
    for name in ("mobilenet-keras-3", "transformer-keras-2"):
        workload = WORKLOADS[name]
        arguments = workload.build(folder / name, _MANY)
        spared = time_check(arguments | {"max_predictions": workload.max_predictions}, _MANY, repeats=1)
        evaluator = time_evaluator(arguments)
        yield f"| {name} | {_MANY:,} | {evaluator:.1f} | {spared:.1f} | {evaluator / spared:.1f} |"


def interfaces(folder: Path) -> Iterator[str]:
    yield "| Narrow rows | Component | Command line | A string label: `check()` | `mend()` |"
    yield "|--:|" + "--:|" * 4
    for rows in (1000, 1_000_000):
        build = partial(WORKLOADS["narrow"].build, folder / "narrow", rows)
        faulty = build()
        faulty["eval_config"].model_specs[0].label_key = "label"
        times = [
            time_in_new_folder(stock.run_guard, build(), REPEATS),
            time_in_new_folder(command_line, build()),
            seconds(partial(check, **faulty)),
            time_in_new_folder(_mend, faulty),
        ]
        yield f"| {rows:,} | {' | '.join(f'{each:.1f}' for each in times)} |"


def _mend(folder: str, **arguments: Any) -> None:
    if not mend(**arguments, output=f"{folder}/mended").passed:
        raise RuntimeError("the config was not mended")


def growth(folder: Path) -> Iterator[str]:
    yield "| From | To | `check()` before | After | Ratio |"
    yield "|---|---|" + "--:|" * 3
    for pair in TENFOLD:
        before, after = (time_check(each.build(folder / name, each.large), each.large) for name, each in pair.items())
        yield f"| {' | '.join(pair)} | {before:.1f} | {after:.1f} | {after / before:.1f} |"


def memory(folder: Path) -> Iterator[str]:
    yield "| Workload | Rows | Peak MiB of the command line |"
    yield "|---|--:|--:|"
    for name, workload in FOR_MEMORY.items():
        with tempfile.TemporaryDirectory() as scratch:
            peak = command_line(scratch, **workload.build(folder / name, workload.large))
        yield f"| {name} | {workload.large:,} | {peak:,} |"
