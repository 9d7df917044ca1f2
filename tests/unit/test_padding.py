"""Which steps of a label are padding, and which columns mark them."""

import numpy as np
import pytest

from tfx_dtype_guard.evidence.sample import Mask, Padding
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.padding import find_padding

ROWS, STEPS = 30, 6
KEPT = np.arange(STEPS) < 2 + np.arange(ROWS)[:, None] % 3  # half of the steps
TAGS = np.random.default_rng(0).integers(0, 3, (ROWS, STEPS))
SCORES = np.full((ROWS, STEPS, 3), 1 / 3)
SCATTERED = np.random.default_rng(0).permuted(KEPT, axis=1)
MASK = Mask("mask")


def padding_of(labels, mask=None, scores=SCORES, weights=None):
    weight = Column.missing(ROWS) if weights is None else Column(weights)
    return find_padding(Column(labels), Column(scores), weight, [] if mask is None else [(MASK, Column(mask))])


@pytest.mark.parametrize("filler", [-100, -1, 0, 2, 3, 255])
@pytest.mark.parametrize("kept", [KEPT, KEPT[:, ::-1]], ids=["at the end", "at the start"])
def test_a_mask_marks_any_filler(filler, kept):
    assert padding_of(np.where(kept, TAGS, filler), kept) == Padding(filler=filler, share=0.5, masks=(MASK,))


def test_a_filler_that_is_no_class_may_stand_anywhere():
    assert padding_of(np.where(SCATTERED, TAGS, 255), SCATTERED).masks == (MASK,)


@pytest.mark.parametrize(("kept", "filler"), [(KEPT, -1), (SCATTERED, -100)])
def test_some_fillers_need_no_mask(kept, filler):
    assert padding_of(np.where(kept, TAGS, filler)) == Padding(filler=filler, share=0.5)


def test_a_mask_may_be_inverted():
    assert padding_of(TAGS * KEPT, ~KEPT).masks == (Mask("mask", is_inverted=True),)


def test_a_mask_of_only_some_fillers_is_not_offered():
    assert padding_of(np.where(KEPT & SCATTERED, TAGS, -1), KEPT).masks == ()


@pytest.mark.parametrize(
    "labels", [np.eye(3)[TAGS * KEPT], np.eye(3)[TAGS] * KEPT[..., None]], ids=["class 0", "zeros"]
)
def test_one_hot_labels_have_padding_too(labels):
    assert padding_of(labels, KEPT).masks == (MASK,)


@pytest.mark.parametrize("filler", [0, -100, np.nan])
def test_so_have_numbers(filler):
    assert padding_of(np.where(KEPT, TAGS - 0.5, filler), KEPT, scores=SCORES[..., 0]).masks == (MASK,)


def test_the_share_is_of_the_steps_that_count():
    assert padding_of(TAGS * KEPT, KEPT, weights=KEPT * 0.5).share == 0


RARE_TAGS = (np.arange(ROWS * STEPS).reshape(ROWS, STEPS) == 0).astype(int)


@pytest.mark.parametrize(
    ("labels", "mask"),
    [
        pytest.param(TAGS, KEPT, id="the labels under the mask vary"),
        pytest.param(TAGS * SCATTERED, SCATTERED, id="the marked steps are scattered"),
        pytest.param(KEPT * 1, KEPT, id="the mask is the label"),
        pytest.param(RARE_TAGS, KEPT, id="nearly all labels are alike"),
        pytest.param(TAGS * KEPT, None, id="a class at the ends, and no mask"),
        pytest.param(np.where(SCATTERED, TAGS, -1), None, id="unknown tags"),
        pytest.param(np.where(RARE_TAGS, 7, TAGS), None, id="one wrong id at the start of a row"),
    ],
)
def test_there_is_no_padding_where(labels, mask):
    assert padding_of(labels, mask) is None


@pytest.mark.parametrize("labels", [TAGS[:, :1], np.eye(3)[TAGS[:, 0]]], ids=["ids", "one-hot"])
def test_no_other_column_is_read_for_one_class_a_row(labels):
    columns = iter([(MASK, Column(KEPT))])
    assert find_padding(Column(labels), Column(SCORES[:, 0]), Column.missing(ROWS), columns) is None
    assert next(columns)


TOKENS = np.random.default_rng(0).integers(1, 900, (ROWS, STEPS))
SALES = TOKENS * KEPT
IS_CUSTOMER = KEPT & np.roll(KEPT, -1, axis=1)  # ends a step before KEPT does


def masks_among(labels, scores, **columns):
    named = [(Mask(key), Column(values)) for key, values in {"y": labels, **columns}.items()]
    padding = find_padding(Column(labels), Column(scores), Column.missing(ROWS), named)
    return padding and padding.mask_keys


@pytest.mark.parametrize("key", ["attention_mask", "inputMask", "NOT_PADDING", "sample_weight"])
def test_a_name_shows_that_a_real_label_is_a_filler(key):
    assert masks_among(SALES, SCORES[..., 0], **{key: KEPT}) == {key}


@pytest.mark.parametrize("tokens", [TOKENS * KEPT, (TOKENS * KEPT).astype(bytes).astype(object)], ids=["ids", "words"])
def test_so_do_tokens_that_are_padded_alike(tokens):
    assert masks_among(TAGS * KEPT, SCORES, real=KEPT, tokens=tokens) == {"real"}


def test_a_filler_that_is_no_class_needs_neither():
    assert masks_among(np.where(KEPT, TAGS, -1), SCORES, real=KEPT) == {"real"}


@pytest.mark.parametrize(
    ("labels", "scores", "columns"),
    [
        pytest.param(IS_CUSTOMER * 1, SCORES[..., 0], {"prev": KEPT, "bill": SALES}, id="customers leave"),
        pytest.param(SALES, SCORES[..., 0], {"in_stock": KEPT, "p": SALES * 0.9}, id="the stock runs out"),
        pytest.param(TAGS * KEPT, SCORES, {"has_ipad": KEPT, "tokens": TOKENS}, id="the tokens go on"),
        pytest.param(np.maximum(TAGS, 1) * KEPT, SCORES, {"is_on": KEPT}, id="only the label ends alike"),
    ],
)
def test_real_labels_may_end_in_a_run(labels, scores, columns):
    assert masks_among(labels, scores, **columns) is None
