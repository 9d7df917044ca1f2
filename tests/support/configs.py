"""Builds EvalConfigs from fragments of text format."""

from google.protobuf import text_format
from tensorflow_model_analysis.proto import config_pb2


def parse_config(text):
    return text_format.Parse(text, config_pb2.EvalConfig())


def config(metric="SparseCategoricalAccuracy", label="y", model="", inside="", spec="", top=""):
    """`model`, `inside`, `spec` and `top` are added to the model spec, the metric, its MetricsSpec and the config."""
    key = f'label_key: "{label}"' if label else ""
    metrics = f'metrics_specs {{ metrics {{ class_name: "{metric}" {inside} }} {spec} }}' if metric else ""
    return parse_config(f"model_specs {{ {key} {model} }} {metrics} {top}")


def at_least(bound):
    return f"threshold {{ value_threshold {{ lower_bound {{ value: {bound} }} }} }}"
