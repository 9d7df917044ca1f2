"""The child process: converts one signature and runs it. Its standard input has the pickled arguments of `main`."""

import pickle
import re
import sys
from pathlib import Path

from tfx_dtype_guard.diagnose.targets.converters import convert
from tfx_dtype_guard.diagnose.targets.messages import ConversionReply, ConversionRequest
from tfx_dtype_guard.redact import first_line, without_data
from tfx_dtype_guard.sealed import SealedFile

_MAX_BLAMED_OPS = 5  # as many as a headline has room for
# How an error's text names an op. The first pattern that matches counts.
_OP_PATTERNS = (
    r"'(tf\.\w+)' op",  # TFLite
    r"No Op registered for (\w+)",  # ONNX Runtime
    r"Op \((\w+)\)",  # ONNX Runtime
    r"\b(R\.[\w.]+)\(",  # TVM
    r"frontend TFLite: (.+)",  # TVM
)
_LOCATIONS = r"^.*?error: |\S*/model\.onnx "  # a place in the converter's input, or the temporary file


def main(request: ConversionRequest, reply_file: SealedFile[ConversionReply]) -> None:
    """Answers the request. The folder of `reply_file` is a temporary one, which a converter may use."""
    try:
        run = convert(request, Path(reply_file.path).parent)
    except Exception as error:  # each converter has error types of its own
        message = re.sub(_LOCATIONS, "", first_line(error))
        reply_file.write(ConversionReply(error=message, ops=_find_blamed_ops(error)))
        return

    reply_file.write(ConversionReply(converted=True))
    try:
        outputs = [run(feed) for feed in request.feeds]
        reply_file.write(ConversionReply(converted=True, outputs=outputs))
    except Exception as error:
        input_names = {name for feed in request.feeds for name in feed}
        reply_file.write(ConversionReply(converted=True, error=without_data(error, input_names)))


def _find_blamed_ops(error: BaseException) -> tuple[str, ...]:
    faults = getattr(error, "errors", ())  # only TFLite's error lists them
    ops = [fault.operator.name for fault in faults if fault.operator.name] or _find_ops_in(str(error))
    distinct = tuple(dict.fromkeys(ops))
    return distinct[:_MAX_BLAMED_OPS]


def _find_ops_in(text: str) -> list[str]:
    for pattern in _OP_PATTERNS:
        if ops := re.findall(pattern, text):
            return ops
    return []


if __name__ == "__main__":
    main(*pickle.load(sys.stdin.buffer))
