"""The examples"""

from collections import defaultdict
from collections.abc import Iterator

from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.examples import ExamplesInfo
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.rules.core.facts import share
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule
from tfx_dtype_guard.words import did_you_mean, names

_MAX_FEATURES = 16  # each becomes a finding


@rule("no-examples", proved_by_sample=True, waivable=False)
def no_examples(examples: ExamplesInfo, full_scan: Scan | None) -> Iterator[Problem]:
    """There are no examples to check, a split is missing, or custom extractors drop every example.

    The Evaluator reads the split `eval` unless `example_splits` names others. Each artifact must have a file in the
    folder of each such split, as in `Split-eval`.

    Bad: an ExampleGen with the splits `train` and `test`, and no `example_splits`.
    Good: `example_splits=["test"]`
    """
    for split, present in examples.absent_splits.items():
        yield Problem(
            headline=f"the examples have no split `{split}`",
            help=did_you_mean(split, present, "set `example_splits` to a split that is there"),
            facts={"examples": examples.description, "splits": names(present)},
        )
    for folder in examples.empty_splits:
        yield Problem(
            headline=f"the Evaluator reads a split from `{folder}`, and finds no file there",
            help="put the split's files directly into that folder, or leave this artifact out",
        )
    is_explained = examples.absent_splits or examples.empty_splits
    if full_scan is not None and not full_scan.rows and not is_explained:
        yield Problem(
            headline="there are no examples to check",
            help="give the evaluated splits some examples",
            facts={"examples": examples.description},
        )
    if full_scan is not None and 0 < full_scan.rows == full_scan.filtered:
        yield Problem(
            headline="`custom_extractors` let no example reach the metrics",
            help="look at their filters, and keep TFMA's SliceKeyExtractor among them: the metrics get its output",
            step="function",
        )


@rule("unreadable-file", waivable=False)
def unreadable_file(examples: ExamplesInfo, scan: Scan) -> Iterator[Problem]:
    """A file of examples is cut short, corrupt or in another format.

    As in the Evaluator, every file in a split's folder is read, and the ending of its name says how it is compressed:
    `.gz`, `.bz2`, `.deflate`, `.xz`, `.lzma`, `.zst` or `.zstd`, in small or capital letters.

    Bad: a CSV, or a TFRecord file whose copy was interrupted.
    Good: the files as an ExampleGen wrote them.
    """
    for failure, damaged in scan.failures_of(FailureKind.UNREADABLE_FILE):
        first_file = examples.files[damaged.samples[0].record_id.file]
        other_files = damaged.rows - 1  # each file counts once, at the row where its damage starts
        more = f" (and {other_files:,} more)" if other_files else ""
        yield Problem(
            headline=f"`{first_file}`{more} cannot be read: {failure.detail}",
            help="give it the files that an ExampleGen wrote, and no others",
            samples=damaged.samples,
        )


@rule("not-an-example", waivable=False)
def not_an_example(scan: Scan) -> Iterator[Problem]:
    """A record is not a serialized example.

    The Evaluator crashes on the first one.

    Bad: JSON lines in a TFRecord file.
    Good: `example.SerializeToString()` in each record.
    """
    for failure, failed in scan.failures_of(FailureKind.NOT_AN_EXAMPLE):
        proto = "tf.Example" if failure.detail == "example" else "tf.SequenceExample"
        yield Problem(
            headline=f"{share(failed, scan.rows)} are not a serialized {proto}",
            help=f"write a {proto} to each record, or set `payload_format`",
            rows=failed.rows,
            samples=failed.samples,
        )


@rule("too-large", proved_by_sample=True, waivable=False)
def too_large(scan: Scan) -> Iterator[Problem]:
    """A record, or one row of a model's output, is larger than the guard reads.

    Such a size is nearly always a mistake, and checking it could exhaust the machine.

    Bad: a whole data set in one record.
    Good: one example in each record.
    """
    for failure, failed in scan.failures_of(FailureKind.TOO_LARGE):
        yield Problem(
            headline=f"too large to check: {failure.detail}",
            help="keep each example and each row of output under that",
            rows=failed.rows,
            samples=failed.samples,
        )


@rule("inconsistent-feature")
def inconsistent_feature(scan: Scan) -> Iterator[Problem]:
    """A feature doesn't fit the schema, or has another type than in the other examples.

    The Evaluator decodes every feature, even one that the model doesn't use, and crashes on such a row. Each split of
    each artifact is decoded apart, so the type may differ between those.

    Bad: `age` is an int in most examples and a float in one.
    Good: one type for each feature, and a schema that allows for missing values.
    """
    counted = list(_rarer_types(scan))  # these name the very rows, where a failure may name one of their batch
    counted_names = {name for failure, _ in counted for name in failure.features}
    failures = [
        (failure, failed)
        for failure, failed in scan.failures_of(FailureKind.INCONSISTENT_FEATURE)
        if counted_names.isdisjoint(failure.features)
    ]
    for failure, failed in failures + counted[:_MAX_FEATURES]:
        yield Problem(
            headline=f"{names(failure.features)} {failure.detail}, in {share(failed, scan.rows)}",
            help="write the feature alike in every example; with a `schema`, it must describe these examples",
            rows=failed.rows,
            samples=failed.samples,
            step="feature",
        )


def _rarer_types(scan: Scan) -> Iterator[tuple[RowFailure, RowCount]]:
    """Types are counted where a feature has none to be held to: in SequenceExamples, or if the sample lacks it."""
    by_feature: defaultdict[tuple[str, str, bool], dict[str, RowCount]] = defaultdict(dict)
    for (folder, feature, dtype, is_list), rows in sorted(scan.features.types.items()):
        by_feature[folder, feature, is_list][dtype] = rows
    for (_, feature, _), by_dtype in by_feature.items():
        commonest, *rarer = sorted(by_dtype, key=lambda dtype: -by_dtype[dtype].rows)
        if rarer:
            detail = f"has another type than the {commonest} that is expected"
            at_fault = sum((by_dtype[dtype] for dtype in rarer), RowCount())
            yield RowFailure(FailureKind.INCONSISTENT_FEATURE, detail, features=(feature,)), at_fault


@rule("slice-not-utf8")
def slice_not_utf8(scan: Scan) -> Iterator[Problem]:
    """A slicing feature holds bytes that are not UTF-8.

    The Evaluator crashes when it names the slice.

    Bad: slicing by a city name in Latin-1.
    Good: the same in UTF-8.
    """
    for failure, failed in scan.failures_of(FailureKind.SLICE_NOT_UTF8):
        yield Problem(
            headline=f"the slicing key {names(failure.features)} is not UTF-8 in {share(failed, scan.rows)}",
            help="store the feature as UTF-8",
            rows=failed.rows,
            samples=failed.samples,
        )
