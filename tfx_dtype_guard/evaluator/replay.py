"""Runs TFMA's own metric code, to learn what crashes and which results exist.

The witnesses settle a classified metric, unless its crash may come from their being few. The sample settles the rest.
"""

import math
import warnings
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from tensorflow_model_analysis.metrics.metric_types import MetricComputation

from tfx_dtype_guard import tfma_private
from tfx_dtype_guard.evaluator.crashes import arose_in_adding, cause_of
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.metric_rows import Row, extract_sample, extract_witnesses, group_queries
from tfx_dtype_guard.evaluator.metric_stage import (
    Entry,
    Outcome,
    Results,
    add_derived,
    as_number,
    blame,
    combine,
    crash_of,
    list_entries,
    run_together,
)
from tfx_dtype_guard.evaluator.metrics_specs import result_key
from tfx_dtype_guard.evaluator.odd_slices import Groups, score_odd_slices, stand_ins
from tfx_dtype_guard.evaluator.sample_run import SampleRun
from tfx_dtype_guard.evidence.plan import Metric, OutputKey, Plan
from tfx_dtype_guard.evidence.replay import Replay
from tfx_dtype_guard.examples.rows import Rows
from tfx_dtype_guard.redact import first_line, without_data


@dataclass(frozen=True)
class _Ruling:
    """What is settled about one entry."""

    results: Results = field(default_factory=dict)
    errors: Mapping[Metric, Exception] = field(default_factory=dict)


def replay(
    extractor: BatchExtractor, witnesses: Rows, sample: Rows, groups: Groups, *, batch_rows: int, total_rows: int | None
) -> Replay | None:
    """None where no row gets as far as the metrics. With an empty sample, it claims only what the witnesses prove."""
    if not extractor.feeds_metrics or not len(witnesses):
        return None
    with warnings.catch_warnings(), np.errstate(all="ignore"):  # witnesses are the rows that divide by zero
        warnings.simplefilter("ignore")
        runner = _WitnessRunner(extractor, witnesses)
        witness_rows = runner.rows(every_feature=False)
        if not witness_rows:
            return None
        entries = list_entries(extractor)
        rulings = _judge_on_witnesses(extractor, runner, entries)
        if len(sample) and len(rulings) < len(entries):
            for run in _sample_runs(extractor, entries, witnesses, sample, batch_rows, total_rows):
                rulings |= _judge_on_sample(run, rulings)
                rulings |= _judge_on_odd_slices(run, rulings, groups)
        classified = [entry for entry in entries if entry.is_classified]
        odd_scores = score_odd_slices(extractor, classified, witness_rows[0], groups)
        return replace(_summarize(extractor, entries, rulings), odd_scores=odd_scores)


def _judge_on_witnesses(
    extractor: BatchExtractor, runner: "_WitnessRunner", entries: Sequence[Entry]
) -> dict[Entry, _Ruling]:
    rulings = {}
    for entry in entries:
        if not entry.is_classified:
            continue
        outcome = runner.run(entry)
        if outcome.error is None:
            rulings[entry] = _Ruling(outcome.results)
        elif _is_proved_by_a_row(entry, outcome.error):
            rulings[entry] = _Ruling(errors=blame(extractor, entry, outcome.error, runner.run))
    return rulings


def _is_proved_by_a_row(entry: Entry, error: Exception) -> bool:
    """Which features a metric gets depends on the batch and on the other metrics, but a query has them all."""
    return arose_in_adding(error) and (bool(entry.query_key) or not entry.sees_features)


def _sample_runs(
    extractor: BatchExtractor,
    entries: Sequence[Entry],
    witnesses: Rows,
    sample: Rows,
    batch_rows: int,
    total_rows: int | None,
) -> Iterator[SampleRun]:
    every_feature = any(entry.sees_features for entry in entries)
    rows = extract_sample(extractor, sample, witnesses, batch_rows=batch_rows, every_feature=every_feature)
    if not rows:
        return
    for query_key in sorted({entry.query_key for entry in entries}):
        yield SampleRun(
            extractor=extractor,
            entries=[entry for entry in entries if entry.query_key == query_key],
            rows=rows,
            is_everything=total_rows == len(sample),
            total_rows=total_rows if len(rows) >= len(sample) else None,  # an extractor may filter rows out
        )


def _judge_on_sample(run: SampleRun, settled: Mapping[Entry, _Ruling]) -> dict[Entry, _Ruling]:
    """A crash counts only if it happens beside all other metrics. Only then does each run alone, to be named."""
    unsettled = [entry for entry in run.entries if entry not in settled]
    if not unsettled:
        return {}
    whole = run.run(unsettled)  # the others cost time, and matter only if these read their results
    sound = [entry for entry in run.entries if entry in settled and not settled[entry].errors]
    if whole.error and sound:
        whole = run.run([entry for entry in run.entries if entry in unsettled or entry in sound])
    if whole.error is None:
        return dict.fromkeys(unsettled, _Ruling(whole.results))

    outcomes = {entry: run.run([entry]) for entry in unsettled} if len(unsettled) > 1 else {}
    if not any(outcome.error for outcome in outcomes.values()):
        outcomes = dict.fromkeys(unsettled, whole)
    rulings = {}
    for entry, outcome in outcomes.items():
        if outcome.error is None:
            rulings[entry] = _Ruling(outcome.results)
        elif run.proves(entry, outcome.error):
            rulings[entry] = _Ruling(errors=blame(run.extractor, entry, outcome.error, lambda part: run.run([part])))
    return rulings


def _judge_on_odd_slices(run: SampleRun, settled: Mapping[Entry, _Ruling], groups: Groups) -> dict[Entry, _Ruling]:
    """A metric that we don't know may run on the whole sample, and yet crash on a slice. All rows have real slices."""
    rulings = {}
    for entry in run.entries:
        if run.is_everything or entry.is_classified or entry not in settled or settled[entry].errors:
            continue
        slices = [[rows] for rows in stand_ins(run.extractor.plan, entry, run.rows, groups)]
        if slices and (error := run_together(run.extractor, [entry], slices, beside=run.entries).error):
            rulings[entry] = _Ruling(errors=dict.fromkeys(entry.metrics, error))
    return rulings


def _summarize(extractor: BatchExtractor, entries: Sequence[Entry], rulings: Mapping[Entry, _Ruling]) -> Replay:
    results: Results = {}
    errors: dict[Metric, Exception] = {}
    not_finite: set[Metric] = set()
    for entry, ruling in rulings.items():
        results |= ruling.results
        errors |= ruling.errors
        spoiled = _outputs_not_finite(ruling.results)
        not_finite.update(metric for metric in entry.metrics if metric.output_key in spoiled and not metric.compiled)
    results |= _changes(extractor.plan, results)

    seeing_features = {entry.query_key for entry in entries if entry.sees_features}  # a group shares its inputs
    return Replay(
        crashes={
            metric: _describe(extractor, error, sees_features=metric.query_key in seeing_features)
            for metric, error in errors.items()
        },
        causes={metric: cause_of(error) for metric, error in errors.items()},
        results={result_key(key): as_number(value) for key, value in results.items()},
        not_finite=frozenset(not_finite),
        undecided=frozenset(metric for entry in entries if entry not in rulings for metric in entry.metrics),
    )


def _describe(extractor: BatchExtractor, error: Exception, *, sees_features: bool) -> str:
    return without_data(error, extractor.known_names) if sees_features else first_line(error)


def _outputs_not_finite(results: Results) -> set[OutputKey]:
    keys = [key for key, value in results.items() if not math.isfinite(as_number(value) or 0)]
    return {OutputKey(key.model_name, key.output_name) for key in keys}


def _changes(plan: Plan, results: Results) -> Results:
    """The results that a change threshold can read. The rules ask only whether one exists, and is a number."""
    baselines = [model.name for model in plan.models if model.role == "baseline"]
    return {
        key.make_diff_key(): value
        for baseline in baselines
        for key, value in results.items()
        if key.make_baseline_key(baseline) in results
    }


class _WitnessRunner:
    """Runs one entry at a time. It extracts the rows once, and entries share computations as they do in TFMA."""

    def __init__(self, extractor: BatchExtractor, witnesses: Rows) -> None:
        self._extractor = extractor
        self._witnesses = witnesses
        self._rows: dict[bool, list[Row]] = {}
        self._computed: dict[Hashable, Results] = {}

    def run(self, entry: Entry) -> Outcome:
        results: Results = {}
        rows = self.rows(every_feature=entry.sees_features)
        try:
            plain, derived, *_ = tfma_private.separate_computations(entry.computations)
            for computation in plain:
                results |= self._compute(computation, entry, rows)
            return Outcome(add_derived(results, derived))
        except Exception as error:  # a metric can raise anything
            return crash_of(error)

    def rows(self, *, every_feature: bool) -> list[Row]:
        """The witnesses that get as far as the metrics."""
        if every_feature not in self._rows:
            self._rows[every_feature] = extract_witnesses(self._extractor, self._witnesses, every_feature=every_feature)
        return self._rows[every_feature]

    def _compute(self, computation: MetricComputation, entry: Entry, rows: list[Row]) -> Results:
        metric = entry.metrics[0]
        # The computations of two Keras metrics can be equal, though their settings differ.
        key = (computation, metric.query_key, metric.path if metric.keras else ())
        if key not in self._computed:
            if metric.query_key:
                rows = group_queries(rows, metric.query_key, min_rows=max(metric.top_k, default=1))
            (self._computed[key],) = combine(self._extractor, [computation], [[rows]])
        return self._computed[key]
