"""Calls the models on single rows that lack a feature.

Some functions fail only on a batch in which no row has a feature. Our batches are large, but the Evaluator's first and
last ones are small, so each pattern of missing features gets a batch of its own.
"""

from dataclasses import replace

import tensorflow as tf

from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evidence.counts import RecordId, merged
from tfx_dtype_guard.evidence.failure import FailureKind
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.examples.rows import Rows
from tfx_dtype_guard.scan.batch import Limits, scan_batch
from tfx_dtype_guard.scan.result import ScanResult

_MAX_SUSPECTS = 64  # each costs a call of the models


def with_failures_alone(extractor: BatchExtractor, result: ScanResult) -> ScanResult:
    for record_id in result.scan.features.incomplete_rows():
        row = Rows.of({record_id: result.witnesses[record_id]})
        if extractor.extract_most(row) is None:
            result = result.with_failures_of(scan_batch(extractor, row, Limits.at_start(extractor, 1)).result)
    return result


def name_missing_features(extractor: BatchExtractor, result: ScanResult) -> Scan:
    """The scan, in which a function that raises for want of a feature has that feature in its failure."""
    raising = result.scan.failures_of(FailureKind.RAISES)
    if not raising or extractor.request.payload != "example":
        return result.scan
    donor = _with_every_feature(result)
    failures = dict(result.scan.failures)
    for failure, count in raising:
        record_id = count.samples[0].record_id
        if record_id in result.witnesses:
            needed = _needed_features(extractor, record_id, result.witnesses[record_id], donor)
            del failures[failure]
            failures = merged(failures, {replace(failure, features=needed): count})
    return replace(result.scan, failures=failures)


def _with_every_feature(result: ScanResult) -> tf.train.Example:
    """An example with a value for each feature that any good witness has."""
    failing = {sample.record_id for count in result.scan.failures.values() for sample in count.samples}
    donor = tf.train.Example()
    for record_id in sorted(result.witnesses.keys() - failing):
        example = tf.train.Example.FromString(result.witnesses[record_id])
        for name in _present(example):
            donor.features.feature[name].CopyFrom(example.features.feature[name])
    return donor


def _needed_features(
    extractor: BatchExtractor, record_id: RecordId, record: bytes, donor: tf.train.Example
) -> tuple[str, ...]:
    """The features that a failing row lacks, and that it can't do without."""
    example = tf.train.Example.FromString(record)
    missing = _present(donor) - _present(example)

    def works_with(names: set[str]) -> bool:
        filled = tf.train.Example()
        filled.CopyFrom(example)
        for name in names:
            filled.features.feature[name].CopyFrom(donor.features.feature[name])
        return extractor.extract_most(Rows.of({record_id: filled.SerializeToString()})) is not None

    if not missing or not works_with(missing):
        return ()
    return tuple(name for name in sorted(missing)[:_MAX_SUSPECTS] if not works_with(missing - {name}))


def _present(example: tf.train.Example) -> set[str]:
    lists = {name: feature.WhichOneof("kind") for name, feature in example.features.feature.items()}
    return {name for name, kind in lists.items() if kind and getattr(example.features.feature[name], kind).value}
