"""Edits that change a metric, or what it gets from the model."""

import json
from collections.abc import Iterable
from typing import Any

from tfx_dtype_guard.rules.core.edits import MAX_EDITS, Change, Edit, setting
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs


def prediction_edits(inputs: MetricInputs) -> tuple[Edit, ...]:
    """Edits that pick another entry of a dict prediction, or else another signature."""
    if inputs.lookup.chosen:
        path = inputs.model_plan.key_path("prediction", inputs.metric.output)
        others = set(inputs.lookup.offered) - {inputs.lookup.chosen}
    else:
        path = (*inputs.model_plan.path, "signature_name")
        others = set(inputs.model.other_predictors(inputs.model_plan))
    return tuple(setting(path, name, guess=True) for name in sorted(others)[:MAX_EDITS])


def preprocessing_edits(inputs: MetricInputs, functions: Iterable[str]) -> tuple[Edit, ...]:
    """For each function, the edit that calls it after those that the config already names."""
    path = (*inputs.model_plan.path, "preprocessing_function_names")
    return tuple(setting(path, [*inputs.model_plan.functions, name]) for name in functions)


def class_edits(inputs: MetricInputs, class_name: str) -> tuple[Edit, ...]:
    """The edit that puts another class in the metric's place. No config changes a compiled metric."""
    if inputs.metric.compiled or not class_name:
        return ()
    path = inputs.metric.path
    changes = (Change((*path, "class_name"), class_name), Change((*path, "module")))
    return (Edit(f"use {class_name} for {inputs.name}", changes),)


def setting_edits(inputs: MetricInputs, name: str, value: Any) -> tuple[Edit, ...]:
    """The edit that sets one argument in the metric's `config`."""
    if inputs.metric.compiled:
        return ()
    change = Change((*inputs.metric.path, "config"), json.dumps({**inputs.metric.settings, name: value}))
    return (Edit(f"set {name}={json.dumps(value)} in the config of {inputs.name}", (change,)),)
