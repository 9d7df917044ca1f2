"""Export targets."""

from tests.unit.builder.columns import ROWS
from tests.unit.rules.case import Case
from tfx_dtype_guard.evidence.export import TargetOutcome, TargetRun


def converted(outcome, detail="", ops=()):
    run = TargetRun("tflite", "predict", outcome, detail, ops, rows=ROWS, version="tensorflow 2.17.0")
    return {"parts": {"targets": (run,)}}


MATCHES = converted(TargetOutcome.MATCHES)

CASES = [
    Case(
        "target-unconvertible",
        "an op with advice of its own",
        bad=converted(TargetOutcome.UNCONVERTIBLE, "failed to legalize", ("tf.TensorListReserve",)),
        near_misses=[MATCHES],
    ),
    Case(
        "target-unconvertible",
        "a parser",
        bad=converted(TargetOutcome.UNCONVERTIBLE, "not a native op", ("tf.ParseExampleV2",)),
    ),
    Case(
        "target-unconvertible", "another op", bad=converted(TargetOutcome.UNCONVERTIBLE, "not a native op", ("tf.Erf",))
    ),
    Case(
        "target-unconvertible", "no op is blamed", bad=converted(TargetOutcome.UNCONVERTIBLE, "the converter aborted")
    ),
    Case(
        "target-differs",
        "other values",
        bad=converted(TargetOutcome.DIFFERS, "`ids` has other values in 3 of 200 rows"),
        near_misses=[MATCHES],
    ),
    Case(
        "target-unverified",
        "an empty table",
        bad=converted(TargetOutcome.UNVERIFIED, "a table is not initialized"),
        near_misses=[MATCHES],
        severity="warning",
    ),
]
