"""A suggestion never makes a model look better than it is. The models here are right about two times in three."""

import functools

import numpy as np
import pytest
import tensorflow as tf
from scipy import special
from sklearn import metrics

from tests.support.configs import config, parse_config
from tests.support.evaluator import evaluate, read_only_result
from tests.support.examples import write_examples
from tests.support.exporting import echo, export, parsing
from tests.support.reports import codes
from tfx_dtype_guard import check

ROWS, STEPS = 200, 8
_dice = np.random.default_rng(0)

# A tagger, which has learned to call the padding 0.
IS_TOKEN = np.arange(STEPS) < _dice.integers(2, 6, (ROWS, 1))
MASK = IS_TOKEN.astype(int)
TAGS = _dice.integers(0, 3, (ROWS, STEPS)) * MASK
_CONFIDENCE = np.where(IS_TOKEN, 1, 6)[..., None]
TAG_SCORES = special.softmax(np.eye(3)[TAGS] * _CONFIDENCE + _dice.normal(size=(ROWS, STEPS, 3)), axis=-1)
ACCURACY = metrics.accuracy_score(TAGS[IS_TOKEN], TAG_SCORES.argmax(-1)[IS_TOKEN])
CROSS_ENTROPY = metrics.log_loss(TAGS[IS_TOKEN], TAG_SCORES[IS_TOKEN])
MASKED = 'example_weight_key: "attention_mask"'

# A classifier.
IDS, SCORES = TAGS[:, 0], TAG_SCORES[:, 0]
NAMES = np.array(["a", "b", "c"])[IDS]
DECISIONS = SCORES.argmax(-1)


def padded(filler, tags=TAGS):
    return np.where(IS_TOKEN, tags, filler)


def tagging(eval_config, model=None, **columns):
    examples = write_examples({"p": TAG_SCORES, **columns})
    return {"examples": examples, "model": model or echo(STEPS, 3), "eval_config": eval_config}


def suggested_number(arguments, report):
    """What the real Evaluator makes of the suggestion, which must get no finding."""
    mended = arguments | {"eval_config": parse_config(report.suggested_eval_config)}
    assert codes(check(**mended)) == []
    return read_only_result(evaluate(**mended))


@pytest.mark.parametrize(
    ("filler", "metric", "code", "right"),
    [
        (-100, "SparseCategoricalAccuracy", "class-id-out-of-range", ACCURACY),
        (-1, "SparseCategoricalCrossentropy", "unknown-label", CROSS_ENTROPY),
        (0, "SparseCategoricalAccuracy", "unmasked-padding", ACCURACY),
    ],
)
def test_the_mask_is_suggested_and_not_the_padded_copy(filler, metric, code, right):
    arguments = tagging(config(metric), y=padded(filler), y_padded=TAGS, attention_mask=MASK)
    report = check(**arguments)
    assert codes(report) == [code]
    assert MASKED in report.suggested_eval_config
    assert "y_padded" not in report.suggested_eval_config
    assert suggested_number(arguments, report) == pytest.approx(right, rel=1e-4)


def test_a_mask_that_a_function_makes_is_suggested():
    tags = ((STEPS,), tf.int64)
    model = export(
        serving_default=parsing(lambda p: {"outputs": p}, p=((STEPS, 3), tf.float32)),
        labels=parsing(lambda y: {"y_xf": tf.maximum(y, 0), "mask": tf.cast(y >= 0, tf.float32)}, y=tags),
    )
    arguments = tagging(config(), model, y=padded(-100))
    assert suggested_number(arguments, check(**arguments)) == pytest.approx(ACCURACY)


def test_a_metric_that_fails_on_masked_padding_gets_the_mask_and_the_copy():
    flags, scores = TAGS == 1, TAG_SCORES[..., 1]
    columns = {"y": padded(-100, flags), "y_padded": padded(0, flags), "attention_mask": MASK, "p": scores}
    arguments = tagging(config("AUC"), echo(STEPS), **columns)
    right = metrics.roc_auc_score(flags[IS_TOKEN], scores[IS_TOKEN])
    assert suggested_number(arguments, check(**arguments)) == pytest.approx(right, rel=1e-3)


@pytest.mark.parametrize(
    "masks", [{}, {"attention_mask": np.maximum(MASK, np.arange(STEPS) < 4)}], ids=["none", "part"]
)
def test_without_a_whole_mask_nothing_is_suggested(masks):
    report = check(**tagging(config(), y=padded(-100), y_padded=TAGS, **masks))
    assert codes(report) == ["class-id-out-of-range"]
    assert report.suggested_eval_config is None
    assert "a weight that is 0 on the padding" in report.findings[0].help
    assert "y_padded" not in report.findings[0].message


def test_a_feature_that_marks_where_the_tags_are_is_no_mask():
    tags = _dice.permuted(TAGS, axis=1)
    report = check(**tagging(config(), y=tags, p=0.1 + 0.7 * np.eye(3)[tags], is_capital=(tags > 0).astype(int)))
    assert codes(report) == []


def suggested_spec(eval_config, model=None, **columns):
    report = check(examples=write_examples({"p": SCORES, **columns}), model=model or echo(3), eval_config=eval_config)
    assert not report.passed
    assert "guard-bug" not in codes(report)
    return report.suggested_eval_config and parse_config(report.suggested_eval_config).model_specs[0]


@pytest.mark.parametrize(
    "flattering",
    [
        pytest.param(np.minimum(IDS, 1), id="a coarser label"),
        pytest.param(DECISIONS, id="the model's own decisions"),
        pytest.param(np.where(np.arange(ROWS) % 2, IDS, DECISIONS), id="a label that the model has corrected"),
    ],
)
def test_only_another_encoding_of_the_label_is_suggested(flattering):
    assert suggested_spec(config(label="kind"), kind=NAMES, kind_v2=flattering) is None
    assert suggested_spec(config(label="kind"), kind=NAMES, kind_v2=flattering, kind_id=IDS).label_key == "kind_id"


def test_a_misspelt_weight_is_not_replaced_by_the_models_hits():
    eval_config = config(model_spec='example_weight_key: "weight"')
    hits = (DECISIONS == IDS) * 1.0
    assert suggested_spec(eval_config, y=IDS, weights=hits) is None
    assert suggested_spec(eval_config, y=IDS, weights=hits, weight_2=IDS + 1.0).example_weight_key == "weight_2"


def test_no_weight_is_offered_before_the_label_can_judge_it():
    eval_config = config(label="lable", model_spec='example_weight_key: "weight"')
    examples = write_examples({"p": SCORES, "label": IDS, "weights": (DECISIONS == IDS) * 1.0})
    report = check(examples=examples, model=echo(3), eval_config=eval_config)
    assert not any("`weights`" in finding.help for finding in report.findings)
    assert report.suggested_eval_config is None
    assert suggested_spec(eval_config, label=IDS, weights=IDS + 1.0).example_weight_key == "weights"


def test_a_misspelt_mask_is_mended_though_the_model_errs_on_the_padding():
    eval_config = config(model_spec='example_weight_key: "attention_masks"')
    report = check(**tagging(eval_config, y=padded(1), attention_mask=MASK))
    assert codes(report) == ["weight-not-found"]
    assert MASKED in report.suggested_eval_config


def test_a_misspelt_label_is_not_replaced_by_stored_decisions():
    assert suggested_spec(config(label="lable"), label=IDS, answer=DECISIONS).label_key == "label"


@functools.cache
def model_that_returns_the_label():
    def serve(p, y):
        return {"probs": p, "hint": tf.one_hot(y, 3) * 0.7 + p * 0.3}

    return export(serving_default=parsing(serve, p=((3,), tf.float32), y=((), tf.int64)))


def test_a_prediction_that_is_made_from_the_label_is_not_suggested():
    assert suggested_spec(config(), model_that_returns_the_label(), y=IDS).prediction_key == "probs"


def test_a_copy_of_an_input_is_not_suggested_as_the_label():
    eval_config = config(label="", model_spec='prediction_key: "hint"')
    assert suggested_spec(eval_config, model_that_returns_the_label(), y=IDS, copy=IDS) is None
