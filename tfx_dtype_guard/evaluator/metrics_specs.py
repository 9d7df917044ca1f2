"""Reads the metrics and thresholds of a config, by having TFMA build each one alone."""

import inspect
import json
import sys
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import tensorflow_model_analysis as tfma
import tf_keras
from google.protobuf.message import Message
from tensorflow_model_analysis.metrics import metric_specs, metric_types
from tensorflow_model_analysis.proto.config_pb2 import (
    CrossSlicingSpec,
    EvalConfig,
    GenericValueThreshold,
    MetricConfig,
    MetricDirection,
    MetricsSpec,
    SlicingSpec,
)

from tfx_dtype_guard.evaluator.config_fields import find_copies
from tfx_dtype_guard.evidence.plan import ConfigFault, ConfigFaultKind, Metric, Path, Slice, Threshold, within_spec
from tfx_dtype_guard.evidence.requirements import requirements_of
from tfx_dtype_guard.evidence.scales import UNKNOWN_SCALE, Direction, Scale, as_loss, scale_of
from tfx_dtype_guard.redact import first_line
from tfx_dtype_guard.trouble import UserCodeError, user_code

_THRESHOLD_MAPS = ("thresholds", "per_slice_thresholds", "cross_slice_thresholds")  # of a MetricsSpec, by metric name
_STOCK_LIBRARIES = ("tensorflow_model_analysis", "tf_keras", "keras")


class MetricsSpecs(NamedTuple):
    """What a config's `metrics_specs` hold."""

    metrics: tuple[Metric, ...]
    thresholds: tuple[Threshold, ...]
    faults: tuple[ConfigFault, ...]  # of the metrics that TFMA can't build


def read_metrics_specs(config: EvalConfig) -> MetricsSpecs:
    metrics: list[Metric] = []
    thresholds: list[Threshold] = []
    faults: list[ConfigFault] = []
    for i, spec in enumerate(config.metrics_specs):
        for j, entry in enumerate(spec.metrics):
            path = ("metrics_specs", i, "metrics", j)
            try:
                alone = single_metric_spec(config, path)
                with user_code():
                    instance = metric_specs.metric_instance(entry)
                    declared = _declared_results(config, alone)
                metrics += _metrics(config, alone, instance, path)
                thresholds += _thresholds(config, alone, path, declared if is_stock(type(instance)) else None)
            except UserCodeError as failed:
                faults.append(_fault(entry, path, failed.error))
        thresholds += _thresholds_by_name(config, spec, ("metrics_specs", i))
    return MetricsSpecs(tuple(metrics), tuple(thresholds), tuple(faults))


def read_slicing_spec(spec: SlicingSpec, path: Path) -> Slice:
    return Slice(
        keys=tuple(spec.feature_keys),
        values=tuple(sorted(spec.feature_values.items())),
        sql=bool(spec.slice_keys_sql),
        path=path,
    )


def single_metric_spec(config: EvalConfig, path: Path) -> MetricsSpec:
    """A copy of a MetricsSpec that holds only the metric at `path`."""
    _, spec_index, _, metric_index = path
    spec = config.metrics_specs[spec_index]
    alone = _emptied(spec)
    alone.metrics.append(spec.metrics[metric_index])
    return alone


def result_key(key: metric_types.MetricKey) -> str:
    """TFMA's key for a result, in a form that the rules can compare without TFMA."""
    return repr((type(key).__name__, *key))


def is_stock(class_or_function: object) -> bool:
    """Whether it is TFMA's or Keras's. A user's class of the same name may need other inputs."""
    module = getattr(class_or_function, "__module__", "keras")  # a compiled loss can be a mere name, such as "mse"
    return module.partition(".")[0] in _STOCK_LIBRARIES


def find_scale(class_name: str, class_or_function: object, *, is_loss: bool) -> Scale:
    scale = scale_of(class_name) if is_stock(class_or_function) else UNKNOWN_SCALE
    return as_loss(scale) if is_loss else scale


def own_setting(settings: Mapping[str, Any], name: str) -> tuple[int, ...]:
    """A metric's own `class_id` or `top_k`, in the form that `binarize` gives them."""
    return () if settings.get(name) is None else (settings[name],)


def known_metrics() -> tuple[str, ...]:
    """The class names that need no `module`."""
    keras = [name for name, value in vars(tf_keras.metrics).items() if inspect.isclass(value)]
    return tuple(sorted({*metric_types.registered_metrics(), *keras}))


def _emptied(spec: MetricsSpec) -> MetricsSpec:
    """A copy with the same settings, but no metric and no threshold."""
    copy = MetricsSpec()
    copy.CopyFrom(spec)
    for field in ("metrics", *_THRESHOLD_MAPS):
        copy.ClearField(field)
    return copy


def _declared_results(config: EvalConfig, spec: MetricsSpec) -> set[str]:
    computations = metric_specs.to_computations([spec], config)
    return {result_key(key) for computation in computations for key in computation.keys}


def _fault(entry: MetricConfig, path: Path, error: Exception) -> ConfigFault:
    if isinstance(error, ImportError):
        exists = False
    elif entry.module:
        exists = entry.module not in sys.modules or hasattr(sys.modules[entry.module], entry.class_name)
    else:
        exists = entry.class_name in known_metrics()
    kind = ConfigFaultKind.BAD_METRIC if exists else ConfigFaultKind.UNKNOWN_METRIC
    return ConfigFault(kind, first_line(error), path=path, class_name=entry.class_name, module=entry.module)


def _metrics(config: EvalConfig, spec: MetricsSpec, instance: Any, path: Path) -> Iterator[Metric]:
    """A Metric for each model and output that the only metric of `spec` is computed for."""
    (entry,) = spec.metrics
    settings = json.loads(entry.config if entry.config.startswith("{") else "{" + entry.config + "}")
    binarize, aggregate = spec.binarize, spec.aggregate
    averaged_ids = [i for i, weight in aggregate.class_weights.items() if weight and aggregate.macro_average]
    with user_code():
        keys = [key for key, _, _ in metric_specs.keys_and_metrics_from_specs(config, [spec])]
    for model, output in dict.fromkeys((key.model_name, key.output_name) for key in keys):
        yield Metric(
            model=model,
            output=output,
            class_name=entry.class_name,
            name=instance.name,
            requirements=requirements_of(entry.class_name, settings) if is_stock(type(instance)) else None,
            scale=find_scale(entry.class_name, type(instance), is_loss=isinstance(instance, tf_keras.losses.Loss)),
            path=path,
            settings=settings,
            keras=not isinstance(instance, metric_types.Metric),
            class_ids=(*binarize.class_ids.values, *own_setting(settings, "class_id")),
            ranks=tuple(binarize.k_list.values),
            top_k=(*binarize.top_k_list.values, *aggregate.top_k_list.values, *own_setting(settings, "top_k")),
            aggregated=spec.HasField("aggregate"),
            averaged_ids=tuple(sorted(averaged_ids)),
            weighted=any(key.example_weighted for key in keys),
            query_key=spec.query_key,
        )


def _thresholds_by_name(config: EvalConfig, spec: MetricsSpec, spec_path: Path) -> Iterator[Threshold]:
    for field in _THRESHOLD_MAPS:
        for name, threshold in sorted(getattr(spec, field).items()):
            alone = _emptied(spec)
            getattr(alone, field)[name].CopyFrom(threshold)
            yield from _thresholds(config, alone, (*spec_path, field, name), None)


def _thresholds(config: EvalConfig, spec: MetricsSpec, path: Path, declared: set[str] | None) -> Iterator[Threshold]:
    """`declared` holds the results that the spec's metric gives, where that is certain."""
    baselines = {model.name for model in config.model_specs if model.is_baseline}
    with user_code():
        thresholds = tfma.metrics.metric_thresholds_from_metrics_specs([spec], config)
    for key, entries in thresholds.items():
        if key.model_name in baselines:
            continue
        for where, limit in entries:
            fields = {field.name: value for field, value in limit.ListFields()}
            direction = fields.pop("direction", None)
            cross_slice = isinstance(where, CrossSlicingSpec)
            yield Threshold(
                key=result_key(key),
                name=key.name,
                model=key.model_name,
                output=key.output_name,
                path=path,
                places=_find_places(limit, spec, path, cross_slice),
                variant=" ".join(str(part) for part in (key.sub_key, key.aggregation_type) if part),
                class_id=key.sub_key.class_id if key.sub_key else None,
                weighted=key.example_weighted is not False,  # by name it is None, and a compiled metric is weighted
                slices=tuple(read_slicing_spec(slicing, path) for slicing in _slicing_specs(where)),
                cross_slice=cross_slice,
                change=key.is_diff,
                bounds={name: bound.value for name, bound in fields.items()},
                direction=Direction[MetricDirection.Name(direction)] if direction else None,
                producible=None if declared is None or key.is_diff else result_key(key) in declared,
            )


def _find_places(limit: Message, spec: MetricsSpec, path: Path, cross_slice: bool) -> tuple[Path, ...]:
    """TFMA keeps one of equal thresholds, and doesn't say where it stood. `spec` holds only what is at `path`."""
    field = "value_threshold" if isinstance(limit, GenericValueThreshold) else "change_threshold"
    copies = [copy for copy in find_copies(limit, spec) if copy[-1] == field]
    depth = len(within_spec(path))
    return tuple((*path, *copy[depth:]) for copy in copies if ("cross_slice_thresholds" in copy) == cross_slice)


def _slicing_specs(where: SlicingSpec | CrossSlicingSpec | None) -> list[SlicingSpec]:
    if isinstance(where, CrossSlicingSpec):
        return [where.baseline_spec, *where.slicing_specs]
    return [] if where is None else [where]
