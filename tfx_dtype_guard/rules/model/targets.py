"""Export targets"""

from collections.abc import Iterator
from typing import Any

from tfx_dtype_guard.evidence.export import TargetOutcome, TargetRun
from tfx_dtype_guard.rules.base import Evidence, Problem, rule
from tfx_dtype_guard.words import names

_ADVICE = {
    "tf.TensorListReserve": "export a signature with a fixed batch size, or unroll the recurrent layer",
    "ParseExampleV2": "name a signature that takes tensors, not serialized examples",
    "tf.ParseExampleV2": "name a signature that takes tensors, not serialized examples",
}


def _runs(ev: Evidence, outcome: TargetOutcome) -> list[TargetRun]:
    return [run for run in ev.targets if run.outcome == outcome]


@rule("target-unconvertible")
def target_unconvertible(ev: Evidence) -> Iterator[Any]:
    """A signature doesn't convert for a target in `targets`.

    TFLite is tried with its built-in ops only, and TVM by way of TFLite. A converter that aborts or hangs counts too.

    Bad: an LSTM with the batch size None, for `tflite`.
    Good: the same with the batch size 1.
    """
    for run in _runs(ev, TargetOutcome.UNCONVERTIBLE):
        yield Problem(
            f"`{run.signature}` does not convert for {run.target}: "
            + (f"{names(run.ops)} is at fault" if run.ops else run.detail),
            next((_ADVICE[op] for op in run.ops if op in _ADVICE), "name a signature made of ops that the target has"),
            {"converter": run.version} | ({"error": run.detail} if run.ops else {}),
            model="candidate",
        )


@rule("target-differs")
def target_differs(ev: Evidence) -> Iterator[Any]:
    """A converted model gives other dtypes, shapes or values than TensorFlow.

    Integers must be equal, and floats equal to about four digits.

    Bad: `ids // 2` on negative ids, for `onnx`, which rounds toward zero.
    Good: ids made non-negative first.
    """
    for run in _runs(ev, TargetOutcome.DIFFERS):
        yield Problem(
            f"`{run.signature}` differs on {run.target}: {run.detail}",
            "look for integer division, modulo or one-hot on negative or large values, which converters change",
            {"converter": run.version},
            model="candidate",
        )


@rule("target-unverified", "warning")
def target_unverified(ev: Evidence) -> Iterator[Any]:
    """A signature converts, but the result can't be run here, so its values are not verified.

    The runtime lacks an op or a table, or the signature's inputs can't be made from the examples.

    Bad: a vocabulary file, for `tflite`, whose table is never filled.
    Good: a signature that takes the ids.
    """
    for run in _runs(ev, TargetOutcome.UNVERIFIED):
        yield Problem(
            f"`{run.signature}` converts for {run.target}, but cannot be run here: {run.detail}",
            "run the converted model on the target itself before you ship it",
            {"converter": run.version},
            model="candidate",
        )
