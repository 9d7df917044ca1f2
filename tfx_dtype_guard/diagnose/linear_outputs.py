"""Finds the outputs that come from a dense layer with no activation.

An untrained model's logits are small, and may all lie within 0 to 1. Its graph shows what they are all the same.
"""

import tf_keras

from tfx_dtype_guard.diagnose.export.flat_signature import FlatSignature, flatten_signature
from tfx_dtype_guard.evaluator.graphs.inlining import Node
from tfx_dtype_guard.evaluator.graphs.saved_graph import producer
from tfx_dtype_guard.evaluator.models import Model
from tfx_dtype_guard.evidence.models import UnnamedFunction

_RESHAPING_OPS = ("Identity", "Reshape", "ExpandDims", "Squeeze", "EnsureShape")


def find_linear_outputs(model: Model, function: str) -> frozenset[str]:
    """Their keys among what `function` returns. A sole output also has the key "", since a config need not name it."""
    if function == UnnamedFunction.KERAS_MODEL:
        names = getattr(model.loaded, "output_names", None) or ()
        is_linear = {name: _is_linear_layer(model.loaded, name) for name in names}
    elif function in model.signatures:
        signature = flatten_signature(model.loaded.signatures[function])
        is_linear = {key: _is_linear_edge(signature, edge.name) for key, edge in signature.outputs.items()}
    else:
        return frozenset()
    keys = frozenset(key for key in is_linear if is_linear[key])
    return keys | {""} if keys and len(is_linear) == 1 else keys


def _is_linear_layer(keras: tf_keras.Model, name: str) -> bool:
    dense_layers = [layer for layer in keras.layers if type(layer) is tf_keras.layers.Dense]
    return any(layer.name == name and layer.activation is tf_keras.activations.linear for layer in dense_layers)


def _is_linear_edge(signature: FlatSignature, edge: str) -> bool:
    """Keras adds a layer's bias with either op, depending on its release."""
    node = _find_maker(signature, edge)
    if node is None or node.proto.op not in ("BiasAdd", "AddV2"):
        return False
    product, bias = (_find_maker(signature, name) for name in node.inputs)
    return bool(product and bias and product.proto.op == "MatMul" and bias.proto.op == "ReadVariableOp")


def _find_maker(signature: FlatSignature, edge: str) -> Node | None:
    """The op that computed a tensor's values. None for an argument."""
    while (node := signature.nodes.get(producer(edge))) and node.proto.op in _RESHAPING_OPS:
        edge = node.inputs[0]
    return node
