"""The child process: converts one signature and runs it. Usage: python -m <this module> FOLDER"""

import re
import sys
from pathlib import Path

from tfx_dtype_guard.diagnose.targets.converters import convert
from tfx_dtype_guard.diagnose.targets.messages import ConversionReply, ConversionRequest
from tfx_dtype_guard.redact import first_line, without_data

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


def main(folder: Path) -> None:
    """Answers the request that is in `folder`."""
    request = ConversionRequest.read(folder)
    try:
        run = convert(request, folder)
    except Exception as error:  # each converter has error types of its own
        message = re.sub(_LOCATIONS, "", first_line(error))
        ConversionReply(error=message, ops=_find_blamed_ops(error)).write(folder)
        return

    ConversionReply(converted=True).write(folder)
    try:
        outputs = [run(feed) for feed in request.feeds]
        ConversionReply(converted=True, outputs=outputs).write(folder)
    except Exception as error:
        ConversionReply(converted=True, error=without_data(error, b"")).write(folder)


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
    main(Path(sys.argv[1]))
