"""Drafts an EvalConfig for a model that has none.

`look.py` calls the model on the sample, and gives a `Table` of numbers. The rest needs no TensorFlow: `candidates.py`
lists what could be each output's label, `choice.py` picks one, `weights.py` and `metrics.py` go on from that, and
`text.py` writes it down.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from google.protobuf import text_format

from tfx_dtype_guard.evidence.draft import Doubt
from tfx_dtype_guard.mending.draft.outline import outline_config
from tfx_dtype_guard.mending.draft.refusal import NoDraft
from tfx_dtype_guard.mending.draft.text import write_config
from tfx_dtype_guard.process_state import KEEPING_WARNING_FILTERS
from tfx_dtype_guard.request import CheckRequest

if TYPE_CHECKING:
    from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

__all__ = ["Draft", "NoDraft", "draft_config"]


@dataclass(frozen=True, kw_only=True)
class Draft:
    """A config that has not been checked yet."""

    text: str  # in text format, with comments that explain each choice
    config: "EvalConfig"
    text_that_lends_labels: str  # the same for a baseline that lacks the function
    needs_signature: bool  # it calls a `transform_features` that the model must first be given
    doubts: tuple[Doubt, ...]


def draft_config(request: CheckRequest) -> Draft:
    """Ignores the request's own config. Raises NoDraft where no output's label can be told."""
    with KEEPING_WARNING_FILTERS:
        from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

        from tfx_dtype_guard.mending.draft.look import look

        outline = outline_config(look(request))
    text = write_config(outline, has_baseline=request.baseline_model is not None)
    return Draft(
        text=text,
        text_that_lends_labels=write_config(outline, has_baseline=True, lends_labels=True),
        config=text_format.Parse(text, EvalConfig()),
        needs_signature=outline.needs_signature,
        doubts=outline.doubts,
    )
