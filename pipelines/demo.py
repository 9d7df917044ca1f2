"""Runs the penguins with a broken config, then with the mended one. Usage: python -m pipelines.demo FOLDER"""

import functools
import os
import shutil
import sys
import textwrap
import traceback
from collections.abc import Callable
from pathlib import Path


def demo(folder: Path, say: Callable[[str], None]) -> None:
    from tfx import v1 as tfx

    from pipelines import penguins
    from tfx_dtype_guard import Blocked, load_report
    from tfx_dtype_guard.report import render

    def run(config: object) -> None:
        blocked = False
        try:
            tfx.orchestration.LocalDagRunner().run(penguins.pipeline(folder.resolve(), config))
        except Blocked:
            blocked = True
        result = max(folder.glob("pipeline/DtypeGuard/validation_result/*"), key=lambda path: int(path.name))
        say(textwrap.indent(render.text(load_report(result), colour=terminal.isatty()), "   "))
        say(f"   report: {result / 'report.html'}")
        pushed = ", ".join(map(str, folder.glob("serving/*"))) or "nothing"
        say(f"   {'The gate stopped the run' if blocked else 'The Evaluator ran'}. Pushed: {pushed}\n")

    say('1. Training a penguin classifier, to be evaluated with label_key="species"\n')
    run(penguins.BROKEN)
    say("2. The same pipeline, with the suggested config\n")
    run(penguins.MENDED)
    if not any(folder.glob("serving/*/saved_model.pb")):
        raise RuntimeError("no model was pushed")


if __name__ == "__main__":
    out = Path(sys.argv[1])
    for name in ("pipeline", "serving"):  # of an earlier demo
        shutil.rmtree(out / name, ignore_errors=True)
    (out / "metadata.db").unlink(missing_ok=True)
    out.mkdir(parents=True, exist_ok=True)
    with open(os.dup(1), "w") as terminal, open(out / "demo.log", "w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
        say = functools.partial(print, file=terminal, flush=True)
        say(f"TFX's own logs go to {log.name}\n")
        try:
            demo(out, say)
        except Exception:
            say(traceback.format_exc())
            sys.exit(1)
