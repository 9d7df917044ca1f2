"""Converts a signature for TFLite, ONNX or TVM in a child process, and compares the result with TensorFlow's."""

import importlib.metadata
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs
from tfx_dtype_guard.diagnose.targets.feeds import make_feeds
from tfx_dtype_guard.diagnose.targets.messages import Arrays, ConversionReply, ConversionRequest
from tfx_dtype_guard.evaluator.tensors import dense
from tfx_dtype_guard.evidence.export import TargetOutcome, TargetRun
from tfx_dtype_guard.profiling.compare import difference
from tfx_dtype_guard.sealed import SealedFile
from tfx_dtype_guard.trouble import raise_if_no_verdict
from tfx_dtype_guard.words import names

SECONDS = 600  # a large model takes minutes to convert; after this the child is taken to hang
CHILD = (sys.executable, "-m", "tfx_dtype_guard.diagnose.targets.child")
_CONVERTER_PACKAGES = {"tflite": "tensorflow", "onnx": "tf2onnx", "tvm": "apache-tvm"}


def run(target: str, signature: str, sample: SampleOutputs, transformed: Mapping[str, Any]) -> TargetRun:
    """Tries one signature of the candidate on one target. `transformed` has the sample's transformed features."""
    result = partial(TargetRun, target, signature, version=_find_version(target))
    model = sample.model
    if signature not in model.signatures:
        return result(TargetOutcome.UNCONVERTIBLE, f"the model has no such signature, only {names(model.signatures)}")

    function = model.loaded.signatures[signature]
    _, input_specs = function.structured_input_signature  # a signature has keyword arguments only
    try:
        feeds = make_feeds(input_specs, sample, transformed) if input_specs else []
        expected = [_call_tensorflow(function, feed) for feed in feeds]
    except (KeyError, ValueError, TypeError, tf.errors.OpError) as error:
        raise_if_no_verdict(error, sees_features=True)
        feeds, expected = [], []  # whether it converts is still worth knowing

    reply = _convert_in_child(ConversionRequest(target=target, model=model.path, signature=signature, feeds=feeds))
    if not reply.converted:
        return result(TargetOutcome.UNCONVERTIBLE, reply.error, reply.ops)
    if not feeds:
        detail = "its inputs cannot be made from the examples or the TransformGraph's outputs"
        return result(TargetOutcome.UNVERIFIED, detail if input_specs else "it has no inputs to give examples to")
    if reply.outputs is None:
        return result(TargetOutcome.UNVERIFIED, reply.error)

    rows = sum(_count_rows(feed) for feed in feeds)
    if detail := _describe_first_difference(reply.outputs, expected):
        return result(TargetOutcome.DIFFERS, detail, rows=rows)
    return result(TargetOutcome.MATCHES, rows=rows)


def _find_version(target: str) -> str:
    package = _CONVERTER_PACKAGES[target]
    try:
        return f"{package} {importlib.metadata.version(package)}"
    except importlib.metadata.PackageNotFoundError:  # it has another name, such as tensorflow-cpu
        return package


def _call_tensorflow(function: tf.types.experimental.ConcreteFunction, feed: Arrays) -> Arrays:
    outputs = function(**{name: tf.constant(values) for name, values in feed.items()})
    return {key: dense(tensor) for key, tensor in outputs.items()}


def _convert_in_child(request: ConversionRequest) -> ConversionReply:
    """Converters can abort or hang. A child that left neither outputs nor an error gets one from how it ended."""
    with tempfile.TemporaryDirectory() as folder:
        reply_file = SealedFile[ConversionReply](f"{folder}/reply")
        ending = _run_child(pickle.dumps((request, reply_file)))
        reply = reply_file.read(default=ConversionReply())
    if reply.error or reply.outputs is not None:
        return reply
    culprit = "runtime" if reply.converted else "converter"
    return replace(reply, error=f"the {culprit} {ending}")


def _run_child(arguments: bytes) -> str:
    """Says how the child ended."""
    try:
        child = subprocess.run(CHILD, input=arguments, capture_output=True, timeout=SECONDS)
    except subprocess.TimeoutExpired:
        return f"did not finish in {SECONDS} s"
    if child.returncode < 0:
        return f"aborted with {signal.Signals(-child.returncode).name}"
    return f"exited with status {child.returncode}"


def _count_rows(feed: Arrays) -> int:
    any_input = next(iter(feed.values()))
    return len(any_input)


def _describe_first_difference(outputs: list[Arrays], expected: list[Arrays]) -> str:
    """Empty if the target gives every output that TensorFlow does."""
    for key in expected[0]:
        if key not in outputs[0]:
            return f"`{key}` is missing"
        if detail := difference(_join_batches(outputs, key), _join_batches(expected, key)):
            return f"`{key}` {detail}"
    return ""


def _join_batches(batches: list[Arrays], key: str) -> np.ndarray:
    return np.concatenate([np.atleast_1d(batch[key]) for batch in batches])
