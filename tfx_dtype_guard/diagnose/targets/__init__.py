"""Converts a signature for TFLite, ONNX or TVM in a child process, and compares the result with TensorFlow's."""

import importlib.metadata
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs
from tfx_dtype_guard.evaluator.tensors import dense
from tfx_dtype_guard.evidence.export import TargetOutcome, TargetRun
from tfx_dtype_guard.profiling.compare import difference
from tfx_dtype_guard.words import names

SECONDS = 600
CHILD = [sys.executable, "-m", "tfx_dtype_guard.diagnose.targets.child"]
_ROWS = 64
_PACKAGES = {"tflite": "tensorflow", "onnx": "tf2onnx", "tvm": "apache-tvm"}


def run(target: str, signature: str, survey: SampleOutputs, transformed: Mapping[str, Any]) -> TargetRun:
    def result(outcome: Any, detail: str = "", ops: tuple[str, ...] = (), rows: int = 0) -> TargetRun:
        return TargetRun(target, signature, outcome, detail, ops, rows, _version(target))

    if signature not in survey.model.signatures:
        return result(
            TargetOutcome.UNCONVERTIBLE, f"the model has no such signature, only {names(survey.model.signatures)}"
        )
    function = survey.model.loaded.signatures[signature]
    try:
        feeds = _feeds(function.structured_input_signature[1], survey, transformed)
        expected = [
            {key: dense(v) for key, v in function(**tf.nest.map_structure(tf.constant, feed)).items()} for feed in feeds
        ]
        no_inputs = ""
    except (KeyError, ValueError, TypeError, tf.errors.OpError):
        feeds, expected, no_inputs = (
            [],
            [],
            "its inputs cannot be made from the examples or the TransformGraph's outputs",
        )

    answer = _in_child(target, survey.model.path, signature, feeds)
    if not answer.get("converted"):
        return result(TargetOutcome.UNCONVERTIBLE, answer["error"], answer.get("ops", ()))
    if no_inputs or "outputs" not in answer:
        return result(TargetOutcome.UNVERIFIED, no_inputs or answer["error"])
    rows = sum(len(next(iter(feed.values()))) for feed in feeds)
    for key in expected[0]:
        if key not in answer["outputs"][0]:
            return result(TargetOutcome.DIFFERS, f"`{key}` is missing", rows=rows)
        ours, theirs = (
            np.concatenate([np.atleast_1d(each[key]) for each in side]) for side in (answer["outputs"], expected)
        )
        if found := difference(ours, theirs):
            return result(TargetOutcome.DIFFERS, f"`{key}` {found}", rows=rows)
    return result(TargetOutcome.MATCHES, rows=rows)


def _version(target: str) -> str:
    try:
        return f"{_PACKAGES[target]} {importlib.metadata.version(_PACKAGES[target])}"
    except importlib.metadata.PackageNotFoundError:  # such as tensorflow-cpu
        return _PACKAGES[target]


def _feeds(
    specs: Mapping[str, Any], survey: SampleOutputs, transformed: Mapping[str, Any]
) -> list[dict[str, np.ndarray]]:
    """Batches of equal size, from rows all over the sample."""
    columns = {}
    for name, spec in specs.items():
        keys = (name, name.removesuffix("_input"))
        found: list[Any] = [dense(transformed[key]) for key in keys if key in transformed]
        found += [survey.column(survey.features[key]).dense for key in keys if key in survey.features]
        found += [survey.rows.records.numpy()] if len(specs) == 1 and survey.rows.records is not None else []
        fitting = [each for each in found if each is not None and (each.dtype == object) == (spec.dtype == tf.string)]
        if not fitting:
            raise KeyError(name)
        row = [-1 if size is None else size for size in spec.shape[1:]] if spec.shape.rank else fitting[0].shape[1:]
        if row.count(-1) > 1:
            row = fitting[0].shape[1:]
        columns[name] = fitting[0].astype(spec.dtype.as_numpy_dtype).reshape(len(survey.rows), *row)
    rows = min(_ROWS, len(survey.rows))
    size = next((spec.shape[0] for spec in specs.values() if spec.shape.rank and spec.shape[0]), rows)
    picked = np.linspace(0, len(survey.rows) - 1, max(rows // size, 1) * size).astype(int).reshape(-1, size)
    return [{name: values[at] for name, values in columns.items()} for at in picked]


def _in_child(target: str, model: str, signature: str, feeds: list[dict[str, np.ndarray]]) -> dict[str, Any]:
    """Converters can abort or hang. The child writes down how far it got."""
    with tempfile.TemporaryDirectory() as folder:
        request, reply = Path(folder, "request"), Path(folder, "reply")
        request.write_bytes(pickle.dumps((target, model, signature, feeds)))
        try:
            code = subprocess.run(
                [*CHILD, folder], capture_output=True, timeout=SECONDS, stdin=subprocess.DEVNULL
            ).returncode
            ending = f"aborted with {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"
        except subprocess.TimeoutExpired:
            ending = f"did not finish in {SECONDS} s"
        answer = pickle.loads(reply.read_bytes()) if reply.exists() else {}
        return {"error": f"the {'runtime' if answer.get('converted') else 'converter'} {ending}"} | answer
