"""Padded sequences of labels."""

import numpy as np

from tests.unit.builder.columns import IDS, MISSING, ROWS
from tests.unit.builder.pieces import compiled, metric, other_label
from tests.unit.rules.case import CRASH, Case, signatures
from tfx_dtype_guard.evidence.plan import OutputKey
from tfx_dtype_guard.evidence.sample import Mask, Padding

MASK = (np.arange(4) <= IDS[:, None]).astype(np.int64)
TAGS = (np.arange(ROWS * 4).reshape(ROWS, 4) // 5 % 3) * MASK
ATTENTION = Mask("attention_mask")


def tagger(filler, *masks, share=0.5, **keywords):
    return {
        "labels": np.where(MASK, TAGS, filler),
        "predictions": 0.125 + 0.625 * np.eye(3)[TAGS],
        "sample": {"paddings": {OutputKey("", ""): Padding(filler=float(filler), share=share, masks=masks)}},
        **keywords,
    }


def padded_with_0(name, *masks, **keywords):
    return Case("unmasked-padding", name, bad=tagger(0, *masks, **keywords), severity="warning")


CROSS_ENTROPY = {"metrics": ["SparseCategoricalCrossentropy"], "crash": CRASH}
HAS_MASK = {"features": frozenset({"label", ATTENTION.key})}
COPY = other_label("label_padded", TAGS)

CASES = [
    Case(
        "unmasked-padding",
        "0, which a feature marks",
        bad=tagger(0, ATTENTION),
        near_misses=[
            tagger(0, ATTENTION, share=0, weights=MASK),
            tagger(0, ATTENTION, share=0.009),
            {"metrics": ["ExampleCount", compiled("SparseCategoricalAccuracy")]},
            {"metrics": [metric("SparseCategoricalCrossentropy", settings={"ignore_class": 0})]},
        ],
        severity="warning",
    ),
    padded_with_0("which a function marks", Mask("mask", "f"), model={"signatures": signatures(f=("mask",))}),
    padded_with_0("which only the TransformGraph marks", Mask("mask", "the TransformGraph")),
    padded_with_0("which a feature marks with 1", Mask("is_padding", is_inverted=True)),
    padded_with_0("beside a weight for each row", ATTENTION, weights=np.ones(ROWS)),
    Case(
        "class-id-out-of-range",
        "padding of -100, beside a mask and a copy that is padded with 0",
        bad=tagger(-100, ATTENTION, other_labels=[COPY]),
        near_misses=[tagger(-100, ATTENTION, share=0, weights=MASK)],
    ),
    Case("class-id-out-of-range", "padding with no mask", bad=tagger(-100, other_labels=[COPY])),
    Case(
        "class-id-out-of-range",
        "masked padding, which crashes",
        bad=tagger(-100, share=0, weights=MASK) | CROSS_ENTROPY,
    ),
    Case(
        "weight-not-found",
        "a misspelled mask",
        bad=tagger(0, ATTENTION, weights=MISSING, weight_key="attention_masks", examples=HAS_MASK),
    ),
    Case(
        "unmasked-padding",
        "beside a weight that is nowhere",
        bad=tagger(0, ATTENTION, weights=MISSING, weight_key="importance", examples=HAS_MASK),
        severity="warning",
        also={"weight-not-found": "error"},
    ),
    Case(
        "label-not-found",
        "beside a mask, whose shape is not to blame",
        bad=tagger(0, weights=MASK) | {"labels": MISSING, "label_key": "lable", "sample": {}, "crash": CRASH},
    ),
    Case("unknown-label", "padding of -1", bad=tagger(-1, ATTENTION)),
]
