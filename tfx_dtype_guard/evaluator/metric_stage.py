"""TFMA's evaluation stage without Beam: some of a config's metrics, on given rows."""

import copy
import pathlib
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from tensorflow_model_analysis.metrics import metric_specs
from tensorflow_model_analysis.metrics.metric_types import MetricComputation, MetricKey
from tensorflow_model_analysis.proto.config_pb2 import MetricsSpec

from tfx_dtype_guard import tfma_private
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.metric_rows import Row, writable_copy
from tfx_dtype_guard.evaluator.metrics_specs import single_metric_spec
from tfx_dtype_guard.evidence.plan import Metric
from tfx_dtype_guard.trouble import raise_if_no_verdict

_METRIC_LIBRARIES = frozenset({"tensorflow_model_analysis", "apache_beam"})

Results = dict[MetricKey, Any]
Bundles = Sequence[Sequence[Row]]  # the rows of one slice, by the worker that adds them


@dataclass(frozen=True, eq=False)
class Entry:
    """The least that TFMA can run alone: one metric of the config, or all compiled ones of a model."""

    metrics: Sequence[Metric]  # one for each model and output
    computations: Sequence[Any]  # plain and derived
    spec: MetricsSpec | None = None  # holds only that metric; None for compiled ones

    @property
    def query_key(self) -> str:
        return self.metrics[0].query_key

    @property
    def is_classified(self) -> bool:
        return all(metric.requirements is not None for metric in self.metrics)

    @property
    def plain_computations(self) -> list[MetricComputation]:
        return [computation for computation in self.computations if isinstance(computation, MetricComputation)]

    @property
    def sees_features(self) -> bool:
        return bool(self.query_key) or any(computation.preprocessors for computation in self.plain_computations)


@dataclass(frozen=True)
class Outcome:
    """What running some metrics gave."""

    results: Results = field(default_factory=dict)
    error: Exception | None = None


def list_entries(extractor: BatchExtractor) -> list[Entry]:
    by_path = defaultdict(list)
    for metric in extractor.plan.metrics:
        by_path[metric.path].append(metric)
    configured = [
        _entry_of(extractor, single_metric_spec(extractor.config, path), metrics) for path, metrics in by_path.items()
    ]
    compiled = [Entry(of_model.metrics, of_model.computations) for of_model in extractor.compiled.values()]
    return [entry for entry in configured + compiled if entry.metrics]


def _entry_of(extractor: BatchExtractor, spec: MetricsSpec, metrics: Sequence[Metric]) -> Entry:
    return Entry(metrics, metric_specs.to_computations([spec], extractor.config), spec)


def blame(
    extractor: BatchExtractor, entry: Entry, error: Exception, run: Callable[[Entry], Outcome]
) -> dict[Metric, Exception]:
    """Runs an entry that crashed on each of its models and outputs alone."""
    on_all = dict.fromkeys(entry.metrics, error)
    if entry.spec is None or len(entry.metrics) == 1:
        return on_all
    errors = {}
    for metric in entry.metrics:
        spec = copy.deepcopy(entry.spec)
        spec.ClearField("output_weights")
        spec.model_names[:] = [metric.model]
        spec.output_names[:] = [metric.output] if metric.output else []
        try:
            narrowed = _entry_of(extractor, spec, [metric])
        except Exception:  # a metric that compares models can't be built for one
            return on_all
        if own_error := run(narrowed).error:
            errors[metric] = own_error
    return errors or on_all


def run_together(
    extractor: BatchExtractor,
    entries: Sequence[Entry],
    slices: Iterable[Bundles],
    *,
    beside: Sequence[Entry],
    repeats: int = 1,
) -> Outcome:
    """Runs the entries on each slice. They get every input that one of those `beside` them asks for, as in TFMA.

    `repeats` is how many times each slice's rows count.
    """
    results: Results = {}
    try:
        for of_slice in run_apart(extractor, entries, slices, beside=beside, repeats=repeats):
            results |= of_slice
    except Exception as error:  # a metric can raise anything
        return crash_of(error)
    return Outcome(results)


def run_apart(
    extractor: BatchExtractor,
    entries: Sequence[Entry],
    slices: Iterable[Bundles],
    *,
    beside: Sequence[Entry],
    repeats: int = 1,
) -> list[Results]:
    """Like `run_together`, but it gives each slice's own results, and raises what a metric raises."""
    specs = [entry.spec for entry in entries if entry.spec is not None]
    compiled = [computation for entry in entries if entry.spec is None for computation in entry.computations]
    plain, derived, *_ = tfma_private.separate_computations(metric_specs.to_computations(specs, extractor.config))
    companions = [computation for entry in beside for computation in entry.plain_computations]
    plain_results = combine(extractor, compiled + plain, slices, companions, repeats)
    return [add_derived(of_slice, derived) for of_slice in plain_results]


def crash_of(error: Exception) -> Outcome:
    """Raises it again unless it is a metric's. Metrics run within TFMA and Beam, but for derived ones."""
    raise_if_no_verdict(error, sees_features=True)
    running = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    in_library = any(_METRIC_LIBRARIES.intersection(pathlib.Path(code.co_filename).parts) for code in running)
    if not in_library and add_derived.__code__ not in running:
        raise error
    return Outcome(error=error)


def combine(
    extractor: BatchExtractor,
    computations: Sequence[MetricComputation],
    slices: Iterable[Bundles],
    companions: Sequence[MetricComputation] = (),
    repeats: int = 1,
) -> list[Results]:
    """The results of plain computations, for each slice."""

    def keras_model(name: str) -> Any:
        return extractor.models[name].fresh_keras_model()

    adder = tfma_private.Adder(computations, companions, keras_model)
    adder.setup()
    scored = {key.output_name for computation in computations for key in computation.keys}
    unread = {key.output for key in extractor.output_keys if key.output} - scored

    def add_bundle(rows: Sequence[Row]) -> bytes:
        return adder.add_rows(writable_copy(extractor, row, unread) for row in rows)

    def add(bundles: Bundles) -> list[bytes]:
        """A bundle that is there several times is added once."""
        distinct = {id(bundle): bundle for bundle in bundles}
        added = {key: add_bundle(rows) for key, rows in distinct.items()}
        return [added[id(bundle)] for bundle in bundles]

    accumulators = [add(bundles) for bundles in slices]
    merger = tfma_private.Merger(computations, keras_model)
    merger.setup()
    return [merger.merge(of_slice, repeats) for of_slice in accumulators]


def add_derived(plain_results: Results, derived: Iterable[Any]) -> Results:
    """The results that TFMA puts out."""
    results = dict(plain_results)
    for computation in derived:
        results.update(computation.result(results))
    return {key: value for key, value in results.items() if not _is_intermediate(key)}


def _is_intermediate(key: MetricKey) -> bool:
    return key.name.startswith("_") and not key.name.startswith("__")


def as_number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError):
        return None
