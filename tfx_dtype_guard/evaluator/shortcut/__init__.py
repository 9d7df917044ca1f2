"""Calls a signature on features that are parsed already, which spares it most of its time.

The decoder parses every record, and each signature would parse it again. So we call a copy of the signature
(`rewrite.py`) that is handed what its parse op would give (`parse_op.py`). Every other node, such as an assertion,
stays as it is, and the variables and tables are shared.

This only saves time. On any doubt or error it gives no result, and the caller asks the real signature.
"""

import threading
import weakref
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import tensorflow as tf
from tensorflow.python.eager import context

from tfx_dtype_guard.evaluator.shortcut import rewrite
from tfx_dtype_guard.evaluator.shortcut.parse_op import ParseOp
from tfx_dtype_guard.examples.parse import ParsedFeatures

Signature: TypeAlias = tf.types.experimental.ConcreteFunction

# Fewer are parsed in less time than it takes to hand their features over. A large model's batches are this small too,
# and setting up its copy would cost more than it saves.
_MIN_ROWS = 256


class _Copy(NamedTuple):
    """The copy of a signature, as TensorFlow's runtime knows it."""

    name: str
    output_count: int
    parse_op: ParseOp  # which it lacks


class Shortcut:
    """For a signature whose only input is the records. It is set up on first use, and threads can share it."""

    def __init__(self, signature: Signature) -> None:
        self._signature = signature  # which also keeps alive the functions that the copy calls
        self._first_call = threading.Lock()
        self._was_called = False

    def __call__(self, records: tf.Tensor, parsed: ParsedFeatures) -> dict[str, Any] | None:
        """What the signature returns for these records, or None if it must be asked itself."""
        if len(records) < _MIN_ROWS:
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
        if not _takes_any_number_of_records(self._signature):
            return None
        steps = rewrite.find_only_way(self._signature.name)
        parse_op = ParseOp.read(*steps[-1]) if steps else None
        if parse_op is None:
            return None
        rewrite.replace_parse_op(steps, parse_op)
        for function, _ in reversed(steps):
            context.context().add_function_def(function)
            weakref.finalize(self, context.remove_function, function.signature.name).atexit = False
        outermost = steps[0].function.signature
        return _Copy(outermost.name, len(outermost.output_arg), parse_op)

    def _call(self, copy: _Copy, records: tf.Tensor, parsed: ParsedFeatures) -> dict[str, Any]:
        inputs = [records, *self._signature.captured_inputs, rewrite.pack(copy.parse_op.outputs(parsed))]
        outputs = context.context().call_function(copy.name.encode(), inputs, copy.output_count)
        return self._signature.function_type.pack_output(outputs)


def _takes_any_number_of_records(signature: Signature) -> bool:
    """Nothing holds the copy to the signature's input shape."""
    records = signature.inputs[0]
    return records.dtype == tf.string and records.shape.rank == 1 and records.shape[0] is None
