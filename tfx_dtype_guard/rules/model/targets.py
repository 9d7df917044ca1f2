"""Export targets"""

from collections.abc import Iterator, Sequence

from tfx_dtype_guard.evidence.export import TargetOutcome, TargetRun, TargetRuns
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule
from tfx_dtype_guard.words import names


@rule("target-unconvertible")
def target_unconvertible(targets: TargetRuns) -> Iterator[Problem]:
    """A signature doesn't convert for a target in `targets`.

    TFLite is tried with its built-in ops only, and TVM by way of TFLite. A converter that aborts or hangs counts too.

    Bad: an LSTM with the batch size None, for `tflite`.
    Good: the same with the batch size 1.
    """
    for run in _runs_with(TargetOutcome.UNCONVERTIBLE, targets):
        cause = run.detail
        facts = {"converter": run.version}
        if run.ops:
            cause = f"{names(run.ops)} is at fault"
            facts["error"] = run.detail
        yield Problem(
            headline=f"`{run.signature}` does not convert for {run.target}: {cause}",
            help=_conversion_advice(run.ops),
            facts=facts,
            model="candidate",
        )


def _runs_with(outcome: TargetOutcome, targets: TargetRuns) -> list[TargetRun]:
    return [run for run in targets if run.outcome is outcome]


def _conversion_advice(ops: Sequence[str]) -> str:
    for op in ops:
        if op == "tf.TensorListReserve":
            return "export a signature with a fixed batch size, or unroll the recurrent layer"
        if op in ("ParseExampleV2", "tf.ParseExampleV2"):
            return "name a signature that takes tensors, not serialized examples"
    return "name a signature made of ops that the target has"


@rule("target-differs")
def target_differs(targets: TargetRuns) -> Iterator[Problem]:
    """A converted model gives other dtypes, shapes or values than TensorFlow.

    Integers must be equal, and floats equal to about four digits.

    Bad: `ids // 2` on negative ids, for `onnx`, which rounds toward zero.
    Good: ids made non-negative first.
    """
    for run in _runs_with(TargetOutcome.DIFFERS, targets):
        yield Problem(
            headline=f"`{run.signature}` differs on {run.target}: {run.detail}",
            help="look for integer division, modulo or one-hot on negative or large values, which converters change",
            facts={"converter": run.version},
            model="candidate",
        )


@rule("target-unverified", "warning")
def target_unverified(targets: TargetRuns) -> Iterator[Problem]:
    """A signature converts, but the result can't be run here, so its values are not verified.

    The runtime lacks an op or a table, or the signature's inputs can't be made from the examples.

    Bad: a vocabulary file, for `tflite`, whose table is never filled.
    Good: a signature that takes the ids.
    """
    for run in _runs_with(TargetOutcome.UNVERIFIED, targets):
        yield Problem(
            headline=f"`{run.signature}` converts for {run.target}, but cannot be run here: {run.detail}",
            help="run the converted model on the target itself before you ship it",
            facts={"converter": run.version},
            model="candidate",
        )
