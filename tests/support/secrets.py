"""Private features whose values can be told in any text, and users' code that quotes them in its errors."""

import json
import random
import re

import apache_beam as beam
from tensorflow_model_analysis.metrics import metric_types

from tests.support.data import ROWS

# Every value holds one of these marks.
_TEXT, _CYRILLIC, _PATH, _DIGITS = "s3cret", "Иванова", "zoe_smith", "98765"
_WORDS = (
    "the",
    "is",
    "not",
    "in",
    "a",
    "note",
    "of",
    "value",
    "ill:",
    "it's",
    '"so"',
    "(3)",
    "y",
    "{x}",
    "key:",
    "end.",
)


def private_columns(seed):
    """Each row has values of its own."""
    dice = random.Random(seed)

    def sentence():
        words = [_TEXT, *dice.choices(_WORDS, k=dice.randrange(8))]
        return " ".join(dice.sample(words, len(words)))

    return {
        "note": [f"{sentence()} {row}" for row in range(ROWS)],
        "patient": [f"{_CYRILLIC} {'Зоя' * dice.randrange(3)}{row}" for row in range(ROWS)],
        "path": [f"scans/{_PATH}_{dice.choice('abcdef')}.png" for _ in range(ROWS)],
        "pin": [int(f"{_DIGITS}{dice.randrange(100):02}") for _ in range(ROWS)],
        "salary": [int(_DIGITS) + dice.random() / 4 for _ in range(ROWS)],
    }


def find_secrets(text):
    """The lines that hold a mark, in any case, or as Python, JSON or TensorFlow would escape it."""
    octal = "".join(f"\\{byte:o}" for byte in _CYRILLIC.encode())
    escaped = [json.dumps(_CYRILLIC)[1:-1], repr(_CYRILLIC.encode())[2:-1], octal]
    marks = "|".join(map(re.escape, [_TEXT, _CYRILLIC, _PATH, *escaped]))
    pattern = re.compile(rf"{marks}|(?<![\d.]){_DIGITS}|9\.876\d*e\+0[46]", re.IGNORECASE)
    return [line for line in text.splitlines() if pattern.search(re.sub(r"\\+", r"\\", line))]


def extractors_module(folder, statement):
    """An Evaluator's module whose extra extractor runs `statement` on each row's `features`, as Python values."""
    path = folder / "extractors.py"
    path.write_text(f"""
import apache_beam as beam
import tensorflow as tf
import tensorflow_model_analysis as tfma


def look_at(row):
    features = {{name: values.tolist()[0] for name, values in row["features"].items()}}
    {statement}
    return row


def custom_extractors(eval_shared_model, eval_config, tensor_adapter_config):
    steps = tfma.default_extractors(eval_shared_model, eval_config, tensor_adapter_config=tensor_adapter_config)
    return [*steps[:-1], tfma.extractors.Extractor("Look", beam.Map(look_at)), steps[-1]]
""")
    return path


class _QuotingCombiner(beam.CombineFn):
    def create_accumulator(self):
        return 0

    def add_input(self, accumulator, element):
        features = element.get("features") or {}
        raise ValueError(f"cannot score {' and '.join(str(values.tolist()) for values in features.values())}")


class QuotesFeatures(metric_types.Metric):
    """A metric whose error holds every feature that it gets."""

    def __init__(self, asks_for=(), name="quotes_features"):
        super().__init__(self._computations, asks_for=asks_for, name=name)

    @staticmethod
    def _computations(asks_for, name, **_):
        preprocessors = [metric_types.FeaturePreprocessor(feature_keys=asks_for)] if asks_for else None
        return [metric_types.MetricComputation([metric_types.MetricKey(name)], preprocessors, _QuotingCombiner())]
