"""The names, sizes and messages that an error's text may show, since they come from no example's values."""

import re
from collections.abc import Iterable, Mapping

import tensorflow as tf
from google.protobuf import text_format
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

from tfx_dtype_guard.evaluator.models import Model
from tfx_dtype_guard.examples.decode import Decoder

_ASSERTED_CONSTANT = re.compile(r"/data_\d+$")  # how TensorFlow names a Python value that an Assert op prints


def list_known_names(config: EvalConfig, models: Iterable[Model], decoder: Decoder) -> set[str]:
    """Those of the config, of the features and their schema, and of the models' signatures."""
    known = {*decoder.kinds, *decoder.representations}
    for message in (config, *decoder.representations.values()):
        known.update(re.findall(r"[\w/.-]+", text_format.MessageToString(message, as_utf8=True)))
    for model in models:
        for name in model.signatures:
            signature = model.loaded.signatures[name]
            _, inputs = signature.structured_input_signature
            known |= {name} | list_names_and_sizes(inputs) | list_names_and_sizes(signature.structured_outputs)
    return known


def list_assertion_messages(signature: tf.types.experimental.ConcreteFunction) -> set[str]:
    """The strings that the model's author gave to `tf.debugging`."""
    graph = signature.graph.as_graph_def()
    nodes = [*graph.node, *(node for function in graph.library.function for node in function.node_def)]
    constants = [node for node in nodes if node.op == "Const" and _ASSERTED_CONSTANT.search(node.name)]
    return {text.decode(errors="replace") for node in constants for text in node.attr["value"].tensor.string_val}


def list_names_and_sizes(specs: Mapping[str, tf.TypeSpec]) -> set[str]:
    """The names of a function's inputs or outputs, and the sizes of their axes."""
    shapes = [tf.TensorShape(getattr(spec, "shape", None)) for spec in specs.values()]
    sizes = {str(size) for shape in shapes if shape.rank for size in shape}
    return {*specs, *sizes}
