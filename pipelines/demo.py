"""Stops the pipeline of tensorflow/tfx#2920 before training, then mends it."""

import argparse
import contextlib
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

    from pipelines import tags
    from tfx_dtype_guard import Blocked, Report, load_report

    def run(checking_node: str, **choices: bool) -> tuple[Report, Path]:
        """The verdict of that node, and its page."""
        with contextlib.suppress(Blocked):
            tfx.orchestration.LocalDagRunner().run(tags.pipeline(folder.resolve(), **choices))
        result = max(folder.glob(f"pipeline/{checking_node}/validation_result/*"), key=lambda path: int(path.name))
        return load_report(result), result / "report.html"

    def tell(details: str, report: Report, page: Path) -> None:
        pushed = ", ".join(map(str, folder.glob("serving/*"))) or "nothing"
        outcome = f"{'Passed' if report.passed else 'Blocked'}. Training runs: {count_trainings(folder)}."
        say(textwrap.indent(f"{details}\n{outcome} Pushed: {pushed}.\nReport: {page}\n", "   "))

    say("A model learns tags that Transform makes from strings. It exports only `serving_default`,")
    say("and the EvalConfig names the raw label, so the Evaluator would crash after the training.\n")

    say("1. guarded(components, rehearse=True) tries the export first")
    report, page = run("DtypeRehearsal", mend=False, rehearse=True)
    tell("\n".join(str(finding).partition("\n")[0] for finding in report.findings), report, page)

    say("2. With no rehearsal, guarded(components) stops the run after the training")
    report, page = run("DtypeGuard", mend=False)
    tell("\n".join(map(str, report.findings)), report, page)

    say("3. The same pipeline, with SignatureGen and that config")
    report, page = run("DtypeGuard", mend=True)
    tell(f"{len(report.findings)} findings in {report.examples_checked} examples", report, page)
    if not any(folder.glob("serving/*/saved_model.pb")):
        raise RuntimeError("no model was pushed")


def count_trainings(folder: Path) -> int:
    """How often the Trainer has run, by ML Metadata. A result from the cache has another state."""
    from ml_metadata import MetadataStore
    from ml_metadata.proto import Execution
    from tfx.orchestration.metadata import sqlite_metadata_connection_config

    store = MetadataStore(sqlite_metadata_connection_config(str(folder / "metadata.db")))
    trainer = store.get_context_by_type_and_name("node", "tags.Trainer")
    executions = store.get_executions_by_context(trainer.id) if trainer else []
    return sum(execution.last_known_state == Execution.COMPLETE for execution in executions)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder, or that of an earlier demo")
    out = parser.parse_args().folder
    if any(out.glob("*")) and not (out / "demo.log").exists():
        parser.error(f"{out} holds files that no demo wrote; name a new folder")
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
