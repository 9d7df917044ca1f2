"""Judges an Evaluator's config while the pipeline is defined, for the faults that the config alone shows."""

from collections.abc import Mapping
from dataclasses import replace

from absl import logging
from tensorflow_model_analysis.proto import config_pb2
from tfx.components import Evaluator

from tfx_dtype_guard.engine.judge import judge
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.evaluator.config import make_plan
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.plan import ConfigFaultKind, InputFault, Plan
from tfx_dtype_guard.pipeline.eval_config import decode_config


def verify_config(evaluator: Evaluator, expects_blessing: bool, severities: object) -> None:
    """Raises UsageError with the findings that would block, and logs the others."""
    config_json = evaluator.exec_properties.get("eval_config")
    if not config_json:
        raise UsageError(f"{evaluator.id} has no eval_config, and the guard needs one to know the labels and metrics")

    # The guard checks a runtime parameter once it has a value.
    if not isinstance(severities, Mapping):
        return
    plan = _plan(evaluator, decode_config(config_json), expects_blessing) if isinstance(config_json, str) else Plan()
    plan = replace(plan, ignored_arguments=(*plan.ignored_arguments, *_find_ignored_arguments(evaluator)))

    errors = []
    for verdict in judge(Evidence(plan=plan), severities):
        if verdict.blocks:
            errors.append(str(verdict.finding()))
        elif not verdict.waived:
            logging.warning("%s: %s", evaluator.id, verdict.finding())
    if errors:
        raise UsageError("\n\n".join([f"the eval_config of {evaluator.id} cannot work:", *errors]))


def _find_ignored_arguments(evaluator: Evaluator) -> list[InputFault]:
    name = "fairness_indicator_thresholds"
    if evaluator.exec_properties.get(name) in (None, "null", "[]"):  # as JSON
        return []
    advice = "give them as `thresholds` in the `config` of a metric, such as ConfusionMatrixAtThresholds"
    return [InputFault(name, "it computes only the metrics of its `eval_config`", advice)]


def _plan(evaluator: Evaluator, config: config_pb2.EvalConfig, expects_blessing: bool) -> Plan:
    properties = evaluator.exec_properties
    has_module = bool(properties.get("module_file") or properties.get("module_path"))
    plan = make_plan(
        config,
        has_model="model" in evaluator.inputs,
        has_baseline="baseline_model" in evaluator.inputs,
        has_module=has_module,
        expects_blessing=expects_blessing,
    )

    # A metric's module may exist only where the pipeline runs, and the Evaluator's module may register metrics.
    unknown = plan.faults_of(ConfigFaultKind.UNKNOWN_METRIC)
    excused = [fault for fault in unknown if fault.module or has_module]
    if excused:
        faults = tuple(fault for fault in plan.faults if fault not in excused)
        plan = replace(plan, faults=faults, expects_blessing=False)  # such a metric may hold the only threshold
    return plan
