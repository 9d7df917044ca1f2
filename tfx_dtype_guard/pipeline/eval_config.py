"""Reads the EvalConfig from an execution property."""

from google.protobuf import json_format
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig
from tfx.utils import proto_utils

from tfx_dtype_guard.errors import UsageError


def decode_config(config_json: str) -> EvalConfig:
    """Reads it as the Evaluator does, which skips a field that it doesn't know."""
    try:
        return proto_utils.json_to_proto(config_json, EvalConfig())
    except json_format.ParseError as error:
        raise UsageError(f"eval_config: the Evaluator cannot read this JSON: {error}") from None
