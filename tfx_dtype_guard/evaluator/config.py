"""EvalConfig -> what each model, output and metric needs. TFMA's own code resolves the defaults."""

import importlib.util
import inspect
import json
import sys
import types
from collections.abc import Iterator
from typing import Any

import tensorflow_model_analysis as tfma
import tf_keras
from tensorflow_model_analysis.metrics import metric_specs, metric_types
from tensorflow_model_analysis.proto import config_pb2

from tfx_dtype_guard.evidence.plan import (
    ConfigFault,
    ConfigFaultKind,
    KeyKind,
    Metric,
    ModelPlan,
    Path,
    Plan,
    Slice,
    Threshold,
)
from tfx_dtype_guard.evidence.requirements import requirements_of
from tfx_dtype_guard.redact import first_line
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.words import names

_MAPS = ("thresholds", "per_slice_thresholds", "cross_slice_thresholds")
_KINDS: tuple[KeyKind, ...] = ("label", "prediction", "example_weight")
_LIBRARIES = ("tensorflow_model_analysis", "tf_keras", "keras")


def resolve(config: Any, has_model: bool, has_baseline: bool) -> Any:
    """The config after the rewrites of the Evaluator and then of TFMA. Raises where they do."""
    config = tfma.utils.update_eval_config_with_defaults(config, has_baseline=has_baseline, rubber_stamp=True)
    tfma.utils.verify_eval_config(config)
    specs = [spec.name for spec in config.model_specs]
    if len(specs) > 2 or len(set(specs)) < len(specs):
        raise ValueError("it takes one model spec, or two with different names")
    if not has_model and not all(spec.prediction_key for spec in config.model_specs):
        raise ValueError("with no model, `prediction_key` must name the feature that holds the predictions")
    if unknown := {name for spec in config.metrics_specs for name in spec.model_names} - set(specs):
        raise ValueError(f"`model_names` has {names(sorted(unknown))}, but the model specs are {names(specs)}")
    if tfma.utils.has_change_threshold(config) and not (has_model and len(specs) == 2):
        raise ValueError("a change threshold needs a model spec with `is_baseline`, or a single spec with no name")
    return config


def given_config(request: CheckRequest) -> config_pb2.EvalConfig:
    return config_pb2.EvalConfig.FromString(request.config)


def plan_for(request: CheckRequest) -> Plan:
    return make_plan(
        given_config(request),
        has_model=bool(request.model),
        has_baseline=bool(request.baseline_model),
        has_module=bool(request.module_file or request.module_path),
        expects_blessing=request.expects_blessing,
    )


def make_plan(given: Any, *, has_model: bool, has_baseline: bool, has_module: bool, expects_blessing: bool) -> Plan:
    try:
        config = resolve(given, has_model, has_baseline)
        for spec in config.slicing_specs:
            tfma.slicer.SingleSliceSpec(spec=spec)
    except (ValueError, RuntimeError) as error:
        return Plan(faults=(ConfigFault(ConfigFaultKind.REJECTED, first_line(error)),))

    metrics: list[Metric] = []
    thresholds: list[Threshold] = []
    faults: list[ConfigFault] = []
    for i, spec in enumerate(config.metrics_specs):
        for j, entry in enumerate(spec.metrics):
            path = ("metrics_specs", i, "metrics", j)
            try:
                instance = metric_specs.metric_instance(entry)
                alone = single_metric(config, path)
                declared = {result_key(key) for c in metric_specs.to_computations([alone], config) for key in c.keys}
                metrics += _metrics(config, alone, instance, path)
                thresholds += _thresholds(config, alone, path, declared if _is_stock(instance) else None)
            except Exception as error:  # a metric class can raise anything
                known = entry.class_name in _known_metrics() or entry.module
                unknown = not known or isinstance(error, ImportError) or _lacks_class(entry)
                faults.append(
                    ConfigFault(
                        ConfigFaultKind.UNKNOWN_METRIC if unknown else ConfigFaultKind.BAD_METRIC,
                        first_line(error),
                        path,
                        entry.class_name,
                        entry.module,
                    )
                )
        for field in _MAPS:
            for name in sorted(getattr(spec, field)):
                alone = _bare(spec)
                getattr(alone, field)[name].CopyFrom(getattr(spec, field)[name])
                thresholds += _thresholds(config, alone, ("metrics_specs", i, field, name), None)

    computed = list(dict.fromkeys(_computed_slices(config))) or [Slice()]
    named = [each for threshold in thresholds for each in threshold.slices if each not in computed]
    options = config.options
    return Plan(
        models=tuple(_model(spec, given, index) for index, spec in enumerate(config.model_specs)),
        metrics=tuple(metrics),
        thresholds=tuple(thresholds),
        computed_slices=tuple(computed),
        threshold_only_slices=tuple(dict.fromkeys(named)),
        min_slice_size=options.min_slice_size.value,
        includes_compiled_metrics=(
            options.include_default_metrics.value or not options.HasField("include_default_metrics")
        )
        and not (config.metrics_specs and all(spec.query_key for spec in config.metrics_specs)),
        sql_works=_sql_works(),
        faults=tuple(faults),
        known_metrics=_known_metrics(),
        lost_change_thresholds=tfma.utils.has_change_threshold(given) and not has_baseline,
        expects_blessing=expects_blessing,
        has_module=has_module,
    )


def single_metric(config: Any, path: Path) -> Any:
    """The MetricsSpec at `path`, cut down to the metric there."""
    spec = config.metrics_specs[path[1]]
    alone = _bare(spec)
    alone.metrics.append(spec.metrics[path[3]])
    return alone


def result_key(key: Any) -> str:
    return repr((type(key).__name__, *key))


def _is_stock(instance: Any) -> bool:
    return type(instance).__module__.partition(".")[0] in _LIBRARIES


def _lacks_class(entry: Any) -> bool:
    return entry.module in sys.modules and not hasattr(sys.modules[entry.module], entry.class_name)


def _known_metrics() -> tuple[str, ...]:
    keras = [name for name, value in vars(tf_keras.metrics).items() if inspect.isclass(value)]
    return tuple(sorted({*metric_types.registered_metrics(), *keras}))


def _sql_works() -> bool:
    """TFX 1.21 stands a mock in for the module that evaluates SQL slices."""
    name = "tfx_bsl.arrow.sql_util"
    if name in sys.modules:
        return isinstance(sys.modules[name], types.ModuleType)
    return importlib.util.find_spec(name) is not None


def _bare(spec: Any) -> Any:
    bare = config_pb2.MetricsSpec()
    bare.CopyFrom(spec)
    for field in ("metrics", *_MAPS):
        bare.ClearField(field)
    return bare


def _model(spec: Any, given: Any, index: int) -> ModelPlan:
    if len(given.model_specs) <= 1:
        index = 0  # the baseline's spec is a copy
    elif not spec.name:
        index = next((i for i, each in enumerate(given.model_specs) if not each.is_baseline), 0)
    return ModelPlan(
        name=spec.name,
        role="baseline" if spec.is_baseline else "candidate",
        path=("model_specs", index),
        signature=spec.signature_name,
        functions=tuple(spec.preprocessing_function_names),
        keys={kind: dict(getattr(spec, f"{kind}_keys")) or getattr(spec, f"{kind}_key") for kind in _KINDS},
        model_type=spec.model_type,
        pads=spec.HasField("padding_options"),
    )


def _metrics(config: Any, spec: Any, instance: Any, path: Path) -> Iterator[Metric]:
    entry = spec.metrics[0]
    settings = json.loads(entry.config if entry.config.startswith("{") else "{" + entry.config + "}")
    own = {name: (settings[name],) if settings.get(name) is not None else () for name in ("class_id", "top_k")}
    keys = [key for key, _, _ in metric_specs.keys_and_metrics_from_specs(config, [spec])]
    for model, output in dict.fromkeys((key.model_name, key.output_name) for key in keys):
        yield Metric(
            model=model,
            output=output,
            class_name=entry.class_name,
            name=instance.name,
            requirements=requirements_of(entry.class_name, settings) if _is_stock(instance) else None,
            path=path,
            settings=settings,
            keras=not isinstance(instance, metric_types.Metric),
            class_ids=(*spec.binarize.class_ids.values, *own["class_id"]),
            ranks=tuple(spec.binarize.k_list.values),
            top_k=(*spec.binarize.top_k_list.values, *spec.aggregate.top_k_list.values, *own["top_k"]),
            aggregated=spec.HasField("aggregate"),
            weighted=any(key.example_weighted for key in keys),
            query_key=spec.query_key,
            averaged_ids=tuple(
                sorted(i for i, w in spec.aggregate.class_weights.items() if w and spec.aggregate.macro_average)
            ),
        )


def _thresholds(config: Any, spec: Any, path: Path, declared: set[str] | None) -> Iterator[Threshold]:
    baselines = {model.name for model in config.model_specs if model.is_baseline}
    for key, entries in tfma.metrics.metric_thresholds_from_metrics_specs([spec], config).items():
        if key.model_name in baselines:
            continue
        for where, limit in entries:
            fields = {field.name: value for field, value in limit.ListFields()}
            crossed = isinstance(where, config_pb2.CrossSlicingSpec)
            specs = [where.baseline_spec, *where.slicing_specs] if crossed else [] if where is None else [where]
            yield Threshold(
                key=result_key(key),
                name=key.name,
                model=key.model_name,
                output=key.output_name,
                path=path,
                slices=tuple(_slice(each, path) for each in specs),
                change=key.is_diff,
                directed=bool(fields.pop("direction", None)),
                bounds={name: bound.value for name, bound in fields.items()},
                producible=None if declared is None or key.is_diff else result_key(key) in declared,
            )


def _slice(spec: Any, path: Path) -> Slice:
    return Slice(tuple(spec.feature_keys), tuple(sorted(spec.feature_values.items())), bool(spec.slice_keys_sql), path)


def _computed_slices(config: Any) -> Iterator[Slice]:
    for i, spec in enumerate(config.slicing_specs):
        yield _slice(spec, ("slicing_specs", i))
    for i, crossed in enumerate(config.cross_slicing_specs):
        yield _slice(crossed.baseline_spec, ("cross_slicing_specs", i, "baseline_spec"))
        for j, spec in enumerate(crossed.slicing_specs):
            yield _slice(spec, ("cross_slicing_specs", i, "slicing_specs", j))
