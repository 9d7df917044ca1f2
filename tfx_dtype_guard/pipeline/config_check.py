"""Refuses an Evaluator's config while the pipeline is defined, for the faults that the config alone shows."""

from collections.abc import Mapping
from dataclasses import replace

from tensorflow_model_analysis.proto import config_pb2
from tfx.components import Evaluator

from tfx_dtype_guard.engine.judge import judge
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.evaluator.config import make_plan
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.plan import ConfigFaultKind
from tfx_dtype_guard.pipeline.eval_config import decode_config
from tfx_dtype_guard.report import Finding


def verify_config(evaluator: Evaluator, expects_blessing: bool, severities: object) -> None:
    """Raises UsageError with the findings that would block."""
    config_json = evaluator.exec_properties.get("eval_config")
    if not config_json:
        raise UsageError(f"{evaluator.id} has no eval_config, and the guard needs one to know the labels and metrics")
    if not isinstance(config_json, str) or not isinstance(severities, Mapping):
        return  # a runtime parameter, which the guard checks once it has a value

    origin = f"the eval_config of {evaluator.id}"
    config = decode_config(config_json)
    errors = _find_errors(evaluator, config, expects_blessing, severities)
    if errors:
        raise UsageError("\n\n".join([f"{origin} cannot work:", *map(str, errors)]))


def _find_errors(
    evaluator: Evaluator, config: config_pb2.EvalConfig, expects_blessing: bool, severities: Mapping[str, str]
) -> list[Finding]:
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

    verdicts = judge(Evidence(plan=plan), severities)
    return [verdict.finding() for verdict in verdicts if verdict.blocks]
