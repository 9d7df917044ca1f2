"""The choices of a draft, on tables of numbers."""

import re

import numpy as np
import pytest

from tfx_dtype_guard.mending.draft import NoDraft
from tfx_dtype_guard.mending.draft.outline import outline_config
from tfx_dtype_guard.mending.draft.table import Feature, Output, Table
from tfx_dtype_guard.mending.draft.text import write_config
from tfx_dtype_guard.profiling.column import Column

ROWS = 1000
dice = np.random.default_rng(3)


def sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


def drawn(logits):
    return (dice.random(ROWS) < sigmoid(logits)).astype(int)


X, NOISE = dice.normal(size=(2, ROWS))
SCORE = sigmoid(3 * X)
TRUTH, SECOND_TRUTH = drawn(3 * X), drawn(3 * X)
WEAK_TRUTH = drawn(0.7 * X)
FAINT_TRUTH = drawn(0.05 * X - 2)
UNRELATED, COIN = drawn(3 * NOISE), drawn(0)
DECISIONS = (SCORE > 0.5).astype(int)
PRICE = 500 + 100 * X + 30 * NOISE
LOGITS = dice.normal(0, 2, (ROWS, 3))
IDS = (LOGITS + dice.gumbel(size=LOGITS.shape)).argmax(1)
WORDS = np.array([b"a", b"b", b"c"], object)


def feature(key, values, function="", sources=None):
    column = Column(np.asarray(values).reshape(ROWS, -1))
    sources = frozenset(sources or [key])
    return Feature(key=key, function=function, column=column, sources=sources, shares=np.full(ROWS, 1 / ROWS))


def made(key, values, *sources, function="transform_features"):
    return feature(key, values, function, sources)


def outline(scores, *features, reads=("x",), table=None, **columns):
    outputs = scores if isinstance(scores, dict) else {"outputs": scores}
    raw = [feature(key, values) for key, values in sorted({"x": X, **columns}.items())]
    return outline_config(
        Table(
            signature="serving_default",
            outputs=tuple(
                Output(name=name, scores=values if values.ndim > 1 else values[:, None], inputs=frozenset(reads))
                for name, values in outputs.items()
            ),
            features=(*raw, *features),
            predicts_dict=len(outputs) > 1,
            **(table or {}),
        )
    )


def labels_of(draft):
    return {head.output.name: head.label.feature.key for head in draft.heads}


def label_of(draft):
    (label,) = labels_of(draft).values()
    return label


def doubted(draft):
    """The names in its doubts."""
    return {name for doubt in draft.doubts for name in re.findall("`(.*?)`", doubt.headline)}


@pytest.mark.parametrize(
    "decoy",
    [
        {"approved": DECISIONS},
        {"approved": TRUTH},
        {"predicted_label": TRUTH},
        {"old_label": DECISIONS},
        {"risk": SCORE},
        {"x_again": X},
    ],
    ids=lambda decoy: next(iter(decoy)),
)
def test_a_bad_model_is_held_to_the_column_that_is_named_like_a_label(decoy):
    assert label_of(outline(SCORE, label=UNRELATED, **decoy)) == "label"


@pytest.mark.parametrize(
    "decoy",
    [{"approved": DECISIONS}, {"pred": TRUTH}, {"risk": sigmoid(3 * X + 0.1 * NOISE)}, {"is_large": (X > 0.4) * 1}],
    ids=lambda decoy: next(iter(decoy)),
)
def test_a_weak_fit_beats_what_looks_like_an_answer_or_a_derived_feature(decoy):
    assert label_of(outline(SCORE, churned=WEAK_TRUTH, **decoy)) == "churned"


def test_stored_decisions_are_no_label_for_a_model_that_follows_nothing_else():
    with pytest.raises(NoDraft, match="`approved` and `churned` could each be the label"):
        outline(SCORE, churned=UNRELATED, approved=DECISIONS)


def test_a_column_that_the_model_gets_perfectly_right_is_doubted():
    assert doubted(outline(SCORE, approved=DECISIONS)) == {"approved"}


def test_an_input_is_never_the_label():
    draft = outline(SCORE, made("flag_xf", TRUTH, "flag"), flag=TRUTH, churned=WEAK_TRUTH, reads=["x", "flag"])
    assert (label_of(draft), draft.doubts) == ("churned", ())
    with pytest.raises(NoDraft, match="no column fits"):
        outline(SCORE, flag=TRUTH, reads=["x", "flag"])


def test_no_stranger_stands_in_for_a_label_that_the_model_reads():
    with pytest.raises(NoDraft, match="`label` looks like the label, but the model's prediction is made from it"):
        outline(SCORE, made("label_xf", TRUTH, "label"), label=TRUTH, is_mobile=WEAK_TRUTH, reads=["x", "label"])


def test_another_signature_that_predicts_gives_no_label():
    assert label_of(outline(SCORE, made("label", DECISIONS, "x", function="classify"), churned=TRUTH)) == "churned"


def test_a_label_that_is_cut_from_the_input_series_is_doubted():
    series = np.stack([X, X + NOISE], 1)
    draft = outline(X, made("label", series[:, 1], "series"), series=series, reads=["series"])
    assert (label_of(draft), doubted(draft)) == ("label", {"label", "series"})


def test_where_the_inputs_are_unknown_only_a_name_makes_a_label():
    unknown = {"reads": [], "table": {"knows_inputs": False}}
    assert label_of(outline(SCORE, flag=TRUTH, label=WEAK_TRUTH, **unknown)) == "label"
    with pytest.raises(NoDraft, match="no column fits"):
        outline(SCORE, flag=TRUTH, **unknown)


@pytest.mark.parametrize("keys", [("clicked", "bought"), ("label_a", "label_b"), ("label", "bought")])
@pytest.mark.parametrize("second", [SECOND_TRUTH, TRUTH], ids=["other values", "a copy"])
def test_two_labels_that_fit_equally_are_both_named(keys, second):
    draft = outline(SCORE, **dict(zip(keys, (TRUTH, second), strict=True)))
    assert doubted(draft) == set(keys)
    assert "equally well" in write_config(draft, has_baseline=False)


def test_of_two_equals_the_less_flattering_is_written():
    worse = min((TRUTH, SECOND_TRUTH), key=lambda labels: np.corrcoef(labels, SCORE)[0, 1])
    (head,) = outline(SCORE, clicked=TRUTH, bought=SECOND_TRUTH).heads
    assert np.array_equal(head.label.feature.column.values.ravel(), worse)


def test_two_labels_from_one_feature_are_both_named():
    draft = outline(SCORE, made("big", TRUTH, "tips"), made("huge", SECOND_TRUTH, "tips"), tips=PRICE)
    assert doubted(draft) == {"big", "huge"}


def test_half_a_labels_name_does_not_settle_it():
    plan = 500 + 100 * X + 5 * NOISE[::-1]
    assert doubted(outline(500 + 100 * X, sales=PRICE, sales_target=plan)) == {"sales", "sales_target"}
    assert outline(SCORE, fraud_label=TRUTH, is_mobile=COIN).doubts == ()


def test_a_plain_case_raises_no_doubt():
    draft = outline(SCORE, made("clicked_xf", TRUTH * 1.0, "clicked"), clicked=TRUTH, is_mobile=COIN, user=range(ROWS))
    assert (label_of(draft), draft.functions, draft.doubts) == ("clicked", [], ())


def test_a_model_that_has_learned_only_the_mean_finds_its_label_by_that():
    draft = outline(sigmoid(0.01 * NOISE - 2), churned=FAINT_TRUTH, a_coin=COIN)
    assert (label_of(draft), doubted(draft)) == ("churned", {"churned", "a_coin"})


def test_what_transform_hands_on_beats_a_better_fit():
    draft = outline(SCORE, churned=UNRELATED, is_mobile=TRUTH, table={"transform_sources": frozenset(["x", "churned"])})
    assert (label_of(draft), doubted(draft)) == ("churned", {"churned", "is_mobile"})


def test_an_inverted_model_keeps_its_label():
    assert label_of(outline(1 - SCORE, churned=TRUTH, is_mobile=1 - WEAK_TRUTH)) == "churned"


@pytest.mark.parametrize("scores, label", [(X, "price_xf"), (500 + 100 * X, "price"), (NOISE[::-1], "price_xf")])
def test_the_label_is_on_the_scale_of_the_prediction(scores, label):
    assert label_of(outline(scores, made("price_xf", (PRICE - 500) / 100, "price"), price=PRICE)) == label


def test_the_ids_are_those_of_the_vocabulary_that_the_model_learned():
    assert label_of(outline(LOGITS, made("label_xf", IDS, "label"), label=(IDS + 1) % 3)) == "label_xf"


def test_a_label_that_merges_classes_is_passed_over():
    assert label_of(outline(LOGITS, made("label_xf", IDS.clip(max=1), "label"), label=IDS)) == "label"


@pytest.mark.parametrize("key", ["label", "species"])
def test_no_stranger_stands_in_for_a_label_that_holds_strings(key):
    with pytest.raises(NoDraft, match=f"`{key}` looks like the label, but it holds strings"):
        outline(LOGITS, island=dice.permutation(IDS), **{key: WORDS[IDS]})


def test_ids_stand_in_for_their_strings():
    assert label_of(outline(LOGITS, label=WORDS[IDS], species=IDS)) == "species"


def test_a_label_with_gaps_is_still_the_label():
    lengths = (np.arange(ROWS) % 10 > 0).astype(int)
    column = Column(TRUTH[lengths > 0], lengths)
    gaps = Feature(key="clicked", column=column, sources=frozenset(["clicked"]), shares=np.ones(ROWS))
    assert label_of(outline(SCORE, gaps, is_mobile=COIN)) == "clicked"


def test_no_stranger_stands_in_for_lists_of_class_ids():
    rows, ids = np.nonzero(LOGITS + dice.logistic(size=LOGITS.shape) > 0)
    column = Column(ids, np.bincount(rows, minlength=ROWS))
    topics = Feature(key="topics", column=column, sources=frozenset(["topics"]), shares=np.ones(ROWS))
    with pytest.raises(NoDraft, match="`topics` looks like the label, but it doesn't fit"):
        outline(sigmoid(LOGITS), topics, island=dice.permutation(IDS))


@pytest.mark.parametrize("scores", [LOGITS, sigmoid(LOGITS), sigmoid(LOGITS[:, :2])], ids=["logits", "three", "two"])
def test_flags_in_columns_of_their_own_are_no_class_ids(scores):
    flags = {key: drawn(logits) for key, logits in zip(("toxic", "insult", "threat"), LOGITS.T, strict=True)}
    with pytest.raises(NoDraft, match=r"`toxic`(,| and) `insult`.* each follow one of the"):
        outline(scores, **flags)


def test_a_softmax_of_two_keeps_its_label_beside_the_opposite_flag():
    assert label_of(outline(np.stack([1 - SCORE, SCORE], 1), label=TRUTH, stayed=1 - WEAK_TRUTH)) == "label"


@pytest.mark.parametrize(
    "scores, labels, is_doubted",
    [
        (100 * SCORE, TRUTH, True),
        (0.5 + 0.3 * X, TRUTH, True),
        (3 * X, TRUTH, False),
        (X, FAINT_TRUTH, False),
        (0.1 * X + 2, 1 - FAINT_TRUTH, False),
    ],
    ids=["percent", "a linear fit", "logits", "with class weights", "of a common flag"],
)
def test_scores_that_are_unlike_logits_are_doubted(scores, labels, is_doubted):
    assert doubted(outline(scores, label=labels)) == ({"outputs"} if is_doubted else set())


def test_a_score_is_the_label_where_nothing_else_is_on_its_scale():
    assert label_of(outline(500 + 100 * X, score=PRICE, is_mobile=COIN, user=range(ROWS))) == "score"


def test_padding_that_only_the_tokens_show_is_doubted():
    logits = dice.normal(size=(ROWS, 4, 3))
    tags = (logits + dice.gumbel(size=logits.shape)).argmax(-1)
    tokens = dice.integers(1, 99, tags.shape)
    is_real = np.arange(4) < dice.integers(1, 5, (ROWS, 1))
    assert outline(logits, tags=tags, tokens=tokens, reads=["tokens"]).doubts == ()
    assert doubted(outline(logits, tags=tags * is_real, tokens=tokens * is_real, reads=["tokens"])) == {"tokens"}


def test_tags_that_vary_in_length_are_named():
    logits = dice.normal(0, 2, (ROWS, 4, 3))
    lengths = dice.integers(1, 5, ROWS)
    ids = (logits + dice.gumbel(size=logits.shape)).argmax(-1)[np.arange(4) < lengths[:, None]]
    tags = Feature(key="tags", column=Column(ids, lengths), sources=frozenset(["tags"]), shares=np.ones(ROWS))
    with pytest.raises(NoDraft, match="`tags` looks like the label, but it varies in length"):
        outline(logits, tags)


def test_an_id_that_the_signature_hands_on_is_not_scored():
    draft = outline({"p": SCORE, "group": COIN}, label=TRUTH, group=COIN, is_mobile=UNRELATED, reads=["x", "group"])
    assert (labels_of(draft), draft.doubts) == ({"p": "label"}, ())


@pytest.mark.parametrize("label", [IDS, WORDS[IDS]], ids=["ids", "strings"])
def test_the_top_k_ids_fit_no_label(label):
    with pytest.raises(NoDraft, match="`label` looks like the label"):
        outline(np.argsort(-LOGITS)[:, :2], label=label)


def test_tiny_outputs_are_told_apart():
    draft = outline({"dose": 1e-6 * X, "level": 1e-6 * NOISE}, dose=1e-6 * X, level=1e-6 * NOISE)
    assert labels_of(draft) == {"dose": "dose", "level": "level"}


def test_tiny_probabilities_still_restate_their_logits():
    logits = (X - 15).astype("float32")
    draft = outline({"logit": logits, "p": sigmoid(logits)}, label=TRUTH)
    assert (labels_of(draft), draft.doubts) == ({"p": "label"}, ())


def test_outputs_keep_the_labels_that_they_are_named_after():
    draft = outline({"price": NOISE, "days": X}, price=X + 0.1 * NOISE, days=NOISE + 0.1 * X)
    assert labels_of(draft) == {"price": "price", "days": "days"}


def test_outputs_with_correlated_labels_each_get_their_own():
    other = 0.8 * X + 0.6 * NOISE
    blur = dice.normal(0, 0.3, (2, ROWS))
    draft = outline({"output_0": X, "output_1": other}, price=other + blur[0], days=X + blur[1])
    assert (labels_of(draft), draft.doubts) == ({"output_0": "days", "output_1": "price"}, ())


def test_two_heads_may_learn_one_label():
    draft = outline({"main": SCORE, "aux": sigmoid(2 * X + NOISE)}, label=TRUTH, is_mobile=COIN)
    assert labels_of(draft) == {"main": "label", "aux": "label"}


def test_an_output_with_no_label_is_not_dropped_silently():
    draft = outline({"score": SCORE, "embedding": dice.normal(size=(ROWS, 8))}, label=TRUTH)
    assert (labels_of(draft), "embedding" in doubted(draft)) == ({"score": "label"}, True)


WEIGHTS = dice.uniform(0.5, 2, ROWS)


@pytest.mark.parametrize(
    "columns, weight",
    [
        ({"sample_weight": WEIGHTS}, "sample_weight"),
        ({"body_weight": WEIGHTS}, None),
        ({"weight": WEIGHTS, "reads": ["x", "weight"]}, None),
        ({"weight": WEIGHTS, "sample_weight": WEIGHTS[::-1]}, None),
        ({"sample_weight": 0.1 + (DECISIONS == TRUTH)}, None),
        ({"sample_weight": WEIGHTS - 1}, None),
    ],
    ids=["plain", "of a body", "an input", "two", "hides errors", "negative"],
)
def test_only_a_plain_weight_is_used(columns, weight):
    (head,) = outline(SCORE, label=TRUTH, **columns).heads
    assert getattr(head.weighting.weight, "key", None) == weight


def test_a_function_may_not_hide_a_raw_label():
    weight = made("weight", WEIGHTS, "user")
    with pytest.raises(NoDraft, match="would hide it"):
        outline(LOGITS, made("label", IDS.clip(max=1), "label"), weight, label=IDS)


_SHARE = TRUTH.mean()


@pytest.mark.parametrize(
    "scores, labels, blind",
    [
        (SCORE, TRUTH, 0.5),
        (3 * X, TRUTH, -_SHARE * np.log(_SHARE) - (1 - _SHARE) * np.log(1 - _SHARE)),
        (LOGITS, IDS, np.bincount(IDS).max() / ROWS),
        (500 + 100 * X, PRICE, PRICE.var()),
    ],
    ids=["auc", "cross-entropy", "accuracy", "squared error"],
)
def test_the_bound_refuses_a_blind_model_and_owes_nothing_to_this_one(scores, labels, blind):
    good, bad = (outline(each, label=labels).heads[0].metrics[0].bound for each in (scores, scores[::-1]))
    assert good == bad
    assert good.blind == pytest.approx(blind)
    assert (good.value - blind) * good.direction.value > 0


def test_no_name_can_break_out_of_a_comment_or_a_string():
    text = write_config(outline(SCORE, **{'a"\nslicing_specs {}': TRUTH}), has_baseline=False)
    assert 'label_key: "a\\"\\nslicing_specs {}"' in text
    assert text.splitlines().count("slicing_specs {}") == 1
