"""Profiles a batch of labels, predictions and weights with numpy."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from tfx_dtype_guard.evidence.plan import KeyKind
from tfx_dtype_guard.evidence.scan import TEXTS, Mark, Pair, Profile
from tfx_dtype_guard.evidence.tally import SAMPLES, Histogram, Place, Tally
from tfx_dtype_guard.probe.columns import Column, as_numbers, strings
from tfx_dtype_guard.words import clip, printable

_SLACK = 1e-4  # for rounding in a model's arithmetic
_SUM_SLACK = 1e-2  # half-precision scores add up no better
_CONFUSION_CELLS = 1 << 16


def tally(places: np.ndarray, cells: np.ndarray, values: np.ndarray | None = None) -> Tally:
    """Counts the rows that have a true cell. `values`, where given, are shown in the samples."""
    cells = cells.reshape(len(places), -1)
    hits = np.flatnonzero(cells[:, 0] if cells.shape[1] == 1 else cells.any(axis=1))
    if values is None or not len(hits):
        return Tally(len(hits), tuple((_place(places, i), "") for i in hits[:SAMPLES]))
    values = values.reshape(len(places), -1)
    shown = [values[i][cells[i]] if values.shape == cells.shape else values[i] for i in hits[:SAMPLES]]
    return Tally(len(hits), tuple((_place(places, i), _show(row)) for i, row in zip(hits, shown, strict=False)))


def _ranged(places: np.ndarray, cells: np.ndarray, values: np.ndarray) -> Tally:
    found = tally(places, cells, values)
    return replace(found, low=float(values[cells].min()), high=float(values[cells].max())) if found else found


def _place(places: np.ndarray, row: Any) -> Place:
    return int(places[row, 0]), int(places[row, 1])


def _text(value: Any) -> str:
    return clip(printable(value[:200]), 60)


def _show(row: np.ndarray) -> str:
    parts = [
        f'"{_text(v)}"' if isinstance(v, bytes | str) else f"{v:.6g}" if isinstance(v, float) else str(v)
        for v in row[:5].tolist()
    ]
    return parts[0] if len(row) == 1 else "[" + ", ".join(parts + ["..."] * (len(row) > 5)) + "]"


def profile(column: Column, places: np.ndarray, kind: KeyKind) -> Profile:
    parts = [_profile(values, places[at], column.dtype, kind) for at, values in column.groups()]
    return sum(parts[1:], parts[0])


def _profile(values: np.ndarray, places: np.ndarray, dtype: str, kind: KeyKind) -> Profile:
    everywhere = np.ones(len(places), bool)
    if not values.size:
        return Profile(marks={"missing": tally(places, everywhere)})
    seen = Profile(frozenset([dtype]), {values.shape[1:]: tally(places, everywhere, values)})
    if dtype != "string":
        return _numbers(seen, values, places, kind)
    counts = pc.value_counts(strings(values))
    first = counts.take(pc.sort_indices(counts.field("values"))[:TEXTS]).to_pylist()
    numbers = as_numbers(values)
    text = np.isnan(numbers)
    seen = replace(seen, texts={each["values"][:200]: each["counts"] for each in first})
    if not (usable := ~text.reshape(len(places), -1).any(axis=1)).all():
        seen = replace(seen, marks={"text": tally(places, text, values)})
    return seen + _numbers(Profile(), numbers[usable], places[usable], kind) if usable.any() else seen


def _numbers(seen: Profile, values: np.ndarray, places: np.ndarray, kind: KeyKind) -> Profile:
    if values.dtype.kind not in "if" or values.dtype == np.float16:
        values = values.astype(np.float64)
    marks: dict[Mark, Tally] = {}
    width = values.shape[-1]
    lowest, highest = values.argmin(), values.argmax()  # either stops at a NaN
    low, high = values.flat[lowest], values.flat[highest]
    if not (np.isfinite(low) and np.isfinite(high)):
        bad = ~np.isfinite(values)
        masked = np.isneginf(values) & (kind == "prediction" and width > 1)  # a class that the model rules out
        marks["not-finite"] = tally(places, bad & ~masked, values)
        usable = ~(bad & ~masked).reshape(len(places), -1).any(axis=1)
        rest = (
            _numbers(Profile(), np.nan_to_num(values[usable], neginf=-1e30), places[usable], kind)
            if usable.any()
            else Profile()
        )
        return replace(seen, marks=_found(marks)) + rest

    if low < -_SLACK * (kind == "prediction") or high > 1 + _SLACK * (kind == "prediction"):
        slack = _SLACK * (kind == "prediction")
        outside = (values < -slack) | (values > 1 + slack)
        marks["outside-0-1"] = (_ranged if kind == "label" else tally)(places, outside, values)
    if values.dtype.kind == "f":
        flat = values.reshape(len(places), -1)
        fractional = flat[:, 0] != np.rint(flat[:, 0])
        if flat.shape[1] > 1:  # most wide rows are settled by their first cell
            fractional[~fractional] = (flat[~fractional] != np.rint(flat[~fractional])).any(axis=1)
        marks["fractional"] = tally(places, fractional, values)
    if kind == "example_weight" and low < 0:
        marks["negative"] = tally(places, values < 0, values)
    if kind == "label" and low <= 0 <= high:
        marks["zero"] = tally(places, values == 0, values)
    if width > 1 and kind != "example_weight":
        sums = np.einsum("...k->...", values)
        marks["sum-below-1"] = tally(places, sums < 1 - _SUM_SLACK, values)
        marks["sum-above-1"] = tally(places, sums > 1 + _SUM_SLACK, values)

    row_size = values[0].size
    return replace(
        seen,
        marks=_found(marks),
        lowest=(float(low), _place(places, lowest // row_size)),
        negated_highest=(-float(high), _place(places, highest // row_size)),
        histogram=_histogram(values, float(low), float(high)) if width == 1 else Histogram(),
    )


def _found(marks: Mapping[Mark, Tally]) -> dict[Mark, Tally]:
    return {mark: found for mark, found in marks.items() if found}


def _histogram(values: np.ndarray, low: float, high: float) -> Histogram:
    exponent = Histogram.exponent_for(low, high)
    first = math.floor(math.ldexp(low, -exponent))
    bins = np.floor(values.ravel().astype(np.float64) * 2.0**-exponent) - first
    return Histogram(exponent, {first + i: n for i, n in enumerate(np.bincount(bins.astype(np.int64)).tolist()) if n})


def profile_pair(label: Column, prediction: Column, weight: Column, places: np.ndarray) -> Pair:
    pair = Pair(
        profile(label, places, "label"),
        profile(prediction, places, "prediction"),
        profile(weight, places, "example_weight"),
    )
    weights = weight.dense if weight.dtype != "string" else None
    has_numbers = pair.label.low < math.inf
    for rows, scores in prediction.groups() if prediction.dtype != "string" else ():
        if not scores.size:
            continue
        width = scores.shape[-1]
        top = scores.argmax(axis=-1) if width > 1 else np.zeros(scores.shape[:-1], np.int64)
        pair += Pair(sums={("predicted", width): np.bincount(top.ravel(), minlength=width)} if width > 1 else {})
        for at, labels in label.groups() if has_numbers else ():
            own = at
            if prediction.lengths is not None:  # only predictions stored in the examples vary in length
                everyone = np.arange(len(places))
                at, own, in_labels = np.intersect1d(everyone[rows], everyone[at], return_indices=True)
                labels = labels[in_labels]
            if labels.size:
                numbers = as_numbers(labels) if label.dtype == "string" else labels
                weighed = None if weights is None else weights[at]
                pair += _together(numbers, scores[own], top[own].ravel(), weighed, places[at])
    return pair


def _together(
    labels: np.ndarray, scores: np.ndarray, top: np.ndarray, weights: np.ndarray | None, places: np.ndarray
) -> Pair:
    """What takes both sides to see: ids without a class, the confusion matrix, and moments."""
    rows, width = len(places), scores.shape[-1]
    labels = labels.reshape(rows, -1)
    labels = labels if labels.dtype.kind in "if" else labels.astype(np.float64)
    counted = np.ones(labels.shape, bool) if width == 1 or labels.size < scores.size else None
    if weights is not None and weights[0].size in (1, labels.shape[1]):
        counted = np.broadcast_to(weights.reshape(rows, -1) != 0, labels.shape)
    marks: dict[Mark, Tally] = {}
    sums = {}
    if scores.size not in (labels.size, labels.size * width):
        marks["unpaired"] = tally(places, np.ones(rows, bool), labels)
    if labels.size == scores.size and not (labels.min() >= 0 and labels.max() <= 1):
        outside = (labels < 0) | (labels > 1)
        marks["outside-0-1-weighted"] = _ranged(places, outside if counted is None else outside & counted, labels)
    if width == 1 and labels.size == scores.size and counted is not None:
        x, y = labels.ravel().astype(np.float64), scores.ravel().astype(np.float64)
        keep = np.isfinite(x + y) & counted.ravel()
        x, y = x[keep], y[keep]
        sums["moments"] = np.array([len(x), x.sum(), y.sum(), (x * x).sum(), (y * y).sum(), (x * y).sum()])
    elif width > 1:
        ids = None
        if labels.size * width == scores.size and counted is not None:
            no_class = (labels < 0) | (labels >= width)
            marks["no-class"] = _ranged(places, no_class, labels)
            marks["no-class-weighted"] = _ranged(places, no_class & counted, labels)
            keep = ((labels >= 0) & (labels < width)).ravel()
            ids = labels.ravel()[keep].astype(np.int64)
            sums["classes"] = np.bincount(ids, minlength=width)
        elif labels.size == scores.size:
            hot = labels.reshape(-1, width) > 0.5
            sums["classes"] = np.count_nonzero(hot, axis=0)
            keep = np.count_nonzero(hot, axis=1) == 1
            ids = hot.argmax(axis=1)[keep]
        if ids is not None:
            height = max(1, min(width, _CONFUSION_CELLS // width))  # the first classes stand for a wide output
            cells = (ids * width + top[keep])[ids < height]
            sums["confusion"] = np.bincount(cells, minlength=height * width).reshape(height, width)
    return Pair(label=Profile(marks=_found(marks)), sums={(name, width): total for name, total in sums.items()})


def agreement(label: Column, prediction: Column) -> float:
    """How well the scores follow the labels: their correlation, with each class centred on its own mean."""
    labels, scores = label.dense, prediction.dense
    if labels is None or scores is None or "string" in (label.dtype, prediction.dtype):
        return 0
    width = scores.shape[-1]
    scores = scores.reshape(-1, width).astype(np.float64)
    if width > 1 and labels.size == len(scores):
        labels = labels.reshape(-1, 1) == np.arange(width)
    if labels.size != scores.size:
        return 0
    labels = labels.reshape(scores.shape).astype(np.float64)
    keep = np.isfinite(labels + scores).all(axis=1)
    if not keep.any():
        return 0
    x, y = labels[keep] - labels[keep].mean(axis=0), scores[keep] - scores[keep].mean(axis=0)
    scale = math.sqrt((x * x).sum() * (y * y).sum())
    return float((x * y).sum() / scale) if scale else 0
