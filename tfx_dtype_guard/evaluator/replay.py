"""Runs TFMA's own metric code on a few witness rows, to learn what crashes and which results exist."""

import copy
import math
import warnings
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from tensorflow_model_analysis import constants
from tensorflow_model_analysis.metrics import metric_specs, metric_util
from tensorflow_model_analysis.metrics.metric_types import MetricComputation, MetricKey
from tensorflow_model_analysis.proto.config_pb2 import MetricsSpec
from tensorflow_model_analysis.utils import util

from tfx_dtype_guard import tfma_private
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.metrics_specs import result_key, single_metric_spec
from tfx_dtype_guard.evidence.plan import Metric, OutputKey, Path, Plan
from tfx_dtype_guard.evidence.replay import Replay
from tfx_dtype_guard.examples.rows import RowError, Rows
from tfx_dtype_guard.redact import first_line, without_data

RowExtracts = dict[str, Any]  # of one row, as the metrics get them
Results = dict[MetricKey, Any]


@dataclass(frozen=True)
class _Outcome:
    """What running a metric gave."""

    results: Results = field(default_factory=dict)
    crash: str = ""


def replay(
    extractor: BatchExtractor, witnesses: Rows, sample: Rows, *, batch_rows: int, total_rows: int | None
) -> Replay | None:
    """None where no row gets as far as the metrics."""
    if not extractor.feeds_metrics or not len(witnesses):
        return None
    with warnings.catch_warnings(), np.errstate(all="ignore"):  # witnesses are the rows that divide by zero
        warnings.simplefilter("ignore")
        runner = _MetricRunner(extractor, witnesses)
        return _replay_all(extractor, runner) if runner.rows(every_feature=False) else None


def _replay_all(extractor: BatchExtractor, runner: "_MetricRunner") -> Replay:
    results: Results = {}
    crashes: dict[Metric, str] = {}
    not_finite: set[Metric] = set()
    for path, metrics in _by_path(extractor.plan.metrics).items():
        spec = single_metric_spec(extractor.config, path)
        outcome = runner.run(spec, metrics[0])
        results.update(outcome.results)
        if outcome.crash:
            crashes.update(_blame(runner, spec, metrics) or dict.fromkeys(metrics, outcome.crash))
        spoiled = _outputs_not_finite(outcome.results)
        not_finite.update(metric for metric in metrics if metric.output_key in spoiled)

    for model, compiled in extractor.compiled.items():
        outcome = runner.run_compiled(model)
        results.update(outcome.results)
        if outcome.crash:
            crashes.update(dict.fromkeys(compiled.metrics, outcome.crash))

    results.update(_changes(extractor.plan, results))
    numbers = {result_key(key): _as_number(value) for key, value in results.items()}
    return Replay(crashes=crashes, results=numbers, not_finite=frozenset(not_finite))


def _by_path(metrics: Sequence[Metric]) -> dict[Path, list[Metric]]:
    """One entry of the config makes a Metric for each model and output."""
    by_path = defaultdict(list)
    for metric in metrics:
        by_path[metric.path].append(metric)
    return by_path


def _blame(runner: "_MetricRunner", spec: MetricsSpec, metrics: Sequence[Metric]) -> dict[Metric, str]:
    """Runs an entry that crashed on each of its models and outputs alone."""
    if len(metrics) == 1:
        return {}
    crashes = {}
    for metric in metrics:
        narrowed = copy.deepcopy(spec)
        narrowed.ClearField("output_weights")
        narrowed.model_names[:] = [metric.model]
        narrowed.output_names[:] = [metric.output] if metric.output else []
        if crash := runner.run(narrowed, metric).crash:
            crashes[metric] = crash
    return crashes


def _outputs_not_finite(results: Results) -> set[OutputKey]:
    keys = [key for key, value in results.items() if not math.isfinite(_as_number(value) or 0)]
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


def _as_number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError):
        return None


class _MetricRunner:
    """Runs metrics on the witnesses. It extracts the rows once, and metrics share computations as they do in TFMA."""

    def __init__(self, extractor: BatchExtractor, witnesses: Rows) -> None:
        self._extractor = extractor
        self._witnesses = witnesses
        self._rows: dict[bool, list[RowExtracts]] = {}
        self._computed: dict[Hashable, Results] = {}

    def run(self, spec: MetricsSpec, metric: Metric) -> _Outcome:
        """`spec` holds only that metric."""
        results: Results = {}
        sees_features = False
        try:
            computations = metric_specs.to_computations([spec], self._extractor.config)
            plain, derived, *_ = tfma_private.separate_computations(computations)
            sees_features = bool(spec.query_key) or any(computation.preprocessors for computation in plain)
            for computation in plain:
                results.update(self._compute(computation, metric, sees_features))
            for computation in derived:
                results.update(computation.result(results))
        except Exception as error:  # a metric can raise anything
            return _Outcome(crash=self._describe(error, sees_features))
        return _Outcome({key: value for key, value in results.items() if not _is_intermediate(key)})

    def run_compiled(self, model: str) -> _Outcome:
        results: Results = {}
        try:
            for computation in self._extractor.compiled[model].computations:
                rows = self.rows(every_feature=bool(computation.preprocessors))
                results.update(tfma_private.combine(computation, rows, self._extractor.models[model].fresh_keras_model))
        except Exception as error:  # a metric can raise anything
            return _Outcome(results, first_line(error))
        return _Outcome(results)

    def rows(self, *, every_feature: bool) -> list[RowExtracts]:
        """The witnesses that get as far as the metrics."""
        if every_feature not in self._rows:
            self._rows[every_feature] = _extract_rows(self._extractor, self._witnesses, every_feature)
        if self._extractor.predictor.gives_read_only:
            return self._rows[every_feature]  # a copy would be writable, and hide a crash
        return copy.deepcopy(self._rows[every_feature])  # a metric may write to its inputs

    def _compute(self, computation: MetricComputation, metric: Metric, sees_features: bool) -> Results:
        # The computations of two Keras metrics can be equal, though their settings differ.
        key = (computation, metric.query_key, metric.path if metric.keras else ())
        if key not in self._computed:
            rows = self.rows(every_feature=sees_features)
            self._computed[key] = tfma_private.combine(
                computation, _queries(rows, metric) if metric.query_key else rows
            )
        return self._computed[key]

    def _describe(self, error: Exception, sees_features: bool) -> str:
        if sees_features:
            return without_data(error, self._extractor.known_names)
        return first_line(error)


def _is_intermediate(key: MetricKey) -> bool:
    """TFMA drops these from its output."""
    return key.name.startswith("_") and not key.name.startswith("__")


def _extract_rows(extractor: BatchExtractor, witnesses: Rows, every_feature: bool) -> list[RowExtracts]:
    """Each row is a batch, as the Evaluator's first ones are, so that none is padded to another's shape."""
    batches = [witnesses] if extractor.predictor.replaces_all_steps else witnesses.split(len(witnesses))
    rows = []
    for batch in batches:
        try:
            extracts = dict(extractor.extract(batch, every_feature=every_feature).extracts)
        except RowError:
            continue  # the scan has reported it
        if batch.records is not None:
            extracts.setdefault(constants.INPUT_KEY, batch.records.numpy())
        rows += [row | {constants.SLICE_KEY_TYPES_KEY: np.zeros(0)} for row in util.split_extracts(extracts)]
    return rows


def _queries(rows: list[RowExtracts], metric: Metric) -> list[RowExtracts]:
    """Groups the rows by query. Witnesses are only parts of queries, so each part is repeated until it has a top k."""
    queries = defaultdict(list)
    for row in rows:
        value = util.get_by_keys(row, [constants.FEATURES_KEY, metric.query_key], optional=True)
        queries[metric_util.to_scalar(value, metric.query_key)].append(row)
    top_k = max(metric.top_k, default=1)
    return [util.merge_extracts(query * math.ceil(top_k / len(query))) for query in queries.values()]
