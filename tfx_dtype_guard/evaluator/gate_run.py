"""Tries the thresholds on predictions that ignore the input: a constant, and the model's own in another order."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.gate_rows import (
    as_they_are,
    constant_predictions,
    labels_and_scores,
    own_predictions,
    shuffled,
    with_true_share,
)
from tfx_dtype_guard.evaluator.gate_scores import MetricCrash, Scorer
from tfx_dtype_guard.evaluator.metric_rows import Row, extract_sample, query_positions, unbatch
from tfx_dtype_guard.evaluator.metric_stage import Entry, list_entries
from tfx_dtype_guard.evaluator.output_columns import output_columns
from tfx_dtype_guard.evidence.chance import MIN_TELLING_ROWS
from tfx_dtype_guard.evidence.gate import Contest, Gate, Signal
from tfx_dtype_guard.evidence.output import OutputProfile
from tfx_dtype_guard.evidence.plan import Metric, OutputKey, Plan
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.examples.rows import Rows
from tfx_dtype_guard.rules.core.signal import ranks_within_queries, weigh_moments, weigh_queries

# A step is one row in one metric, which takes TFMA about 25 microseconds.
_QUICK_STEPS = 2000  # in each run, for a model that looks healthy
_MOST_STEPS = 10_000  # likewise, for one that doesn't
_CELLS_IN_A_STEP = 3  # TFMA's own metrics take the scores of a row one at a time
_STEPS_OF_AN_UNKNOWN_METRIC = 20  # those for text and for boxes are slow

_SHUFFLES = 8  # enough to tell how far chance moves a score
_CLEAR_MAJORITY = 6  # of the shuffles; in a part of the data, fewer may pass by that part's noise


class GateSample(NamedTuple):
    """The rows on which the thresholds can be tried."""

    rows: Rows  # in the order of their hashes
    batch: ExtractedBatch  # as many of them as the models have taken at once
    batch_rows: int


def try_gate(extractor: BatchExtractor, sample: GateSample, scan: Scan, signal: Signal) -> Gate | None:
    """`scan` covers all rows. None where nothing can be scored."""
    plan = extractor.plan
    entries = [entry for entry in list_entries(extractor) if _has_threshold(entry, plan)]
    usable = [entry for entry in entries if _can_score(entry, has_all_rows=len(sample.rows) == scan.rows)]
    if signal is Signal.UNKNOWN and _shows_constant(sample.batch, plan):
        signal = Signal.ABSENT
    rows, examples = _extract(extractor, sample, usable, scan, signal) if usable else ([], 0)
    if not rows:
        return None

    has_all_rows = examples == scan.rows
    profiles = _profiles_with_threshold(plan, scan)
    balanced = as_they_are(rows)
    if not has_all_rows and len(profiles) == 1:
        balanced = with_true_share(rows, *next(iter(profiles.items())))
    scorer = Scorer(
        extractor=extractor,
        entries=usable,
        rows=balanced.rows,
        copies=balanced.copies,
        total_rows=scan.rows * len(rows) / examples,  # a user's extractor may make several rows of one
        has_all_rows=has_all_rows,
    )
    constant = [constant_predictions(rows[0], sample.batch, plan, profiles)] * len(balanced.rows)
    if signal is Signal.UNKNOWN and (ranking := _ranking_metric(scorer)):
        signal = _signal_within_queries(scorer, ranking)
    is_in_doubt = signal is not Signal.PRESENT and len(usable) == len(entries)
    if balanced.has_made_up_label and _has_a_good_baseline(plan, scan):
        is_in_doubt = False  # it would miss that label, and seem no better than the candidate
    with warnings.catch_warnings(), np.errstate(all="ignore"):  # constant predictions divide by zero
        warnings.simplefilter("ignore")
        try:
            contest = _hold_contest(scorer, constant, signal) if is_in_doubt else None
            return Gate(rows=examples, constant=scorer.score(constant), contest=contest)
        except MetricCrash:
            return None


def _extract(
    extractor: BatchExtractor, sample: GateSample, entries: Sequence[Entry], scan: Scan, signal: Signal
) -> tuple[list[Row], int]:
    """The rows for the metrics, if there are enough, and how many examples they are made of."""
    most = _affordable_rows(entries, scan, signal)
    needed = scan.rows if any(entry.query_key for entry in entries) else min(MIN_TELLING_ROWS, scan.rows)
    if min(most, len(sample.rows)) < needed:
        return [], 0
    dice = np.random.default_rng(0)  # the copies of a row stand together
    in_batch = len(sample.batch.rows)
    every_feature = any(entry.sees_features for entry in entries)
    part_will_do = signal is Signal.PRESENT and MIN_TELLING_ROWS <= in_batch < len(sample.rows)
    if (in_batch == len(sample.rows) or part_will_do) and not every_feature:  # this calls no model
        rows = unbatch(sample.batch)
        return [rows[position] for position in dice.permutation(len(rows))[:most]], min(len(rows), most)
    picked = sample.rows.take(dice.permutation(len(sample.rows))[:most])
    rows = extract_sample(extractor, picked, picked.first(1), batch_rows=sample.batch_rows, every_feature=every_feature)
    return rows, len(picked)


def _has_a_good_baseline(plan: Plan, scan: Scan) -> bool:
    compared = {threshold.output for threshold in plan.thresholds if threshold.change}
    return any(
        weigh_moments(profile) is Signal.PRESENT
        for key, profile in scan.outputs.items()
        if key.model != plan.candidate.name and key.output in compared and profile.moments.pairs
    )


def _ranking_metric(scorer: Scorer) -> Metric | None:
    metrics = [metric for entry in scorer.entries for metric in entry.metrics]
    own = [metric for metric in metrics if metric.model == scorer.extractor.plan.candidate.name]
    return next(filter(ranks_within_queries, own), None)


def _signal_within_queries(scorer: Scorer, ranking: Metric) -> Signal:
    """This spares a good ranker the contest."""
    columns = labels_and_scores(scorer.rows, scorer.extractor.plan, ranking.output_key)
    return weigh_queries(*columns, _shuffling_groups(scorer)) if columns else Signal.UNKNOWN


def _shuffling_groups(scorer: Scorer) -> list[list[int]]:
    """The positions of the rows that are compared with each other: each query's, or else all."""
    ranking = _ranking_metric(scorer)
    return query_positions(scorer.rows, ranking.query_key) if ranking else [list(range(len(scorer.rows)))]


def _hold_contest(scorer: Scorer, constant: Sequence[Any], signal: Signal) -> Contest | None:
    """None unless the rows show that the candidate model would be blessed."""
    if not scorer.can_validate:
        return None
    predictions = own_predictions(scorer.rows, scorer.extractor.plan.candidate.name)
    own = scorer.validate(predictions)
    if not own.blessed:
        return None
    dice = np.random.default_rng(0)
    groups = _shuffling_groups(scorer)
    shuffles = [scorer.validate(shuffled(predictions, groups, dice)) for _ in range(_SHUFFLES)]
    blesses_shuffled = sum(shuffle.blessed for shuffle in shuffles) >= (1 if scorer.has_all_rows else _CLEAR_MAJORITY)
    return Contest(
        own=own.scores,
        shuffled=tuple(shuffle.scores for shuffle in shuffles),
        blesses_blind=blesses_shuffled or scorer.validate(constant).blessed,
        signal=signal,
    )


def _has_threshold(entry: Entry, plan: Plan) -> bool:
    """A change threshold needs the baseline's metric too."""
    as_candidates = [replace(metric, model=plan.candidate.name) for metric in entry.metrics]
    return any(threshold.applies_to(metric) for threshold in plan.thresholds for metric in as_candidates)


def _can_score(entry: Entry, *, has_all_rows: bool) -> bool:
    """A sample holds only parts of queries. For an `add_metric`, TFMA calls the model itself."""
    if entry.query_key:
        return has_all_rows
    return entry.spec is not None or not entry.sees_features


def _affordable_rows(entries: Sequence[Entry], scan: Scan, signal: Signal) -> int:
    """A model that looks healthy gets few, unless the metrics need whole queries."""
    steps = sum(_steps_for_a_row(metric, scan) for entry in entries for metric in entry.metrics)
    most = int(_MOST_STEPS / steps)
    if signal is Signal.ABSENT or any(entry.query_key for entry in entries):
        return most
    return min(most, max(MIN_TELLING_ROWS, int(_QUICK_STEPS / steps)))


def _steps_for_a_row(metric: Metric, scan: Scan) -> float:
    if metric.compiled:
        return 1 / _CELLS_IN_A_STEP  # those of a model run as one
    if metric.requirements is None:
        return _STEPS_OF_AN_UNKNOWN_METRIC
    classes = len(metric.class_ids) + len(metric.ranks) + len(metric.averaged_ids)
    if classes or (metric.keras and not metric.aggregated):
        return max(classes, 1)
    cells = math.prod(scan.outputs.get(metric.output_key, OutputProfile()).prediction.shape)
    return max(cells / _CELLS_IN_A_STEP, 1) * max(len(metric.top_k), 1)


def _profiles_with_threshold(plan: Plan, scan: Scan) -> dict[OutputKey, OutputProfile]:
    keys = {threshold.output_key for threshold in plan.thresholds}
    return {key: profile.unmasked or profile for key, profile in scan.outputs.items() if key in keys}


def _shows_constant(batch: ExtractedBatch, plan: Plan) -> bool:
    """Whether the labels of these rows differ, and their predictions don't."""
    outputs = [output_columns(batch, plan, threshold.output_key) for threshold in plan.thresholds]
    return all(_is_constant(output.prediction.dense) and not _is_constant(output.label.dense) for output in outputs)


def _is_constant(values: np.ndarray | None) -> bool:
    return values is not None and bool((values == values[:1]).all())
