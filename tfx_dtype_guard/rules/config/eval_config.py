"""The config"""

from collections.abc import Iterator

from tfx_dtype_guard.evidence.plan import ConfigFaultKind, Plan
from tfx_dtype_guard.rules.core.edits import TYPO_CUTOFF, setting
from tfx_dtype_guard.rules.core.facts import config_fact
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule
from tfx_dtype_guard.words import did_you_mean, nearest


@rule("config-rejected", proved_by_sample=True, waivable=False)
def config_rejected(plan: Plan) -> Iterator[Problem]:
    """The Evaluator refuses the EvalConfig.

    It verifies the config only when it starts, which is after training.

    Bad: `label_key` and `label_keys` in one model spec.
    Good: one of the two.
    """
    for fault in plan.faults_of(ConfigFaultKind.REJECTED):
        yield Problem(headline=f"the Evaluator refuses this config: {fault.detail}", help="correct the EvalConfig")


@rule("unusable-input", proved_by_sample=True, waivable=False)
def unusable_input(plan: Plan) -> Iterator[Problem]:
    """The Evaluator cannot open what one of its channels gives.

    It takes exactly one model, and one schema if it has that channel. Only the baseline's channel may be empty. A Model
    artifact holds one export, and a Schema artifact one file in text format. This rule applies only in a pipeline.

    Bad: `schema` from a Resolver, on a run where no Schema exists yet.
    Good: `schema=schema_gen.outputs["schema"]`
    """
    for fault in plan.input_faults:
        yield Problem(headline=f"the Evaluator cannot use its `{fault.name}`: {fault.detail}", help=fault.advice)


@rule("argument-ignored", "warning", proved_by_sample=True)
def argument_ignored(plan: Plan) -> Iterator[Problem]:
    """The Evaluator takes an argument, and drops it without a word.

    It never reads `fairness_indicator_thresholds`, which only `guarded` can see. It loads `baseline_model` only for a
    model spec with `is_baseline`, and adds that spec only beside a single one with no name.

    Bad: `Evaluator(eval_config=..., fairness_indicator_thresholds=[0.25, 0.5])`
    Good: `class_name: "ConfusionMatrixAtThresholds" config: '"thresholds": [0.25, 0.5]'`
    """
    for ignored in plan.ignored_arguments:
        yield Problem(headline=f"the Evaluator ignores its `{ignored.name}`: {ignored.detail}", help=ignored.advice)


@rule("unknown-metric", proved_by_sample=True)
def unknown_metric(plan: Plan) -> Iterator[Problem]:
    """A `class_name` is no metric of TFMA or Keras, or its `module` can't be imported.

    A class of your own needs `module`, and that module must be installed where the Evaluator runs.

    Bad: `class_name: "SparseCategoricalAcuracy"`
    Good: `class_name: "SparseCategoricalAccuracy"`
    """
    for fault in plan.faults_of(ConfigFaultKind.UNKNOWN_METRIC):
        headline = f"there is no metric class `{fault.class_name}`"
        if fault.module:
            headline += f" in `{fault.module}`: {fault.detail}"
        similar = [] if fault.module else nearest(fault.class_name, plan.known_metrics, TYPO_CUTOFF)
        yield Problem(
            headline=headline,
            help=did_you_mean(fault.class_name, similar, "set `module` to an importable module that defines the class"),
            facts=config_fact(fault.path),
            step="metric",
            edits=tuple(setting((*fault.path, "class_name"), name) for name in similar),
        )


@rule("bad-metric-config", proved_by_sample=True)
def bad_metric_config(plan: Plan) -> Iterator[Problem]:
    """TFMA cannot build a metric from its `config` and its MetricsSpec.

    A class name that both TFMA and Keras have, such as AUC, means TFMA's class, which takes other arguments.

    Bad: `class_name: "AUC" config: '"from_logits": true'`
    Good: `class_name: "AUC"`, on a signature that returns probabilities.
    """
    for fault in plan.faults_of(ConfigFaultKind.BAD_METRIC):
        yield Problem(
            headline=f"TFMA cannot build {fault.class_name}: {fault.detail}",
            help="correct the metric's `config`, or the `binarize`, `aggregate` or `query_key` of its spec",
            facts=config_fact(fault.path),
            step="metric",
        )
