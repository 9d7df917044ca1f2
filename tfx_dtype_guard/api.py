"""check(): plan, probe, rules, fixes, report."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tfx_dtype_guard import request as job
from tfx_dtype_guard import rules
from tfx_dtype_guard.engine.run import run_check
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.report import Report
from tfx_dtype_guard.report import folder as store
from tfx_dtype_guard.request import CheckRequest, PathLike


def check(
    *,
    examples: PathLike | Sequence[PathLike],
    eval_config: Any,
    model: PathLike | None = None,
    transform_graph: PathLike | None = None,
    baseline_model: PathLike | None = None,
    schema: Any = None,
    example_splits: Sequence[str] | None = None,
    module_file: PathLike | None = None,
    module_path: str | None = None,
    payload_format: str | int = "tf.Example",
    expects_blessing: bool = False,
    severities: Mapping[str, str] | None = None,
    targets: Mapping[str, str] | None = None,
    beam_pipeline_args: Sequence[str] | None = None,
    output: PathLike | None = None,
    progress: Callable[[int], None] | None = None,
) -> Report:
    """Checks that the Evaluator can score `model` on `examples`, and that its numbers would mean something.

    A fault in the model, the examples or the config is a finding in the report. A wrong call raises UsageError.
    The report's files go to the folder `output`, if given. docs/api.md describes each argument.
    """
    started = time.perf_counter()
    folder = None if output is None else os.fspath(output)
    if folder is not None:
        store.clear(folder)
    rules.verify(severities := dict(severities or {}))
    for name, value in (("example_splits", example_splits), ("beam_pipeline_args", beam_pipeline_args)):
        if isinstance(value, str):
            raise UsageError(f'{name}: expected a list, such as ["{value}"]')
    if module_file and module_path:
        raise UsageError("give either module_file or module_path, not both")
    if baseline_model is not None and model is None:
        raise UsageError("baseline_model needs a model to be compared with")
    sources = [examples] if isinstance(examples, str | os.PathLike) else list(examples)
    files, absent_splits = job.example_files(sources, example_splits or ["eval"])
    request = CheckRequest(
        examples=", ".join(os.fspath(source) for source in sources) or "none",
        files=tuple(files),
        config=b"",
        absent_splits=absent_splits,
        payload=job.payload(payload_format),
        model=None if model is None else job.model_folder(model, "model"),
        baseline_model=None if baseline_model is None else job.model_folder(baseline_model, "baseline_model"),
        transform_graph=None if transform_graph is None else job.graph_folder(transform_graph),
        module_file=job.existing(module_file, "module_file") if module_file else None,
        module_path=module_path,
        expects_blessing=expects_blessing,
        severities=severities,
        beam_pipeline_args=tuple(beam_pipeline_args or ()),
        output=folder,
        progress=progress,
        targets=job.runnable_targets(targets or {}),
    )

    # Only now, so that a wrong path is refused before TensorFlow's seconds of loading.
    from tensorflow_metadata.proto.v0 import schema_pb2
    from tensorflow_model_analysis.proto import config_pb2

    config = job.message(eval_config, config_pb2.EvalConfig, "eval_config")
    request = replace(
        request,
        config=config.SerializeToString(),
        schema=None if schema is None else job.message(schema, schema_pb2.Schema, "schema").SerializeToString(),
    )
    report = run_check(request, started)
    if folder is not None:
        store.save(report, folder)
    return report
