"""Calls a copy of a signature that does less, and fails wherever the signature would.

The decoder parses every record, and each signature would parse it again. So the copy (`rewrite.py`) is handed what
its parse op would give (`parse_op.py`). The copy of a preprocessing signature also leaves to the prediction signature
what both compute (`pruning.py`). Variables and tables are shared.

This only saves time. On any doubt or error it gives no result, and the caller asks the real signature. It needs
TensorFlow's eager context, which is private.
"""

import threading
import weakref
from collections.abc import Collection
from functools import cached_property
from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow.python.eager import context

from tfx_dtype_guard.evaluator.shortcut.parse_op import ParseOp, Wanted, make_outputs
from tfx_dtype_guard.evaluator.shortcut.pruning import prune
from tfx_dtype_guard.evaluator.shortcut.rewrite import write_function
from tfx_dtype_guard.evaluator.shortcut.signature_graph import Signature, SignatureGraph
from tfx_dtype_guard.examples.parse import ParsedFeatures

# Fewer are parsed in less time than it takes to hand their features over. A large model's batches are this small too,
# and setting up its copy would cost more than it saves.
_MIN_ROWS = 256


class Pruning(NamedTuple):
    """What lets a copy leave outputs out."""

    keys: Collection[str]  # the outputs that are read
    prediction: Signature  # which is called on the same records


class _Copy(NamedTuple):
    """The copy of a signature, as TensorFlow's runtime knows it."""

    name: str
    parse_op: ParseOp  # which it lacks
    features: list[Wanted]  # which it takes
    outputs: dict[str, Any]  # their specs


class Shortcut:
    """For a signature whose only input is the records. It is set up on first use, and threads can share it."""

    def __init__(self, signature: Signature, pruning: Pruning | None = None) -> None:
        self._signature = signature  # which also keeps alive the functions that the copy calls
        self._pruning = pruning
        self._first_call = threading.Lock()
        self._was_called = False

    def __call__(self, records: tf.Tensor, parsed: ParsedFeatures) -> dict[str, Any] | None:
        """What the signature returns for these records, less what is pruned. None if it must be asked itself."""
        if len(records) < _MIN_ROWS and not self._pruning:
            return None
        with self._first_call:  # TensorFlow optimizes the copy then, and would do so again for a second thread
            if not self._was_called:
                self._was_called = True
                return self._try(records, parsed)
        return self._try(records, parsed)

    def _try(self, records: tf.Tensor, parsed: ParsedFeatures) -> dict[str, Any] | None:
        try:
            if self._copy is None or not self._copy.parse_op.is_met_by(parsed):
                return None
            return self._call(self._copy, records, parsed)
        except Exception:  # if the model raised it, the real signature will too, and in its own words
            return None

    @cached_property
    def _copy(self) -> _Copy | None:
        graph = SignatureGraph.of(self._signature)
        if graph is None:
            return None
        if self._pruning and (prediction := SignatureGraph.of(self._pruning.prediction)):
            graph = prune(graph, self._pruning.keys, prediction)
        function, features = write_function(graph)
        name = function.signature.name
        context.context().add_function_def(function)
        weakref.finalize(self, context.remove_function, name).atexit = False
        outputs = {key: self._signature.structured_outputs[key] for key in graph.outputs}
        return _Copy(name, graph.parse_op, features, outputs)

    def _call(self, copy: _Copy, records: tf.Tensor, parsed: ParsedFeatures) -> dict[str, Any]:
        inputs = [records, *self._signature.captured_inputs, *make_outputs(copy.features, parsed)]
        count = len(tf.nest.flatten(copy.outputs, expand_composites=True))
        results = context.context().call_function(copy.name.encode(), inputs, count)
        return tf.nest.pack_sequence_as(copy.outputs, results or [], expand_composites=True)
