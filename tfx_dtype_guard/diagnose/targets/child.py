"""The child process: converts one signature and runs it. Usage: python -m <this module> FOLDER"""

import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tfx_dtype_guard.redact import first_line, without_data

Feed = dict[str, np.ndarray]
Runner = Callable[[Feed], Feed]


def _flatbuffer(model: str, signature: str) -> bytes:
    return tf.lite.TFLiteConverter.from_saved_model(model, signature_keys=[signature]).convert()


def _tflite(model: str, signature: str, feeds: list[Feed], folder: Path) -> Runner:
    content = _flatbuffer(model, signature)

    def run(feed: Feed) -> Feed:
        # A new interpreter each time: a fused LSTM keeps its state from one call to the next.
        return tf.lite.Interpreter(model_content=content).get_signature_runner(signature)(**feed)

    return run


def _onnx(model: str, signature: str, feeds: list[Feed], folder: Path) -> Runner:
    import onnxruntime
    import tf2onnx.convert

    path = str(folder / "model.onnx")
    sys.argv = ["tf2onnx", "--saved-model", model, "--signature_def", signature, "--output", path]
    tf2onnx.convert.main()
    # tf2onnx writes a file even for ops that it can't convert. Only opening it tells.
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])

    def run(feed: Feed) -> Feed:
        texts = {
            key: np.char.decode(value.astype(bytes)).astype(object)
            for key, value in feed.items()
            if value.dtype == object
        }
        inputs = {each.name: (feed | texts)[each.name] for each in session.get_inputs()}
        return dict(zip([each.name for each in session.get_outputs()], session.run(None, inputs), strict=True))

    return run


def _tvm(model: str, signature: str, feeds: list[Feed], folder: Path) -> Runner:
    """TVM has no TensorFlow importer. Of its two routes, the one through TFLite keeps integer division right."""
    import tflite
    import tvm
    from tvm import relax
    from tvm.relax.frontend.tflite import from_tflite

    content = _flatbuffer(model, signature)
    parsed = tflite.Model.GetRootAsModel(content, 0)
    graph, named = parsed.Subgraphs(0), parsed.SignatureDefs(0)
    inputs = {named.Inputs(i).TensorIndex(): named.Inputs(i).Name().decode() for i in range(named.InputsLength())}
    outputs = {named.Outputs(i).TensorIndex(): named.Outputs(i).Name().decode() for i in range(named.OutputsLength())}
    shapes = {
        graph.Tensors(index).Name().decode(): feed[name].shape for index, name in inputs.items() for feed in feeds[:1]
    }
    machine = relax.VirtualMachine(tvm.compile(from_tflite(parsed, shape_dict=shapes), target="llvm"), tvm.cpu())

    def run(feed: Feed) -> Feed:
        results = machine["main"](*(tvm.runtime.tensor(feed[inputs[index]]) for index in graph.InputsAsNumpy()))
        results = [results] if hasattr(results, "numpy") else results
        return {outputs[index]: result.numpy() for index, result in zip(graph.OutputsAsNumpy(), results, strict=True)}

    return run


def _ops(error: BaseException) -> tuple[str, ...]:
    """The ops that a converter blames."""
    named = [each.operator.name for each in getattr(error, "errors", ()) if each.operator.name]
    patterns = (
        r"'(tf\.\w+)' op",
        r"No Op registered for (\w+)",
        r"Op \((\w+)\)",
        r"\b(R\.[\w.]+)\(",
        r"frontend TFLite: (.+)",
    )
    return tuple(dict.fromkeys(named or next(filter(None, (re.findall(p, str(error)) for p in patterns)), [])))[:5]


def main(folder: Path) -> None:
    def reply(**answer: Any) -> None:
        (folder / "reply").write_bytes(pickle.dumps(answer))

    target, model, signature, feeds = pickle.loads((folder / "request").read_bytes())
    try:
        run = {"tflite": _tflite, "onnx": _onnx, "tvm": _tvm}[target](model, signature, feeds, folder)
    except Exception as error:
        return reply(error=re.sub(r"^.*?error: |\S*/model\.onnx ", "", first_line(error)), ops=_ops(error))
    reply(converted=True)
    try:
        reply(converted=True, outputs=[run(feed) for feed in feeds])
    except Exception as error:
        reply(converted=True, error=without_data(error, b""))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
