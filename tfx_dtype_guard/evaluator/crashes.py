"""Reads from a metric's exception where it arose."""

import re
import traceback
from types import CodeType

from tensorflow_model_analysis.metrics import metric_util
from tensorflow_model_analysis.metrics.tf_metric_accumulators import TFCompilableMetricsAccumulator

from tfx_dtype_guard import tfma_private
from tfx_dtype_guard.evidence.replay import CrashCause
from tfx_dtype_guard.redact.reading import find_root_cause
from tfx_dtype_guard.trouble import causes

# TFMA's code that finds a row's label and prediction, and that stacks them for Keras.
_PAIRING_CODE = (
    metric_util.to_label_prediction_example_weight.__code__,
    TFCompilableMetricsAccumulator.get_inputs.__code__,
)
# How TensorFlow, numpy and Python refuse a string in place of a number.
_TEXT_FOR_NUMBER = re.compile(r"Cast string to|could not convert string to|invalid literal for int")


def cause_of(error: BaseException) -> CrashCause:
    if _TEXT_FOR_NUMBER.search(str(find_root_cause(error))):
        return CrashCause.TEXT_FOR_NUMBER
    if any(code in _PAIRING_CODE for code in _running_code(error)):
        return CrashCause.PAIRING
    return CrashCause.UNKNOWN


def arose_in_adding(error: BaseException) -> bool:
    """Whether a row caused it. If not, it came from the merge or the result, which depend on all rows."""
    return tfma_private.Adder.add_rows.__code__ in _running_code(error)


def arose_in_merging(error: BaseException) -> bool:
    return any(code.co_name == "merge_accumulators" for code in _running_code(error))


def _running_code(error: BaseException) -> list[CodeType]:
    return [frame.f_code for link in causes(error) for frame, _ in traceback.walk_tb(link.__traceback__)]
