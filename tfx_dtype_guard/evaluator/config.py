"""Turns an EvalConfig into a Plan. TFMA's own code resolves the defaults."""

import importlib.util
import sys
import types
from collections.abc import Iterator

import tensorflow_model_analysis as tfma
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig, ModelSpec

from tfx_dtype_guard.evaluator.config_fields import find_letters
from tfx_dtype_guard.evaluator.metrics_specs import known_metrics, read_metrics_specs, read_slicing_spec
from tfx_dtype_guard.evidence.plan import ConfigFault, ConfigFaultKind, InputFault, ModelPlan, Plan, Slice
from tfx_dtype_guard.redact import first_line
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.words import names

_CANDIDATE_AND_BASELINE = 2  # model specs
_SQL_ENGINE = "tfx_bsl.arrow.sql_util"


def given_config(request: CheckRequest) -> EvalConfig:
    """The config as the user wrote it."""
    return EvalConfig.FromString(request.config)


def resolved_config(request: CheckRequest) -> EvalConfig:
    """The config as TFMA's extractors and metrics get it. The request's plan must be usable."""
    return _resolve(given_config(request), has_model=bool(request.model), has_baseline=bool(request.baseline_model))


def plan_for(request: CheckRequest) -> Plan:
    if request.input_faults:
        return Plan(input_faults=request.input_faults)
    return make_plan(
        given_config(request),
        has_model=bool(request.model),
        has_baseline=bool(request.baseline_model),
        has_module=bool(request.module_file or request.module_path),
        expects_blessing=request.expects_blessing,
    )


def make_plan(
    given: EvalConfig, *, has_model: bool, has_baseline: bool, has_module: bool, expects_blessing: bool
) -> Plan:
    """What TFMA would raise for the config is among the plan's `faults`."""
    try:
        config = _resolve(given, has_model=has_model, has_baseline=has_baseline)
    except (ValueError, RuntimeError) as error:
        return Plan(faults=(ConfigFault(ConfigFaultKind.REJECTED, first_line(error)),))

    metrics, written, faults = read_metrics_specs(_with_all_thresholds(config, given))
    thresholds = tuple(threshold for threshold in written if has_baseline or not threshold.change)
    computed = tuple(dict.fromkeys(_computed_slices(config))) or (Slice(),)
    named = dict.fromkeys(spec for threshold in thresholds for spec in threshold.slices)
    return Plan(
        models=tuple(_model_plan(spec, _given_index(given, spec, i)) for i, spec in enumerate(config.model_specs)),
        metrics=metrics,
        thresholds=thresholds,
        computed_slices=computed,
        threshold_only_slices=tuple(spec for spec in named if spec not in computed),
        min_slice_size=config.options.min_slice_size.value,
        includes_compiled_metrics=_includes_compiled_metrics(config),
        dormant_thresholds=tuple(threshold for threshold in written if threshold.change and not has_baseline),
        letters=find_letters(given),
        faults=faults,
        ignored_arguments=_ignored_baseline(config, has_model) if has_baseline else (),
        has_model=has_model,
        expects_blessing=expects_blessing,
        has_module=has_module,
        known_metrics=known_metrics(),
        sql_works=_sql_works(),
    )


def _resolve(given: EvalConfig, *, has_model: bool, has_baseline: bool) -> EvalConfig:
    """Makes the rewrites of the Evaluator and then of TFMA, and raises where they would."""
    config = tfma.utils.update_eval_config_with_defaults(given, has_baseline=has_baseline, rubber_stamp=True)
    tfma.utils.verify_eval_config(config)

    models = [spec.name for spec in config.model_specs]
    if len(models) > _CANDIDATE_AND_BASELINE or len(set(models)) < len(models):
        raise ValueError("it takes one model spec, or two with different names")
    if not has_model and not all(spec.prediction_key for spec in config.model_specs):
        raise ValueError("with no model, `prediction_key` must name the feature that holds the predictions")
    _join_model_names(config)
    if unknown := {name for spec in config.metrics_specs for name in spec.model_names} - set(models):
        raise ValueError(f"`model_names` has {names(sorted(unknown))}, but the model specs are {names(models)}")
    compares_models = has_model and len(models) == _CANDIDATE_AND_BASELINE
    if tfma.utils.has_change_threshold(config) and not compares_models:
        raise ValueError("a change threshold needs a model spec with `is_baseline`, or a single spec with no name")
    for spec in config.slicing_specs:
        tfma.slicer.SingleSliceSpec(spec=spec)  # it verifies the spec
    return config


def _join_model_names(config: EvalConfig) -> None:
    """Reads a name that was split into letters as it was meant, so that its rule can report it and try the fix."""
    models = {spec.name for spec in config.model_specs}
    for spec in config.metrics_specs:
        word = "".join(spec.model_names)
        if word in models and list(word) == list(spec.model_names) and not models >= set(word):
            spec.model_names[:] = [word]


def _with_all_thresholds(config: EvalConfig, given: EvalConfig) -> EvalConfig:
    """The resolved config, with the change thresholds that TFMA takes out where there is no baseline."""
    whole = EvalConfig()
    whole.CopyFrom(config)
    for spec, resolved, written in zip(whole.metrics_specs, config.metrics_specs, given.metrics_specs, strict=True):
        spec.CopyFrom(written)
        spec.model_names[:] = resolved.model_names
    return whole


def _ignored_baseline(config: EvalConfig, has_model: bool) -> tuple[InputFault, ...]:
    if not has_model:
        return (InputFault("baseline_model", "it has no `model` to compare", "give it the model too, or neither"),)
    if any(spec.is_baseline for spec in config.model_specs):
        return ()
    advice = "use one model spec with no `name`, or add one with `is_baseline`"
    return (InputFault("baseline_model", "no model spec is the baseline's", advice),)


def _given_index(given: EvalConfig, spec: ModelSpec, index: int) -> int:
    """Where a resolved ModelSpec stands in the user's config."""
    if len(given.model_specs) <= 1:
        return 0  # TFMA made the baseline's spec, as a copy
    if spec.name:
        return index
    # With no baseline model, TFMA dropped the baseline's spec, and the candidate's name.
    return next((i for i, given_spec in enumerate(given.model_specs) if not given_spec.is_baseline), 0)


def _model_plan(spec: ModelSpec, given_index: int) -> ModelPlan:
    return ModelPlan(
        name=spec.name,
        role="baseline" if spec.is_baseline else "candidate",
        path=("model_specs", given_index),
        signature=spec.signature_name,
        functions=tuple(spec.preprocessing_function_names),
        keys={
            "label": dict(spec.label_keys) or spec.label_key,
            "prediction": dict(spec.prediction_keys) or spec.prediction_key,
            "example_weight": dict(spec.example_weight_keys) or spec.example_weight_key,
        },
        model_type=spec.model_type,
        pads=spec.HasField("padding_options"),
    )


def _computed_slices(config: EvalConfig) -> Iterator[Slice]:
    for i, spec in enumerate(config.slicing_specs):
        yield read_slicing_spec(spec, ("slicing_specs", i))
    for i, crossed in enumerate(config.cross_slicing_specs):
        yield read_slicing_spec(crossed.baseline_spec, ("cross_slicing_specs", i, "baseline_spec"))
        for j, spec in enumerate(crossed.slicing_specs):
            yield read_slicing_spec(spec, ("cross_slicing_specs", i, "slicing_specs", j))


def _includes_compiled_metrics(config: EvalConfig) -> bool:
    """They are on by default, but TFMA adds them only to metrics that have no `query_key`."""
    options = config.options
    if options.HasField("include_default_metrics") and not options.include_default_metrics.value:
        return False
    return not config.metrics_specs or not all(spec.query_key for spec in config.metrics_specs)


def _sql_works() -> bool:
    """TFX 1.21 puts a mock in place of the module that evaluates SQL slices."""
    if _SQL_ENGINE in sys.modules:
        return isinstance(sys.modules[_SQL_ENGINE], types.ModuleType)
    return importlib.util.find_spec(_SQL_ENGINE) is not None
