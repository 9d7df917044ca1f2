"""Finds examples that Transform wrote, and that the Evaluator would send through Transform again."""

from tfx_dtype_guard.diagnose.export.candidate import Candidate
from tfx_dtype_guard.diagnose.export.flat_signature import Use, flatten_signature
from tfx_dtype_guard.diagnose.export.rewiring import RewiredSignature
from tfx_dtype_guard.diagnose.export.transformation import Transformation
from tfx_dtype_guard.evaluator.tensors import flat_values
from tfx_dtype_guard.evidence.export import SecondTransform, TransformedSign
from tfx_dtype_guard.profiling.compare import differs_much
from tfx_dtype_guard.profiling.fit import CONSTANT_CLOSENESS, FitChange

# Where only the labels speak, a model must turn from a bad one into a good one.
_MIN_GAIN = 0.2
_MIN_CORRELATION_GAIN = 0.1


def find_second_transform(candidate: Candidate) -> SecondTransform | None:
    """It counts only the features that a second pass changes, and that reach a prediction or a label."""
    transformation, stage = candidate.transformation, candidate.stage
    if transformation is None or not stage.changed:
        return None
    function = candidate.info.predicts_with
    if function not in candidate.info.signatures:
        return _find_in_label(candidate, transformation)

    signature = flatten_signature(candidate.sample.model.loaded.signatures[function])
    uses: dict[str, list[Use]] = {}
    for name in stage.changed:
        if places := transformation.find_uses(signature, name):
            uses[name] = places
    if not uses:
        return _find_in_label(candidate, transformation)

    rewired = RewiredSignature(signature, uses, candidate.sample)
    skipping = candidate.compare_fit(rewired.score({}), rewired.score(stage.changed))
    sign = _weigh_signs(stage.sign, skipping)
    if sign is None:
        return None
    correlations = skipping.correlations if skipping.is_better else None
    return SecondTransform(function=function, features=tuple(uses), sign=sign, correlations=correlations)


def _weigh_signs(sign: TransformedSign | None, skipping: FitChange) -> TransformedSign | None:
    """`skipping` is what the model would gain from the features as they are."""
    if sign is None:
        return TransformedSign.FIT if _mends_the_model(skipping) else None
    if sign is TransformedSign.FEATURES and skipping.is_worse:  # raw examples may have a namesake of an output
        return None
    if sign is TransformedSign.SCALE and skipping.followed_labels_before and not skipping.is_better:
        return None  # raw data can lie on that scale by chance
    return sign


def _mends_the_model(skipping: FitChange) -> bool:
    """A timid model gains from any larger input too. But it was no worse than a constant, and ranks no better."""
    ranks_better = skipping.after.correlation - skipping.before.correlation > _MIN_CORRELATION_GAIN
    was_bad = ranks_better or skipping.before.closeness < CONSTANT_CLOSENESS
    return skipping.is_better and skipping.gain > _MIN_GAIN and was_bad and skipping.after.is_good


def _find_in_label(candidate: Candidate, transformation: Transformation) -> SecondTransform | None:
    """A preprocessing function makes the label, from one that is transformed already."""
    stage = candidate.stage
    if stage.sign is None:
        return None
    for label in sorted(candidate.labels & stage.changed.keys() & transformation.inputs.keys()):
        function = candidate.info.transformed.get(label, "")
        outputs = candidate.sample.outputs(function) if function in candidate.info.functions else {}
        if label in outputs and differs_much(stage.changed[label], flat_values(outputs[label])):
            return SecondTransform(function=function, features=(label,), sign=stage.sign)
    return None
