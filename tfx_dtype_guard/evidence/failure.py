"""Why a row could not be read, decoded or predicted."""

from dataclasses import dataclass

from tfx_dtype_guard.evidence.text_enum import TextEnum


class FailureKind(TextEnum):
    """The step at which a row failed, and how."""

    # Reading and decoding.
    UNREADABLE_FILE = "read"
    NOT_AN_EXAMPLE = "not-example"  # the detail is the payload format that was expected
    TOO_LARGE = "too-large"
    INCONSISTENT_FEATURE = "decode"
    SLICE_NOT_UTF8 = "slice-text"
    # Feeding a function of the model.
    NO_RECORDS = "no-records"  # it takes serialized examples, and Parquet has none
    UNFED_INPUT = "unfed"  # no feature of the batch has the input's name
    INPUT_MISMATCH = "input"
    PARSE_ERROR = "parse"  # in the function's own parser
    FIXED_BATCH_SIZE = "fixed-batch"  # the detail is that size
    UNKNOWN_RANK = "unknown-rank"
    # Calling it.
    BATCH_OF_ONE = "batch-of-one"  # it works on larger batches
    NO_BATCH_AXIS = "batch-axis"
    RAISES = "raises"
    RAISES_ON_GROUPS = "raises-on-groups"  # an extractor that groups rows, so no row can be named


@dataclass(frozen=True, order=True)
class RowFailure:
    """One way in which rows fail. It holds no value of any feature."""

    kind: FailureKind
    detail: str = ""
    model: str = ""
    function: str = ""
    features: tuple[str, ...] = ()  # those at fault
    output: str = ""  # of the function, where that is what lacks a batch axis
