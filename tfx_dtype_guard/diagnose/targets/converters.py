"""One converter for each export target. They run in the child process only, and import their packages late."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf

from tfx_dtype_guard.diagnose.targets.messages import Arrays, ConversionRequest

Runner = Callable[[Arrays], Arrays]  # calls the converted model on one feed


def convert(request: ConversionRequest, folder: Path) -> Runner:
    """Converts the signature, or raises what the converter does. It may write files into `folder`."""
    if request.target == "tflite":
        return _convert_for_tflite(request)
    if request.target == "onnx":
        return _convert_for_onnx(request, folder)
    assert request.target == "tvm"
    return _convert_for_tvm(request)


def _make_flatbuffer(request: ConversionRequest) -> bytes:
    return tf.lite.TFLiteConverter.from_saved_model(request.model, signature_keys=[request.signature]).convert()


def _convert_for_tflite(request: ConversionRequest) -> Runner:
    flatbuffer = _make_flatbuffer(request)

    def run(feed: Arrays) -> Arrays:
        # A new interpreter each time: a fused LSTM keeps its state from one call to the next.
        interpreter = tf.lite.Interpreter(model_content=flatbuffer)
        return interpreter.get_signature_runner(request.signature)(**feed)

    return run


def _convert_for_onnx(request: ConversionRequest, folder: Path) -> Runner:
    import onnxruntime
    import tf2onnx.convert

    # tf2onnx takes a SavedModel on its command line only.
    path = str(folder / "model.onnx")
    sys.argv = ["tf2onnx", "--saved-model", request.model, "--signature_def", request.signature, "--output", path]
    tf2onnx.convert.main()
    # It writes a file even for ops that it can't convert. Only opening it tells.
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])

    def run(feed: Arrays) -> Arrays:
        decoded = {name: _decode_strings(values) for name, values in feed.items()}
        inputs = {argument.name: decoded[argument.name] for argument in session.get_inputs()}
        output_names = [argument.name for argument in session.get_outputs()]
        return dict(zip(output_names, session.run(None, inputs), strict=True))

    return run


def _decode_strings(values: np.ndarray) -> np.ndarray:
    """ONNX Runtime takes str where TensorFlow takes bytes."""
    if values.dtype != object:
        return values
    return np.char.decode(values.astype(bytes)).astype(object)


def _convert_for_tvm(request: ConversionRequest) -> Runner:
    """TVM has no TensorFlow importer. Of its two routes, the one through TFLite keeps integer division right."""
    import tflite
    import tvm
    from tvm import relax
    from tvm.relax.frontend.tflite import from_tflite

    model = tflite.Model.GetRootAsModel(_make_flatbuffer(request), 0)
    graph = model.Subgraphs(0)
    signature = model.SignatureDefs(0)

    # TVM goes by the graph's tensors, and the feeds by the signature's names. A tensor's index links the two.
    inputs = [signature.Inputs(position) for position in range(signature.InputsLength())]
    outputs = [signature.Outputs(position) for position in range(signature.OutputsLength())]
    input_names = {entry.TensorIndex(): entry.Name().decode() for entry in inputs}
    output_names = {entry.TensorIndex(): entry.Name().decode() for entry in outputs}

    shapes = {}
    if request.feeds:  # TVM compiles for fixed shapes, and all feeds have the same
        for index, name in input_names.items():
            shapes[graph.Tensors(index).Name().decode()] = request.feeds[0][name].shape
    compiled = tvm.compile(from_tflite(model, shape_dict=shapes), target="llvm")
    machine = relax.VirtualMachine(compiled, tvm.cpu())

    def run(feed: Arrays) -> Arrays:
        arguments = [tvm.runtime.tensor(feed[input_names[index]]) for index in graph.InputsAsNumpy()]
        results = machine["main"](*arguments)
        if hasattr(results, "numpy"):  # an only output comes bare
            results = [results]
        indices = graph.OutputsAsNumpy()
        return {output_names[index]: result.numpy() for index, result in zip(indices, results, strict=True)}

    return run
