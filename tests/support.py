"""Small examples, models and configs, and the real Evaluator as the judge."""

import atexit
import functools
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import tensorflow as tf
import tensorflow_model_analysis as tfma
from google.protobuf import text_format
from tensorflow_model_analysis.proto import config_pb2

from benchmarks.building import records, write
from benchmarks.stock import run_evaluator

ROOT = Path(tempfile.mkdtemp(prefix="dtype-guard-tests-"))
atexit.register(shutil.rmtree, ROOT, ignore_errors=True)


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


def folder():
    return Path(tempfile.mkdtemp(dir=ROOT))


def examples(columns, split="eval"):
    """An Examples artifact's folder, from columns or from serialized records."""
    root = folder()
    write(root / f"Split-{split}" / "data.gz", records(columns) if isinstance(columns, dict) else columns)
    return str(root)


def export(root=None, **signatures):
    """A Model artifact's folder."""
    path = folder()
    tf.saved_model.save(root or tf.Module(), str(path / "Format-Serving"), signatures)
    return str(path)


def parsing(body, batch=None, **features):
    """A signature that parses features, given as (shape, dtype) or as a feature spec, and passes them to `body`."""
    spec = {name: tf.io.FixedLenFeature(*each) if type(each) is tuple else each for name, each in features.items()}

    @tf.function(input_signature=[tf.TensorSpec([batch], tf.string, name="examples")])
    def signature(examples):
        return body(**tf.io.parse_example(examples, spec))

    return signature


@functools.cache
def echo(*shape):
    """A model that predicts the feature `p`."""
    return export(serving_default=parsing(lambda p: {"outputs": p}, p=(shape, tf.float32)))


def parse_config(text):
    return text_format.Parse(text, config_pb2.EvalConfig())


def config(metric="SparseCategoricalAccuracy", label="y", model="", inside="", spec="", top=""):
    """`model`, `inside`, `spec` and `top` are added to the model spec, the metric, its MetricsSpec and the config."""
    key = f'label_key: "{label}"' if label else ""
    metrics = f'metrics_specs {{ metrics {{ class_name: "{metric}" {inside} }} {spec} }}' if metric else ""
    return parse_config(f"model_specs {{ {key} {model} }} {metrics} {top}")


def at_least(bound):
    return f"threshold {{ value_threshold {{ lower_bound {{ value: {bound} }} }} }}"


def codes(report):
    return [finding.code for finding in report.findings]


@dataclass
class Outcome:
    crash: str = ""
    blessed: bool = False
    metrics: dict = field(default_factory=dict)
    slices: int = 0


def evaluate(**arguments):
    """What the stock Evaluator does with the arguments of `check`."""
    out = folder()
    arguments = {k: v for k, v in arguments.items() if k not in ("expects_blessing", "severities")}
    try:
        blessed = run_evaluator(str(out), **arguments)
    except Exception as error:
        return Outcome(crash=f"{type(error).__name__}: {error}")
    slices = list(tfma.load_metrics(str(out / "evaluation")))
    overall = [pair for each in slices if not each.slice_key.single_slice_keys for pair in each.metric_keys_and_values]
    own = [pair for pair in overall if pair.key.model_name != "baseline" and not pair.key.is_diff]
    return Outcome("", blessed, {pair.key.name: pair.value.double_value.value for pair in own}, len(slices))


def claims_a_crash(report):
    return any("the Evaluator would fail" in note for finding in report.findings for note in finding.notes)
