"""The examples"""

from collections.abc import Iterator
from typing import Any

from tfx_dtype_guard.evidence.failure import FailureKind
from tfx_dtype_guard.rules.base import Evidence, Problem, located, rule, share
from tfx_dtype_guard.words import did_you_mean, names


@rule("no-examples", proved_by_sample=True, waivable=False)
def no_examples(ev: Evidence) -> Iterator[Any]:
    """There are no examples to check, or a split is missing.

    The Evaluator reads the split `eval` unless `example_splits` names others.

    Bad: an ExampleGen with the splits `train` and `test`, and no `example_splits`.
    Good: `example_splits=["test"]`
    """
    for split, present in ev.absent_splits.items():
        advice = did_you_mean(split, present, "set `example_splits` to a split that is there")
        yield Problem(
            f"the examples have no split `{split}`", advice, {"examples": ev.examples, "splits": names(present)}
        )
    if ev.examples and ev.complete and not ev.scan.rows and not ev.absent_splits:
        yield Problem(
            "there are no examples to check", "give the evaluated splits some examples", {"examples": ev.examples}
        )


@rule("unreadable-file", waivable=False)
def unreadable_file(ev: Evidence) -> Iterator[Any]:
    """A file of examples is cut short, corrupt or in another format.

    As in the Evaluator, a name that ends in `.gz` means gzip, and every file in a split's folder is read.

    Bad: a CSV, or a TFRecord file whose copy was interrupted.
    Good: the files as an ExampleGen wrote them.
    """
    for cause, tally in ev.scan.failures_of(FailureKind.UNREADABLE_FILE):
        more = f" (and {tally.rows - 1:,} more)" if tally.rows > 1 else ""
        samples = located(ev, tally)["samples"]
        yield Problem(
            f"`{ev.files[samples[0].record_id.file]}`{more} cannot be read: {cause.detail}",
            "give it the files that an ExampleGen wrote, and no others",
            samples=samples,
        )


@rule("not-an-example", waivable=False)
def not_an_example(ev: Evidence) -> Iterator[Any]:
    """A record is not a serialized example.

    The Evaluator crashes on the first one.

    Bad: JSON lines in a TFRecord file.
    Good: `example.SerializeToString()` in each record.
    """
    for cause, tally in ev.scan.failures_of(FailureKind.NOT_AN_EXAMPLE):
        kind = "tf.Example" if cause.detail == "example" else "tf.SequenceExample"
        yield Problem(
            f"{share(ev, tally)} are not a serialized {kind}",
            f"write a {kind} to each record, or set `payload_format`",
            **located(ev, tally),
        )


@rule("too-large", proved_by_sample=True, waivable=False)
def too_large(ev: Evidence) -> Iterator[Any]:
    """A record, or one row of a model's output, is larger than the guard reads.

    Such a size is nearly always a mistake, and checking it could exhaust the machine.

    Bad: a whole data set in one record.
    Good: one example in each record.
    """
    for cause, tally in ev.scan.failures_of(FailureKind.TOO_LARGE):
        yield Problem(
            f"too large to check: {cause.detail}",
            "keep each example and each row of output under that",
            **located(ev, tally),
        )


@rule("inconsistent-feature")
def inconsistent_feature(ev: Evidence) -> Iterator[Any]:
    """A feature doesn't fit the schema, or has another type than in the other examples.

    The Evaluator decodes every feature, even one that the model doesn't use, and crashes on such a row.

    Bad: `age` is an int in most examples and a float in one.
    Good: one type for each feature, and a schema that allows for missing values.
    """
    for cause, tally in ev.scan.failures_of(FailureKind.INCONSISTENT_FEATURE):
        yield Problem(
            f"{names(cause.features)} {cause.detail}, in {share(ev, tally)}",
            "write the feature alike in every example; with a `schema`, it must describe these examples",
            step="feature",
            **located(ev, tally),
        )


@rule("slice-not-utf8")
def slice_not_utf8(ev: Evidence) -> Iterator[Any]:
    """A slicing feature holds bytes that are not UTF-8.

    The Evaluator crashes when it names the slice.

    Bad: slicing by a city name in Latin-1.
    Good: the same in UTF-8.
    """
    for cause, tally in ev.scan.failures_of(FailureKind.SLICE_NOT_UTF8):
        headline = f"the slicing key {names(cause.features)} is not UTF-8 in {share(ev, tally)}"
        yield Problem(headline, "store the feature as UTF-8", **located(ev, tally))
