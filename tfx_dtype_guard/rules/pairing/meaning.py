"""Meaning"""

import math
from typing import Any

import numpy as np

from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.rules.base import Problem, metric_rule
from tfx_dtype_guard.rules.use import Use

_ENOUGH = 20  # rows


def _moments(use: Use) -> tuple[int, float, float, float, float, float] | None:
    """Rows, the means and deviations of labels and predictions, and their correlation."""
    m = use.scored.moments
    if use.scored.prediction.width != 1 or m.pairs < _ENOUGH or not use.fits:
        return None
    return m.pairs, m.label_mean, m.label_spread, m.score_mean, m.score_spread, m.correlation


def _renumbering(confusion: np.ndarray) -> tuple[dict[int, int], float, float] | None:
    """The class that each label is mostly predicted as, where that fits far better; the accuracy now and then."""
    rows = int(confusion.sum())
    labels = np.flatnonzero(confusion.sum(axis=1))
    best = confusion[labels].argmax(axis=1)
    hits = confusion[labels, best]
    # Two labels that are both predicted as one class are a weak model, not another order.
    own = (np.bincount(best)[best] == 1) & (hits > 0.5 * confusion[labels].sum(axis=1)) & (hits >= 3) & (best != labels)
    gain = int((hits - confusion[labels, labels])[own].sum())
    if rows < _ENOUGH or own.sum() < 2 or gain < max(0.1 * rows, 3 * math.sqrt(confusion[labels[own]].sum())):
        return None
    now = int(confusion[labels, labels].sum())
    return dict(zip(labels[own].tolist(), best[own].tolist(), strict=True)), now / rows, (now + gain) / rows


@metric_rule("label-order", "warning", never_crashes=True, doubts_label=True)
def label_order(use: Use) -> Any:
    """The labels seem to number the classes otherwise than the model does.

    Dtypes and shapes agree, and a good model scores badly. It happens when two vocabularies order the classes
    differently, one by frequency and one by name, say.

    Bad: label ids from the data set, for a model that learned Transform's ids.
    Good: the label that the model was trained on.
    """
    confusion, moments = use.scored.confusion, _moments(use)
    if (
        use.fits
        and not use.scored.label[ValueFlag.NO_CLASS].rows > 0.01 * use.ev.scan.rows
        and confusion is not None
        and not use.requirements.same_scale
        and (found := _renumbering(confusion))
    ):
        pairs = ", ".join(f"{label} as {predicted}" for label, predicted in list(found[0].items())[:5])
        seen = f"the model predicts {pairs}; accuracy is {found[1]:.2f}, and would be {found[2]:.2f}"
    elif (
        moments
        and use.requirements.binary_labels
        and not use.scored.label[ValueFlag.OUTSIDE_0_1]
        and moments[5] < -max(0.5, 3 / math.sqrt(moments[0]))
    ):
        seen = f"the scores fall as the label rises: their correlation is {moments[5]:.2f}"
    else:
        return None
    return Problem(
        f"`{use.key}` seems to number the classes in another order than the model",
        "evaluate the label that the model was trained on, made with the same vocabulary",
        {"seen": seen},
        use.option_notes(),
        step="label",
        edits=use.label_edits(),
    )


@metric_rule("label-scale", "warning", never_crashes=True, doubts_label=True)
def label_scale(use: Use) -> Any:
    """The labels seem to be on another scale than the predictions.

    If Transform scaled the label, the model predicts scaled values, and an error against the raw label means nothing.

    Bad: `label_key: "price"`, for a model that learned `price_xf`.
    Good: `label_key: "price_xf"`, or a signature that un-scales its output.
    """
    if not (use.requirements.same_scale and (moments := _moments(use))):
        return None
    _, label_mean, label_spread, mean, spread, correlation = moments
    if not label_spread or (use.prediction.is_probabilities and not use.scored.label[ValueFlag.OUTSIDE_0_1]):
        return None
    stretched = spread > 4 * label_spread or (correlation > 0.7 and spread < label_spread / 4)
    if not stretched and abs(mean - label_mean) < 1.5 * label_spread:
        return None
    return Problem(
        f"`{use.key}` seems to be on another scale than the predictions",
        "evaluate the label that the model was trained on, or un-scale the prediction in the signature",
        {"seen": f"labels are {label_mean:.3g} ± {label_spread:.3g}, predictions {mean:.3g} ± {spread:.3g}"},
        use.option_notes(),
        step="label",
        edits=use.label_edits(),
    )


@metric_rule("label-of-another-output", "warning", never_crashes=True, doubts_label=True)
def label_of_another_output(use: Use) -> Any:
    """One of several outputs follows another label far better than its own.

    A single `label_key` serves every output, and `label_keys` can be crossed.

    Bad: `label_key: "price"`, for the outputs `price` and `days`.
    Good: `label_keys` with an entry for each.
    """
    own = use.ev.sample.correlations.get(use.metric.output_key, 1)
    better = [o for o in use.options if o.correlation > max(0.8, own + 0.3) and use.belongs_to_an_output(o)]
    if not (use.metric.output and use.fits and better and use.ev.sample.beats_chance(better[0].correlation - own)):
        return None
    return Problem(
        f"the output `{use.metric.output}` is scored against `{use.key}`, but seems to predict `{better[0].key}`",
        "give each output its own label in `label_keys`",
        use.label_config() | {"correlation": f"{own:.2f} with the first, {better[0].correlation:.2f} with the second"},
        step="label",
        explains=("label-scale", "label-order"),
        edits=use.label_edits(),
    )
