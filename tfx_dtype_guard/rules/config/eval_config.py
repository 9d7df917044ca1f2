"""The config"""

from collections.abc import Iterator
from typing import Any

from tfx_dtype_guard.evidence.plan import ConfigFaultKind, spelled
from tfx_dtype_guard.rules.base import Evidence, Problem, rule
from tfx_dtype_guard.rules.core.edits import setting
from tfx_dtype_guard.words import did_you_mean, nearest


@rule("config-rejected", proved_by_sample=True, waivable=False)
def config_rejected(ev: Evidence) -> Iterator[Any]:
    """The Evaluator refuses the EvalConfig.

    It verifies the config only when it starts, which is after training.

    Bad: `label_key` and `label_keys` in one model spec.
    Good: one of the two.
    """
    for fault in ev.plan.faults:
        if fault.kind is ConfigFaultKind.REJECTED:
            yield Problem(f"the Evaluator refuses this config: {fault.detail}", "correct the EvalConfig")


@rule("split-function-name", proved_by_sample=True)
def split_function_name(ev: Evidence) -> Iterator[Any]:
    """`preprocessing_function_names` was given a string, and became one name for each letter.

    The field is a list, and protobuf takes a string for a list of its characters. The Evaluator then fails with
    "t not found in model signatures".

    Bad: `preprocessing_function_names="tft_layer"`
    Good: `preprocessing_function_names=["tft_layer"]`
    """
    for model in ev.plan.models:
        loaded = ev.models.get(model.name)
        if (
            len(model.functions) > 2
            and all(len(name) == 1 for name in model.functions)
            and (not loaded or loaded.missing_functions)
        ):
            name, path = "".join(model.functions), (*model.path, "preprocessing_function_names")
            yield Problem(
                f"`preprocessing_function_names` was given the string `{name}`, and holds its {len(name)} letters",
                f'pass a list: preprocessing_function_names=["{name}"]',
                {"config": spelled(path)},
                model=model.role,
                step="function",
                explains=("function-not-found",),
                edits=(setting(path, [name]),),
            )


@rule("unknown-metric", proved_by_sample=True)
def unknown_metric(ev: Evidence) -> Iterator[Any]:
    """A `class_name` is no metric of TFMA or Keras, or its `module` can't be imported.

    A class of your own needs `module`, and that module must be installed where the Evaluator runs.

    Bad: `class_name: "SparseCategoricalAcuracy"`
    Good: `class_name: "SparseCategoricalAccuracy"`
    """
    for fault in ev.plan.faults:
        if fault.kind is ConfigFaultKind.UNKNOWN_METRIC:
            known = () if fault.module else ev.plan.known_metrics
            yield Problem(
                f"there is no metric class `{fault.class_name}`"
                + (f" in `{fault.module}`: {fault.detail}" if fault.module else ""),
                did_you_mean(
                    fault.class_name,
                    nearest(fault.class_name, known, 0.75),
                    "set `module` to an importable module that defines the class",
                ),
                {"config": spelled(fault.path)},
                step="metric",
                edits=tuple(
                    setting((*fault.path, "class_name"), name) for name in nearest(fault.class_name, known, 0.75)
                ),
            )


@rule("bad-metric-config", proved_by_sample=True)
def bad_metric_config(ev: Evidence) -> Iterator[Any]:
    """TFMA cannot build a metric from its `config` and its MetricsSpec.

    A class name that both TFMA and Keras have, such as AUC, means TFMA's class, which takes other arguments.

    Bad: `class_name: "AUC" config: '"from_logits": true'`
    Good: `class_name: "AUC"`, on a signature that returns probabilities.
    """
    for fault in ev.plan.faults:
        if fault.kind is ConfigFaultKind.BAD_METRIC:
            yield Problem(
                f"TFMA cannot build {fault.class_name}: {fault.detail}",
                "correct the metric's `config`, or the `binarize`, `aggregate` or `query_key` of its spec",
                {"config": spelled(fault.path)},
                step="metric",
            )
