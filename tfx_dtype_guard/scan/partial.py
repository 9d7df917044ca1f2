"""Joins the labels of every row with the predictions of some."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.output import OutputProfile
from tfx_dtype_guard.evidence.profile import Profile, ValueFlag
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.scan.result import ScanResult

_Key = TypeVar("_Key")

_BY_SHAPE_OF_PREDICTION = (ValueFlag.UNPAIRED, ValueFlag.NO_CLASS)  # the flags of a label that take that shape to count


def join_predictions(labelled: ScanResult, drawn: ScanResult, unusual: ScanResult) -> ScanResult:
    """`labelled` covers all rows, with stand-ins for predictions. The models were called on the rows of the others."""
    called = drawn + unusual
    predicted = min(called.scan.rows, labelled.scan.rows)  # a row may also have been called on alone
    outputs = {}
    for key, of_labelled in labelled.scan.outputs.items():
        of_called = called.scan.outputs.get(key, OutputProfile())
        of_drawn = drawn.scan.outputs.get(key, OutputProfile())
        outputs[key] = _join_output(of_labelled, of_called, of_drawn, predicted)
    scan = replace(labelled.scan, predicted=predicted, outputs=outputs) + Scan(skipped=called.scan.skipped)
    failures = Scan(failures=_among(called.scan.failures, predicted))
    return ScanResult(scan, {**labelled.witnesses, **called.witnesses}).with_failures_of(replace(called, scan=failures))


def _join_output(labelled: OutputProfile, called: OutputProfile, drawn: OutputProfile, predicted: int) -> OutputProfile:
    """Statistics of pairs come from the drawn rows alone, since a few extreme ones would outweigh them."""
    joined = replace(
        drawn,
        label=labelled.label,
        weight=labelled.weight,
        label_counts_by_width=labelled.label_counts_by_width,
        prediction=replace(called.prediction, flags=_among(called.prediction.flags, predicted)),
        lookup=called.lookup,
        unmasked=None,
    )
    if called.prediction.is_uneven:  # no one stand-in has the shape that goes with every label
        label = _with_shapes_of(labelled.label, called.label)
        return replace(joined, label=label, label_counts_by_width={}, unmasked=called.unmasked)
    if labelled.unmasked is None:
        return joined
    unmasked = _join_output(labelled.unmasked, called.unmasked or called, drawn.unmasked or drawn, predicted)
    return replace(joined, unmasked=unmasked)


def _with_shapes_of(label: Profile, beside_predictions: Profile) -> Profile:
    flags = {flag: count for flag, count in label.flags.items() if flag not in _BY_SHAPE_OF_PREDICTION}
    flags |= {flag: count for flag, count in beside_predictions.flags.items() if flag in _BY_SHAPE_OF_PREDICTION}
    return replace(label, shapes=beside_predictions.shapes, flags=flags)


def _among(counts: Mapping[_Key, RowCount], predicted: int) -> dict[_Key, RowCount]:
    return {key: replace(count, among_predicted=predicted) for key, count in counts.items()}
