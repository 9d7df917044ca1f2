"""Usage: python -m benchmarks.run FOLDER [WORKLOAD | early | memory ...]. Prints Markdown tables."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import tensorflow as tf
from google.protobuf import text_format

from benchmarks import stock
from benchmarks.workloads import WORKLOADS
from tfx_dtype_guard import check

SMALL, REPEATS = 1000, 3


def seconds(work: Callable[[], Any], repeats: int = REPEATS) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def floor(arguments: dict[str, Any], batch: int) -> None:
    """Loads each model, reads the files, and calls both signatures. It checks nothing."""
    models = [
        tf.saved_model.load(f"{arguments[key]}/Format-Serving") for key in ("model", "baseline_model") if arguments[key]
    ]
    files = tf.io.gfile.glob(f"{arguments['examples']}/Split-eval/*")
    for records in tf.data.TFRecordDataset(files, "GZIP").batch(batch).prefetch(2):
        for model in models:
            for name in ("transform_features", "serving_default"):
                model.signatures[name](examples=records)


def in_new_folder(run: Callable[..., Any], arguments: dict[str, Any]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run(folder, **arguments)


def command_line(folder: str, **arguments: Any) -> int:
    """Returns the peak memory in MiB."""
    Path(folder, "config").write_text(text_format.MessageToString(arguments["eval_config"]))
    options = [
        f"--{key.replace('_', '-')}={value}"
        for key, value in (arguments | {"eval_config": f"{folder}/config"}).items()
        if value
    ]
    # Through a small parent: a process's peak starts at that of the one it was forked from.
    peak = (
        "import resource, subprocess, sys; code = subprocess.run(sys.argv[1:], "
        "stdout=subprocess.DEVNULL).returncode; assert code < 2; "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", peak, sys.executable, "-m", "tfx_dtype_guard", "check", *options]
    return int(subprocess.run(command, check=True, capture_output=True).stdout) // 1024


def row(folder: Path, name: str, rows: int) -> str:
    workload = WORKLOADS[name]
    arguments = workload.build(folder / name, rows)
    report = check(**arguments)  # also warms TensorFlow up
    if report.examples_checked != rows or report.passed == workload.spoiled:
        raise RuntimeError(f"{name}: unexpected result: {report.examples_checked} rows, {report.findings}")
    guard = seconds(partial(check, **arguments))
    component = seconds(partial(in_new_folder, stock.run_guard, arguments))
    command = seconds(partial(in_new_folder, command_line, arguments), 1)
    least = seconds(partial(floor, arguments, workload.floor_batch))
    evaluator = seconds(partial(in_new_folder, stock.run_evaluator, arguments), REPEATS if rows == SMALL else 1)
    times = " | ".join(f"{each:.2f}" for each in (evaluator, guard, component, command, least))
    return f"| {name} | {rows:,} | {times} | {evaluator / guard:.1f} | {guard / least:.2f} |"


def costly_row(folder: Path, name: str) -> str:
    """Each of these takes long enough to be timed once."""
    workload = WORKLOADS[name]
    arguments = workload.build(folder / name, workload.large)
    on_budget = partial(check, **arguments, max_predictions=workload.max_predictions)
    report = on_budget()  # also warms TensorFlow up
    if report.examples_checked != workload.large or not report.passed:
        raise RuntimeError(f"{name}: unexpected result: {report.examples_checked} rows, {report.findings}")
    spared = seconds(on_budget, 1)
    guard = seconds(partial(check, **arguments), 1)
    least = seconds(partial(floor, arguments, workload.floor_batch), 1)
    evaluator = seconds(partial(in_new_folder, stock.run_evaluator, arguments), 1)
    times = f"{evaluator:.1f} | {least:.1f} | {guard:.1f} | {evaluator / guard:.1f} | {spared:.1f}"
    return f"| {name} | {workload.large:,} | {times} | {evaluator / spared:.1f} |"


def main(folder: Path, chosen: list[str]) -> None:
    say = partial(print, flush=True)
    imports = [sys.executable, "-c", "import tensorflow_model_analysis, tensorflow_transform"]
    say(
        "The command line's time includes "
        f"{seconds(partial(subprocess.run, imports, capture_output=True), 1):.1f} s of imports.\n"
    )
    say("| Workload | Rows | Evaluator | `check()` | Component | Command line | Floor | Speed-up | Over floor |")
    say("|---|" + "--:|" * 8)
    workloads = [name for name in chosen if name in WORKLOADS]
    costly = [name for name in workloads if WORKLOADS[name].max_predictions]
    for name in (name for name in workloads if name not in costly):
        for rows in (SMALL, *[100_000] * (name == "narrow"), WORKLOADS[name].large):
            say(row(folder, name, rows))
    say("\n| Workload | Rows | Evaluator | Floor | Every prediction | Speed-up | `max_predictions` | Speed-up |")
    say("|---|" + "--:|" * 7)
    for name in costly:
        say(costly_row(folder, name))
    narrow = partial(WORKLOADS["narrow"].build, folder / "narrow")
    if "early" in chosen:
        arguments = narrow(1_000_000)
        arguments["eval_config"].model_specs[0].label_key = "label"
        say(f"\nA string label in 1,000,000 rows, with its checked fix: {seconds(partial(check, **arguments)):.2f} s")
    for rows in (1_000_000, 10_000_000) if "memory" in chosen else ():
        with tempfile.TemporaryDirectory() as scratch:
            say(
                f"Peak memory of the command line on {rows:,} narrow rows: "
                f"{command_line(scratch, **narrow(rows)):,} MiB"
            )


if __name__ == "__main__":
    out = Path(sys.argv[1]).resolve()
    out.mkdir(parents=True, exist_ok=True)
    with open(out / "bench.log", "w") as log:
        print(f"Logs and errors go to {log.name}")
        os.dup2(log.fileno(), 2)
        main(out, sys.argv[2:] or [*WORKLOADS, "early", "memory"])
