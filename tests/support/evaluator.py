"""The real Evaluator, as the judge of what the guard says."""

from dataclasses import dataclass, field

import tensorflow_model_analysis as tfma

from benchmarks.stock import run_evaluator
from tests.support.folders import new_folder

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
    crash: str = ""
    blessed: bool = False
    metrics: dict = field(default_factory=dict)
    slices: int = 0


def evaluate(**arguments):
    """What the stock Evaluator does with the arguments of `check`."""
    out = new_folder()
    arguments = {k: v for k, v in arguments.items() if k not in ("expects_blessing", "severities")}
    try:
        blessed = run_evaluator(str(out), **arguments)
    except Exception as error:
        return Outcome(crash=f"{type(error).__name__}: {error}")
    slices = list(tfma.load_metrics(str(out / "evaluation")))
    overall = [pair for each in slices if not each.slice_key.single_slice_keys for pair in each.metric_keys_and_values]
    own = [pair for pair in overall if pair.key.model_name != "baseline" and not pair.key.is_diff]
    return Outcome("", blessed, {pair.key.name: pair.value.double_value.value for pair in own}, len(slices))
