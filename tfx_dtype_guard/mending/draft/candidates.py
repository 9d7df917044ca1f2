"""Lists the columns that could be an output's label, with what speaks for and against each."""

from dataclasses import dataclass, replace

import numpy as np

from tfx_dtype_guard.evidence.draft import Doubt
from tfx_dtype_guard.mending.draft.naming import (
    Sign,
    is_no_label,
    names_a_mask,
    names_a_score,
    preprocesses,
    sign_of_name,
)
from tfx_dtype_guard.mending.draft.pairing import Pairing, Task, pair
from tfx_dtype_guard.mending.draft.table import Feature, Output, Table
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.flattery import MeantLabel
from tfx_dtype_guard.words import batch_shape

_ALSO_A_COORDINATE = "y"  # so it is no fault if the model reads it
_BINARY_CLASSES = 2
_CATEGORICAL_SHARE = 0.9  # of the rows repeat another's value, in a feature that holds categories


@dataclass(frozen=True, kw_only=True, eq=False)
class Candidate:
    """A column, as the label of one output. One that can't serve competes too, so that no stranger takes its place."""

    feature: Feature
    sources: frozenset[str]  # the raw features that it is made from, and the output is not
    sign: Sign
    pairing: Pairing | None = None
    obstacle: Doubt | None = None  # why a config can't name it
    is_suspect: bool = False  # it may be a model's stored answer, or a copy of an input
    is_set_by_an_input: bool = False  # as a derived feature is, and hardly any real label

    @property
    def correlation(self) -> float:
        return self.pairing.fit.correlation if self.pairing else 0

    @property
    def strength(self) -> float:
        """A model may have its classes the wrong way round, and that is still its label."""
        return abs(self.correlation)

    @property
    def closeness(self) -> float:
        return self.pairing.fit.closeness if self.pairing else 0

    @property
    def follows(self) -> bool:
        """Whether it goes with the predictions by more than chance."""
        return self.pairing is not None and self.strength > self.pairing.correlation_by_chance

    @property
    def is_in_range(self) -> bool:
        return self.pairing is not None and self.pairing.is_in_range


def list_candidates(output: Output, table: Table) -> list[Candidate]:
    candidates = (_as_candidate(feature, output, table) for feature in table.features if not is_no_label(feature.key))
    return [candidate for candidate in candidates if candidate and _is_plausible(candidate)]


def _as_candidate(feature: Feature, output: Output, table: Table) -> Candidate | None:
    sources = feature.sources - output.inputs
    candidate = Candidate(feature=feature, sources=sources, sign=_sign(feature, sources, output, table))
    if not _is_hidden_from_model(candidate, output, table):
        return _as_leak(candidate)
    if pairing := pair(feature.column, output, table.features):
        is_suspect = candidate.sign < Sign.LABEL and _is_suspect(feature, pairing, output, table)
        sign = min(candidate.sign, Sign.TRANSFORMED) if is_suspect else candidate.sign
        candidate = replace(candidate, pairing=pairing, sign=sign, is_suspect=is_suspect)
        is_set = candidate.follows and any(_is_set_by(feature, other) for other in table.raw_inputs)
        return replace(candidate, is_set_by_an_input=is_set)
    return _as_unusable(candidate, output)


def _as_unusable(candidate: Candidate, output: Output) -> Candidate:
    """No metric takes the column. Its fit is that of the numbers which a TransformGraph might make of it."""
    feature = candidate.feature
    if feature.column.is_string:
        numbers, obstacle = _number_strings(feature.column, output), _holds_strings(feature)
    elif padded := _as_padded(feature.column, output):
        numbers, obstacle = padded, _varies_in_length(feature)
    else:
        numbers, obstacle = _as_multi_hot(feature.column, output), _does_not_fit(feature, output)
    return replace(candidate, pairing=pair(numbers, output, ()) if numbers else None, obstacle=obstacle)


def _sign(feature: Feature, sources: frozenset[str], output: Output, table: Table) -> Sign:
    """What is made from `label` is a label too."""
    signs = [sign_of_name(feature.key, output.name)]
    signs += [min(sign_of_name(source, output.name), Sign.LABEL) for source in sources]
    if sources and sources <= table.transform_sources and sources.isdisjoint(table.inputs):
        signs.append(Sign.TRANSFORMED)
    return max(signs)


def _is_hidden_from_model(candidate: Candidate, output: Output, table: Table) -> bool:
    """Where the data can't show it, it takes a label's name."""
    feature = candidate.feature
    if table.knows_inputs and not feature.sources <= table.inputs:
        return True
    if candidate.sign < Sign.LABEL or (feature.function and not preprocesses(feature.function)):
        return False
    if candidate.sources:  # only another output reads it
        return True
    return bool(feature.function) and (not table.knows_inputs or _is_cut_from_series(feature, output, table))


def _is_cut_from_series(feature: Feature, output: Output, table: Table) -> bool:
    """A forecaster reads the start of a series whose rest is its label."""
    sources = [other for other in table.features if not other.function and other.key in feature.sources]
    if not sources or _copies_an_input(feature, table):
        return False
    return all(other.column.row_lengths.max() > 1 and not sign_of_name(other.key, output.name) for other in sources)


def _as_leak(candidate: Candidate) -> Candidate | None:
    feature = candidate.feature
    if feature.function or feature.key == _ALSO_A_COORDINATE or candidate.sign is not Sign.LABEL:
        return None
    headline = f"`{feature.key}` looks like the label, but the model's prediction is made from it"
    obstacle = Doubt(headline, "take it out of the model's inputs; if it is no label, write an `eval_config`")
    return replace(candidate, sources=feature.sources, obstacle=obstacle)


def _is_suspect(feature: Feature, pairing: Pairing, output: Output, table: Table) -> bool:
    """A `score` or a `mask` is some tasks' label, but more often it is not."""
    labels = pairing.label.values
    is_mask = names_a_mask(feature.key) and labels.max() <= 1
    if is_mask or names_a_score(feature.key) or _copies_an_input(feature, table):
        return True
    if not feature.function and output.profile.is_probabilities and (labels != np.rint(labels)).any():
        return True  # so do the scores of an earlier model look
    if pairing.task is Task.DECISIONS:
        return bool(np.array_equal(labels, pairing.prediction.values))
    no_column = Column.missing(len(labels))
    unknown_label = MeantLabel(label=no_column, scores=pairing.prediction.values, weight=no_column)
    return unknown_label.is_flattered_by("", pairing.label, is_made_from_label=False)


def _copies_an_input(feature: Feature, table: Table) -> bool:
    return any(np.array_equal(feature.column.values.ravel(), other.column.values.ravel()) for other in table.raw_inputs)


def _is_set_by(feature: Feature, other: Feature) -> bool:
    """Whether it only rises or only falls with the other, or has one value for each of the other's categories."""
    values, others = feature.column.dense, other.column.dense
    if values is None or others is None or feature.column.is_string or not values.size == others.size == len(values):
        return False
    order = np.argsort(others.ravel(), kind="stable")
    changes = np.diff(values.ravel()[order].astype(np.float64))
    if (changes >= 0).all() or (changes <= 0).all():
        return True
    stays_in_category = others.ravel()[order][1:] == others.ravel()[order][:-1]
    return bool(stays_in_category.mean() > _CATEGORICAL_SHARE and not changes[stays_in_category].any())


def _number_strings(column: Column, output: Output) -> Column | None:
    """Gives each string the class that the model favours on it. None if they are too many to be its classes."""
    values = column.dense
    if values is None or values.size * output.width != output.scores.size:
        return None
    strings, codes = np.unique(values.ravel(), return_inverse=True)
    if len(strings) > max(output.width, _BINARY_CLASSES):
        return None
    if output.width == 1:
        return Column(codes.reshape(values.shape))
    scores = output.scores.reshape(-1, output.width)
    favour = np.zeros((len(strings), output.width))
    np.add.at(favour, codes, scores - scores.mean(axis=0))
    return Column(favour.argmax(axis=1)[codes].reshape(values.shape))


def _as_padded(column: Column, output: Output) -> Column | None:
    """Of sequences that vary in length, where the output has a vector for each step. NaN fills each row."""
    _, *steps, _ = output.scores.shape
    lengths = column.row_lengths
    if len(steps) != 1 or lengths.min() == lengths.max() or lengths.max() > steps[0]:
        return None
    is_real = np.arange(steps[0]) < lengths[:, None]
    padded = np.full(is_real.shape, np.nan)
    padded[is_real] = column.values.ravel()
    return Column(padded)


def _as_multi_hot(column: Column, output: Output) -> Column | None:
    """Of lists of class ids, which no metric takes."""
    ids = column.values.ravel()
    if output.scores[0].size != output.width or not ids.size or not np.isin(ids, np.arange(output.width)).all():
        return None
    flags = np.zeros(output.scores.shape).reshape(-1, output.width)
    flags[column.row_of_cell, ids.astype(np.int64)] = 1
    return Column(flags)


def _holds_strings(feature: Feature) -> Doubt:
    return Doubt(
        f"{feature.described} looks like the label, but it holds strings, and no function numbers them",
        "give the `transform_graph` that the model was trained with",
    )


def _varies_in_length(feature: Feature) -> Doubt:
    return Doubt(
        f"{feature.described} looks like the label, but it varies in length, and the Evaluator needs one shape",
        "pad it in a preprocessing function, and make a weight that is 0 on the padding",
    )


def _does_not_fit(feature: Feature, output: Output) -> Doubt:
    shape = batch_shape(output.scores.shape[1:])
    return Doubt(
        f"{feature.described} looks like the label, but it doesn't fit a prediction of the shape {shape}",
        "give the `transform_graph` that the model was trained with, or write an `eval_config`",
    )


def _is_plausible(candidate: Candidate) -> bool:
    if candidate.sign >= Sign.LABEL or candidate.follows:
        return True
    if candidate.pairing is None or candidate.is_suspect:
        return False
    labels = candidate.pairing.label.values
    distinct = len(np.unique(labels))
    numbers_the_rows = distinct == labels.size > _BINARY_CLASSES and candidate.feature.column.dtype == "int64"
    return candidate.is_in_range and distinct > 1 and not numbers_the_rows
