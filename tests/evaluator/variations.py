"""The differential test's second family: the pipeline varies around a label, a prediction and a metric.

Each table maps a name to what it changes. The names in `SOUND_CHOICES` leave a sound evaluation sound.
"""

import functools
import random
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from benchmarks.building import records
from tests.evaluator.matrix import LABELS, METRICS, PREDICTIONS, SOUND, N, spoil
from tests.support.configs import config
from tests.support.examples import write_examples
from tests.support.exporting import echo, export, parsing
from tests.support.folders import new_folder

CASES = 100

_ROW = np.arange(N)
_SLICED_BY = {
    "city": np.array(["Oslo", "Lima"])[_ROW // 18],
    "shift": _ROW // 6 % 2,
    "rate": _ROW // 12 / 4,
    "tags": [["a"], ["a", "b"], ["b"]] * (N // 3),
    "patchy": spoil(_ROW // 18, None),
    "blob": [b"\xff" if row == 20 else b"a" for row in _ROW],
    "row": _ROW,
}


def _by(*keys):
    return f"slicing_specs {{ }} slicing_specs {{ feature_keys: {list(keys)} }}"


SLICES = {
    "none": "",
    "a feature": _by("city"),
    "a cross": _by("city", "shift"),
    "no overall": 'slicing_specs { feature_keys: "shift" }',
    "a value": 'slicing_specs { } slicing_specs { feature_values { key: "shift" value: "1" } }',
    "floats": _by("rate"),
    "lists": _by("tags"),
    "one missing": _by("patchy"),
    "bytes": _by("blob"),
    "single rows": _by("row"),
    "misspelt": _by("citty"),
}
WEIGHTS = {
    "none": None,
    "ones": np.ones(N),
    "uneven": 0.5 + _ROW % 5 / 4,
    "integers": 1 + _ROW % 5,
    "a zero": spoil(np.ones(N), 0.0),
    "zero in a slice": _ROW // 18 * 1.0,
    "all zero": np.zeros(N),
    "a negative": spoil(np.ones(N), -1.0),
    "a NaN": spoil(np.ones(N), float("nan")),
    "strings": ["heavy"] * N,
    "pairs": np.ones((N, 2)),
}
# What the baseline makes of the candidate's scores `p`.
BASELINES = {
    "none": None,
    "the same": lambda p: {"outputs": p},
    "in float64": lambda p: {"outputs": tf.cast(p, tf.float64)},
    "wider": lambda p: {"outputs": tf.concat([p, p], -1)},
    "NaN": lambda p: {"outputs": p * float("nan")},
    "times 100": lambda p: {"outputs": p * 100},
    "strings": lambda p: {"outputs": tf.as_string(p)},
    "two outputs": lambda p: {"first": p, "second": p},
}


def _halves(columns, first=None, second=None):
    return [records(columns | (first or {}))[: N // 2], records(columns | (second or {}))[N // 2 :]]


# The records of each Examples artifact.
ARTIFACTS = {
    "one": lambda columns: [records(columns)],
    "two": _halves,
    "one row apart": lambda columns: [records(columns)[:1], records(columns)[1:]],
    "an unused feature of two types": lambda columns: _halves(columns, {"extra": _ROW}, {"extra": _ROW / 2}),
    "an unused feature in one": lambda columns: _halves(columns, second={"extra": _ROW}),
    "no label in one": lambda columns: _halves(columns, second={"y": [None] * N}),
    "string labels in one": lambda columns: _halves(columns, second={"y": ["a"] * N}),
    "no input in one": lambda columns: _halves(columns, second={"p": [None] * N}),
}
# A step that the module puts before the slicing.
EXTRACTORS = {
    "none": None,
    "changes nothing": "beam.Map(lambda row: row)",
    "filters": "beam.Filter(lambda row: row['features']['row'][0] < 30)",
    "adds an extract": "beam.Map(lambda row: {**row, 'mine': np.ones(1)})",
    "raises on one row": "beam.Map(lambda row: {**row, 'mine': 1 // (int(row['features']['row'][0]) - 20)})",
    "drops the label": "beam.Map(lambda row: {**row, 'labels': None})",
    "drops the prediction": "beam.Map(lambda row: {**row, 'predictions': None})",
}
_MODULE = """
import apache_beam as beam
import numpy as np
import tensorflow_model_analysis as tfma


def custom_extractors(eval_shared_model, eval_config, tensor_adapter_config):
    steps = tfma.default_extractors(eval_shared_model, eval_config, tensor_adapter_config=tensor_adapter_config)
    return [*steps[:-1], tfma.extractors.Extractor("Mine", {step}), steps[-1]]
"""

TABLES = {"baseline": BASELINES, "slices": SLICES, "weights": WEIGHTS, "artifacts": ARTIFACTS, "extractor": EXTRACTORS}
SOUND_CHOICES = {
    "baseline": ["none", "the same", "in float64"],
    "slices": ["none", "a feature", "a cross", "no overall", "a value"],
    "weights": ["none", "ones", "uneven", "integers", "a zero"],
    "artifacts": ["one", "two", "one row apart", "an unused feature of two types", "an unused feature in one"],
    "extractor": ["none", "changes nothing", "filters", "adds an extract"],
}


class Variation(NamedTuple):
    """One case, as a name from each table."""

    label: str
    prediction: str
    metric: str
    baseline: str
    slices: str
    weights: str
    artifacts: str
    extractor: str

    @property
    def is_sound(self):
        has_sound_choices = all(getattr(self, table) in names for table, names in SOUND_CHOICES.items())
        return has_sound_choices and (self.label, self.prediction, self.metric) in SOUND

    def arguments(self):
        scores, weights = PREDICTIONS[self.prediction], WEIGHTS[self.weights]
        columns = {"y": list(LABELS[self.label]), "p": list(scores), **_SLICED_BY}
        model_spec = ""
        if weights is not None:
            columns["w"] = list(weights)
            model_spec = 'example_weight_key: "w"'
        return {
            "examples": [write_examples(serialized) for serialized in ARTIFACTS[self.artifacts](columns)],
            "model": echo(*scores.shape[1:]),
            "baseline_model": _export_baseline(self.baseline, scores.shape[1:]),
            "module_file": _write_module(self.extractor),
            "eval_config": config(**METRICS[self.metric], model_spec=model_spec, top_level=SLICES[self.slices]),
        }


def cases(count):
    """A third are sound, and each of the others has one odd choice. They are the same on every run."""
    dice = random.Random(0)
    odd = [(table, name) for table, names in TABLES.items() for name in names if name not in SOUND_CHOICES[table]]
    dice.shuffle(odd)
    drawn = []
    for number in range(count):
        choices = {table: dice.choice(names) for table, names in SOUND_CHOICES.items()}
        if number % 3:
            table, name = odd[(number - number // 3) % len(odd)]
            choices[table] = name
        drawn.append(Variation(*dice.choice(SOUND), **choices))
    return drawn


@functools.cache
def _export_baseline(name, shape):
    if BASELINES[name] is None:
        return None
    return export(serving_default=parsing(BASELINES[name], p=(shape, tf.float32)))


@functools.cache
def _write_module(name):
    if EXTRACTORS[name] is None:
        return None
    path = new_folder() / f"extractor_that_{name.replace(' ', '_')}.py"
    path.write_text(_MODULE.format(step=EXTRACTORS[name]))
    return str(path)
