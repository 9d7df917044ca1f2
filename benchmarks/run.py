"""Usage: python -m benchmarks.run FOLDER [WORKLOAD | TABLE ...]. Prints Markdown tables."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks import side_tables
from benchmarks.measuring import time_check, time_evaluator, time_floor
from benchmarks.workloads import WORKLOADS

_SMALL = 1000  # rows
_SIDE_TABLES = {
    "budget": side_tables.budget,
    "interfaces": side_tables.interfaces,
    "growth": side_tables.growth,
    "memory": side_tables.memory,
}


def cheap_models(folder: Path, names: Iterable[str]) -> Iterator[str]:
    yield "| Workload | Rows | Evaluator | Floor | `check()` | Speed-up | 1,000: Evaluator | `check()` | Speed-up |"
    yield "|---|" + "--:|" * 8
    for name in names:
        workload = WORKLOADS[name]
        small, large = (workload.build(folder / name, rows) for rows in (_SMALL, workload.large))
        on_small = _compare(time_check(small, _SMALL, passes=not workload.spoiled), time_evaluator(small))
        guard = time_check(large, workload.large, passes=not workload.spoiled)
        floor, evaluator = time_floor(large, workload.floor_batch), time_evaluator(large)
        on_large = f"{evaluator:.1f} | {floor:.1f} | {guard:.1f} | {evaluator / guard:.1f}"
        yield f"| {name} | {workload.large:,} | {on_large} | {on_small} |"


def _compare(guard: float, evaluator: float) -> str:
    return f"{evaluator:.1f} | {guard:.1f} | {evaluator / guard:.1f}"


def costly_models(folder: Path, names: Iterable[str]) -> Iterator[str]:
    """Each of these takes long enough to be timed once."""
    yield "| Workload | Rows | Evaluator | Floor | Every prediction | Speed-up | 200 predictions | Speed-up |"
    yield "|---|" + "--:|" * 7
    for name in names:
        workload = WORKLOADS[name]
        arguments = workload.build(folder / name, workload.large)
        spared = time_check(arguments | {"max_predictions": workload.max_predictions}, workload.large, repeats=1)
        guard = time_check(arguments, workload.large, repeats=1)
        floor, evaluator = time_floor(arguments, workload.floor_batch), time_evaluator(arguments)
        times = f"{evaluator:.1f} | {floor:.1f} | {guard:.1f} | {evaluator / guard:.1f} | {spared:.1f}"
        yield f"| {name} | {workload.large:,} | {times} | {evaluator / spared:.1f} |"


def main(folder: Path, chosen: list[str]) -> None:
    if unknown := set(chosen) - {*WORKLOADS, *_SIDE_TABLES}:
        print(f"There is no {', '.join(sorted(unknown))}. Choose from: {', '.join([*WORKLOADS, *_SIDE_TABLES])}")
        sys.exit(2)
    warm_up = WORKLOADS["narrow"].build(folder / "narrow", _SMALL)  # both import more on their first run
    time_check(warm_up, _SMALL)
    time_evaluator(warm_up)

    workloads = [name for name in chosen if name in WORKLOADS]
    costly = [name for name in workloads if WORKLOADS[name].max_predictions]
    cheap = [name for name in workloads if name not in costly]
    tables = [make(folder, names) for make, names in ((cheap_models, cheap), (costly_models, costly)) if names]
    tables += [make(folder) for name, make in _SIDE_TABLES.items() if name in chosen]
    for table in tables:
        print()
        for line in table:
            print(line, flush=True)


if __name__ == "__main__":
    out = Path(sys.argv[1]).resolve()
    out.mkdir(parents=True, exist_ok=True)
    with open(out / "bench.log", "w") as log:
        print(f"Logs and errors go to {log.name}")
        os.dup2(log.fileno(), 2)
        main(out, sys.argv[2:] or [*WORKLOADS, *_SIDE_TABLES])
