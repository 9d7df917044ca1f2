"""Ways to run a workload's arguments, and to time them."""

import gc
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf
from google.protobuf import text_format

from benchmarks import stock
from tfx_dtype_guard import check

Arguments = dict[str, Any]  # of `check`

REPEATS = 3


def seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        gc.collect()  # so that no run pays for the one before it
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def time_check(arguments: Arguments, rows: int, *, passes: bool = True, repeats: int = REPEATS) -> float:
    """Raises unless each check covers all the rows, and gives the expected verdict."""

    def verified_check() -> None:
        report = check(**arguments)
        if report.examples_checked != rows or report.passed != passes:
            raise RuntimeError(f"unexpected result: {report.examples_checked} rows, {report.findings}")

    return seconds(verified_check, repeats)


def time_in_new_folder(run: Callable[..., Any], arguments: Arguments, repeats: int = 1) -> float:
    def work() -> None:
        with tempfile.TemporaryDirectory() as folder:
            run(folder, **arguments)

    return seconds(work, repeats)


def time_evaluator(arguments: Arguments) -> float:
    return time_in_new_folder(stock.run_evaluator, arguments)


def time_floor(arguments: Arguments, batch: int) -> float:
    """Loads each model, reads the files, and calls both signatures. It checks nothing."""

    def work() -> None:
        folders = [arguments[key] for key in ("model", "baseline_model") if arguments[key]]
        models = [tf.saved_model.load(f"{folder}/Format-Serving") for folder in folders]
        files = tf.io.gfile.glob(f"{arguments['examples']}/Split-eval/*")
        for records in tf.data.TFRecordDataset(files, "GZIP").batch(batch).prefetch(2):
            for model in models:
                for name in ("transform_features", "serving_default"):
                    model.signatures[name](examples=records)

    return seconds(work)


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
