"""The examples."""

from tests.unit.builder.pieces import failure
from tests.unit.rules.case import NO_RUN, Case
from tfx_dtype_guard.evidence.failure import FailureKind

NO_FAILURES = {"failures": {}}

CASES = [
    Case("rows-not-checked", "in failing batches", bad={"scan": {"skipped": 900}}, near_misses=[{"scan": {}}]),
    Case(
        "no-examples",
        "an empty file",
        bad=NO_RUN | {"scan": {"rows": 0}},
        near_misses=[{"scan": {"rows": 1}}, {"complete": False}],
    ),
    Case(
        "no-examples",
        "an extractor drops them all",
        bad=NO_RUN | {"scan": {"rows": 5, "filtered": 5}},
        near_misses=[{"scan": {"rows": 5, "filtered": 4}}, {"complete": False}],
    ),
    Case(
        "no-examples",
        "no such split",
        bad=NO_RUN
        | {"scan": {"rows": 0, "files": ()}, "examples": {"files": (), "absent_splits": {"eval": ("test", "train")}}},
    ),
    Case(
        "no-examples",
        "a misspelled split, beside one that is there",
        bad={"examples": {"absent_splits": {"tests": ("eval", "test")}}},
    ),
    Case(
        "no-examples",
        "an empty split in one of two artifacts",
        bad={"examples": {"empty_splits": ("spans/2/Split-eval",)}},
        near_misses=[{"examples": {}}],
    ),
    Case(
        "unreadable-file",
        "one file",
        bad={"failures": failure(FailureKind.UNREADABLE_FILE, "it is cut short", rows=1, function="")},
        near_misses=[NO_FAILURES],
    ),
    Case(
        "unreadable-file",
        "several",
        bad={"failures": failure(FailureKind.UNREADABLE_FILE, "it is cut short", rows=3, function="")},
    ),
    Case(
        "not-an-example",
        "no tf.Example",
        bad={"failures": failure(FailureKind.NOT_AN_EXAMPLE, "example", function="")},
        near_misses=[NO_FAILURES],
    ),
    Case(
        "not-an-example",
        "no tf.SequenceExample",
        bad={"failures": failure(FailureKind.NOT_AN_EXAMPLE, "sequence_example", function="")},
    ),
    Case(
        "too-large",
        "a huge record",
        bad={"failures": failure(FailureKind.TOO_LARGE, "a record is larger than 64 MiB", function="")},
        near_misses=[NO_FAILURES],
    ),
    Case(
        "inconsistent-feature",
        "two types",
        bad={
            "failures": failure(
                FailureKind.INCONSISTENT_FEATURE,
                "has another type than is expected",
                function="",
                features=("bill_length",),
            )
        },
        near_misses=[NO_FAILURES],
    ),
    Case(
        "slice-not-utf8",
        "Latin-1",
        bad={"failures": failure(FailureKind.SLICE_NOT_UTF8, function="", features=("island",))},
        near_misses=[NO_FAILURES],
    ),
]
