"""The real Evaluator, as the judge of what the guard says."""

import os
import traceback
from dataclasses import dataclass, field

import tensorflow_model_analysis as tfma
from tfx.components.evaluator.executor import Executor

from benchmarks.stock import run_evaluator
from tests.support.folders import new_folder

GUARD_ONLY_ARGUMENTS = ("expects_blessing", "severities")
PATH_ARGUMENTS = ("examples", "model", "baseline_model", "schema", "module_file")

# An Evaluator's module, whose extra extractor numbers the string label.
RELABEL = """
import apache_beam as beam
import numpy as np
import tensorflow_model_analysis as tfma


def custom_extractors(eval_shared_model, eval_config, tensor_adapter_config):
    steps = tfma.default_extractors(eval_shared_model, eval_config, tensor_adapter_config=tensor_adapter_config)
    number = beam.Map(lambda row: {**row, "labels": np.array([b"abc".index(row["labels"][0])])})
    return [*steps[:-1], tfma.extractors.Extractor("Relabel", number), steps[-1]]
"""


@dataclass
class Outcome:
    """What the Evaluator did. `metrics` are the candidate's, on the overall slice."""

    crash: str = ""
    blessed: bool = False
    metrics: dict = field(default_factory=dict)
    slices: int = 0
    folder: str = ""  # of the ModelEvaluation artifact


def evaluate(**arguments):
    """What the stock Evaluator does with the arguments of `check`. A fault in the test's own set-up raises."""
    _require_paths(arguments)
    output = new_folder()
    arguments = {name: value for name, value in arguments.items() if name not in GUARD_ONLY_ARGUMENTS}
    try:
        blessed = run_evaluator(str(output), **arguments)
    except Exception as error:
        if not _came_from_the_executor(error):
            raise
        return Outcome(crash=f"{type(error).__name__}: {error}")
    folder = str(output / "evaluation")
    slices = list(tfma.load_metrics(folder))
    return Outcome(blessed=blessed, metrics=_read_overall_metrics(slices), slices=len(slices), folder=folder)


def read_only_result(outcome):
    """What a config's one metric gave: a number, or a confusion matrix as counts by (label, predicted class)."""
    (plots,) = tfma.load_plots(outcome.folder)
    if not plots.plot_keys_and_values:
        (number,) = outcome.metrics.values()
        return number
    (plot,) = plots.plot_keys_and_values
    (matrix,) = plot.value.multi_class_confusion_matrix_at_thresholds.matrices
    return {(cell.actual_class_id, cell.predicted_class_id): cell.num_weighted_examples for cell in matrix.entries}


def _require_paths(arguments):
    """`run_evaluator` would create a missing folder, and the Evaluator would then crash on its emptiness."""
    for name in PATH_ARGUMENTS:
        value = arguments.get(name)
        paths = value if isinstance(value, list) else [value]
        for path in paths:
            if path is not None and not os.path.exists(path):
                raise FileNotFoundError(f"{name}: there is nothing at {path}")


def _came_from_the_executor(error):
    return any(frame.f_code is Executor.Do.__code__ for frame, _ in traceback.walk_tb(error.__traceback__))


def _read_overall_metrics(slices):
    metrics = {}
    for metrics_for_slice in slices:
        if metrics_for_slice.slice_key.single_slice_keys:
            continue
        for metric in metrics_for_slice.metric_keys_and_values:
            if metric.key.model_name != "baseline" and not metric.key.is_diff:
                metrics[metric.key.name] = metric.value.double_value.value
    return metrics
