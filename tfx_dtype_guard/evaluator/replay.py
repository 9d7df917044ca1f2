"""Runs TFMA's own metric code on a few witness rows, to learn what crashes and which results exist."""

import copy
import math
import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from tensorflow_model_analysis import constants
from tensorflow_model_analysis.metrics import metric_specs, metric_util
from tensorflow_model_analysis.utils import util

from tfx_dtype_guard import tfma_private
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.metrics_specs import result_key, single_metric_spec
from tfx_dtype_guard.evidence.plan import Metric, Path
from tfx_dtype_guard.evidence.replay import Replay
from tfx_dtype_guard.examples.rows import RowError, Rows
from tfx_dtype_guard.redact import first_line, without_data

Row = dict[str, Any]


def replay(session: BatchExtractor, witnesses: Rows) -> Replay | None:
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        return _Replayer(session, witnesses).run()


class _Replayer:
    def __init__(self, session: BatchExtractor, witnesses: Rows) -> None:
        self._session, self._witnesses = session, witnesses
        self._done: dict[Any, dict[Any, Any]] = {}  # metrics share computations, as they do in TFMA
        self._rows: dict[bool, list[Row]] = {}

    def run(self) -> Replay | None:
        session = self._session
        if not session.predicts or not len(self._witnesses) or not self._extracts(False):
            return None
        crashes: dict[Metric, str] = {}
        results: dict[Any, Any] = {}
        not_finite = set()
        by_path: defaultdict[Path, list[Metric]] = defaultdict(list)
        for metric in session.plan.metrics:
            by_path[metric.path].append(metric)
        for path, metrics in by_path.items():
            spec = single_metric_spec(session.config, path)
            found, crash = self._metric(spec, metrics[0])
            results.update(found)
            if crash:
                crashes.update(self._blame(spec, metrics) or dict.fromkeys(metrics, crash))
            bad = {
                (key.model_name, key.output_name)
                for key, value in found.items()
                if not math.isfinite(_number(value) or 0)
            }
            not_finite |= {metric for metric in metrics if (metric.model, metric.output) in bad}
        for name, computations in session.compiled.items():
            try:
                for computation in computations:
                    rows = self._extracts(bool(computation.preprocessors))
                    results.update(tfma_private.combine(computation, rows, session.models[name].fresh_keras_model))
            except Exception as error:
                crashes.update(
                    {metric: first_line(error) for metric in session.compiled_metrics if metric.model == name}
                )
        for baseline in (model.name for model in session.plan.models if model.role == "baseline"):
            results |= {
                key.make_diff_key(): v for key, v in results.items() if key.make_baseline_key(baseline) in results
            }
        return Replay(
            crashes=crashes,
            results={result_key(key): _number(v) for key, v in results.items()},
            not_finite=frozenset(not_finite),
        )

    def _blame(self, spec: Any, metrics: Sequence[Metric]) -> dict[Metric, str]:
        """Which of the models and outputs a metric crashes on."""
        crashes = {}
        spec.ClearField("output_weights")
        for metric in metrics if len(metrics) > 1 else ():
            spec.model_names[:], spec.output_names[:] = [metric.model], filter(None, [metric.output])
            if crash := self._metric(spec, metric)[1]:
                crashes[metric] = crash
        return crashes

    def _metric(self, spec: Any, metric: Metric) -> tuple[dict[Any, Any], str]:
        results: dict[Any, Any] = {}
        sees_features = False
        try:
            plain, derived, *_ = tfma_private.separate_computations(
                metric_specs.to_computations([spec], self._session.config)
            )
            sees_features = any(computation.preprocessors for computation in plain) or bool(spec.query_key)
            for computation in plain:
                key = (computation, spec.query_key, metric.path if metric.keras else ())
                if key not in self._done:
                    rows = self._extracts(sees_features)
                    self._done[key] = tfma_private.combine(
                        computation, _queries(rows, metric) if spec.query_key else rows
                    )
                results.update(self._done[key])
            for computation in derived:
                results.update(computation.result(results))
        except Exception as error:  # a metric can raise anything
            records = self._witnesses.records
            return {}, without_data(
                error, b"".join(records.numpy())
            ) if sees_features and records is not None else first_line(error)
        return {key: value for key, value in results.items() if key.name[:1] != "_" or key.name[:2] == "__"}, ""

    def _extracts(self, every_feature: bool) -> list[Row]:
        """Each row from a batch of its own, as the Evaluator's first ones are: then no row is padded to another's
        shape.
        """
        if every_feature not in self._rows:
            rows = self._rows[every_feature] = []
            for row in self._witnesses.split(1 if self._session.custom else len(self._witnesses)):
                try:
                    extracts = self._session.extract(row, every_feature).extracts
                except RowError:
                    continue
                if row.records is not None:
                    extracts.setdefault(constants.INPUT_KEY, row.records.numpy())
                rows += [each | {constants.SLICE_KEY_TYPES_KEY: np.zeros(0)} for each in util.split_extracts(extracts)]
        # A metric may write to a model's predictions. Stored ones are read-only in the Evaluator too.
        return self._rows[every_feature] if self._session.stored else copy.deepcopy(self._rows[every_feature])


def _queries(rows: list[Row], metric: Metric) -> list[Row]:
    """Witnesses are parts of queries, so each part is repeated until it has a top k."""
    key, groups = metric.query_key, defaultdict(list)
    for row in rows:
        groups[metric_util.to_scalar(util.get_by_keys(row, [constants.FEATURES_KEY, key], optional=True), key)].append(
            row
        )
    return [
        util.merge_extracts(group * math.ceil(max(metric.top_k, default=1) / len(group))) for group in groups.values()
    ]


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError):
        return None
