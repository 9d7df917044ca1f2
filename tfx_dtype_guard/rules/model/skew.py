"""Skew between Transform, the model and serving"""

from collections.abc import Iterator

from tfx_dtype_guard.evidence.export import ExportRun, TransformedSign
from tfx_dtype_guard.evidence.models import SERVING, Models
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.evidence.sample import SampleInfo
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule
from tfx_dtype_guard.words import names

_MAX_SKEW_NOTES = 4  # differences after the headline's; they all have one cause
_MAX_RERANKED = 0.05  # a share of the rows; rounding alone can swap a few near ties
_MIN_SHOWN_GAIN = 0.01  # in a correlation, which is shown with two decimals
_EFFECTS_OF_WRONG_INPUTS = ("label-order", "label-scale", "prediction-not-finite", "gate-tests-nothing")
_SIGNS = {
    TransformedSign.WIRING: "the pipeline's wiring, or `examples_stage`, says that Transform wrote them",
    TransformedSign.FEATURES: "they have a feature that only Transform writes",
    TransformedSign.SCALE: "a feature is on the scale that Transform gives it, and a second pass takes it off",
    TransformedSign.FIT: "the model fits the labels only where Transform is left out",
}


@rule("narrowed-input", "warning")
def narrowed_input(export_run: ExportRun) -> Iterator[Problem]:
    """The model casts a transformed feature to a dtype that can't hold its values.

    Keras casts to an input's dtype without a word, and the default is float32. Where distinct ids become one it is an
    error. A large number that is used as a magnitude, such as a timestamp, is only rounded, and is no fault.

    Bad: `keras.Input((1,), name="user_id")` before an IntegerLookup, with ids above 2**24.
    Good: the same with `dtype="int64"`.
    """
    for narrowing in export_run.narrowings:
        source, target = narrowing.source_dtype, narrowing.target_dtype
        effect = "distinct ids become one" if narrowing.collides else "values change"
        yield Problem(
            headline=f"`{narrowing.feature}` is {source}, but the model casts it to {target}, and {effect}",
            help=f'give the model\'s input dtype="{source}"',
            facts={"changed": f"{narrowing.changed_rows:,} of {export_run.rows:,} sampled examples"},
            model="candidate",
            step="prediction",
            severity="error" if narrowing.collides else "warning",
        )


@rule("transform-skew")
def transform_skew(export_run: ExportRun) -> Iterator[Problem]:
    """The model's preprocessing is not the TransformGraph's.

    It was exported with another run's vocabulary or statistics, so it sees other inputs than it was trained on.

    Bad: a Trainer that loads the Transform output from a fixed path.
    Good: `tft.TFTransformOutput(fn_args.transform_graph_path)`
    """
    if not export_run.skews:
        return
    skew = export_run.skews[0]  # the model's functions share one Transform layer, so one finding is enough
    first, *others = skew.differences
    yield Problem(
        headline=f"`{skew.function}` differs from the TransformGraph: {first}",
        help="export the model with this run's TransformGraph",
        facts={"sample": f"{export_run.rows:,} examples"},
        notes=tuple(others[:_MAX_SKEW_NOTES]),
        model="candidate",
        step="function",
        explains=("serving-skew", "label-order"),
    )


@rule("transformed-twice")
def transformed_twice(export_run: ExportRun, models: Models, plan: Plan) -> Iterator[Problem]:
    """The examples are Transform's output, and a function that the Evaluator calls applies Transform again.

    Nothing crashes where Transform keeps the raw names, or the raw features are optional. The metrics then describe
    inputs that the model never gets in service.

    Bad: `Evaluator(examples=transform.outputs["transformed_examples"])`, with a signature for raw examples.
    Good: `Evaluator(examples=example_gen.outputs["examples"])`
    """
    twice = export_run.second_transform
    if twice is None:
        return
    if models[plan.candidate.name].untrained and twice.sign is not TransformedSign.WIRING:
        return  # raw examples can show the other signs, and only the model's fit tells them apart
    features = names(twice.features)
    yield Problem(
        headline=f"the examples are transformed already, and `{twice.function}` transforms {features} again",
        help="evaluate the raw examples, or call only functions that take transformed ones",
        facts={"sign": _SIGNS[twice.sign], **_describe_fit(twice.correlations, "without the second pass")},
        notes=() if twice.sign is TransformedSign.WIRING else ('if they are raw, pass `examples_stage="raw"`',),
        model="candidate",
        step="prediction",
        explains=("serving-skew", *_EFFECTS_OF_WRONG_INPUTS),
    )


@rule("serving-skew", "warning", needs_training=True)
def serving_skew(export_run: ExportRun, models: Models, plan: Plan) -> Iterator[Problem]:
    """A serving signature doesn't give the model the transformed features that it was trained on.

    It feeds the model a raw feature, and the model fits the labels better with the transformed one. Or, in a Keras 2
    export, it ranks classes or rows in another order than the model does on the TransformGraph's outputs. A model that
    was trained on a raw feature is no fault, nor is a signature that adds a softmax or un-scales the prediction.

    Bad: `model(parsed_features)`
    Good: `model(tft_layer(parsed_features))`
    """
    if feed := export_run.raw_feed:
        is_evaluated = feed.function == models[plan.candidate.name].predicts_with
        raw, transformed = names(feed.transformed), names(feed.transformed.values())
        yield Problem(
            headline=f"`{feed.function}` feeds the model the raw {raw} in place of Transform's {transformed}",
            help="take these features from the Transform layer's output in the signature",
            facts=_describe_fit(feed.correlations, "with the transformed features"),
            model="candidate",
            step="prediction",
            explains=_EFFECTS_OF_WRONG_INPUTS if is_evaluated else (),
        )
    elif export_run.reranked > _MAX_RERANKED:
        yield Problem(
            headline=(
                f"`{SERVING}` ranks {export_run.reranked:.0%} of {export_run.rows:,} sampled examples "
                "otherwise than the model does on transformed features"
            ),
            help="apply the Transform layer in the serving signature",
            model="candidate",
            step="prediction",
        )


def _describe_fit(correlations: tuple[float, float] | None, mended: str) -> dict[str, str]:
    """Nothing where the fault leaves the correlation as it is, and only moves the scores."""
    if correlations is None or correlations[1] - correlations[0] < _MIN_SHOWN_GAIN:
        return {}
    now, then = correlations
    return {"fit": f"the scores' correlation with the labels is {now:.2f}, and {then:.2f} {mended}"}


@rule("serving-needs-label", "warning")
def serving_needs_label(export_run: ExportRun, models: Models, plan: Plan, sample: SampleInfo) -> Iterator[Problem]:
    """`serving_default` fails on an example without its label.

    The Evaluator's examples have one. Real requests don't.

    Bad: a serving function that parses the whole `raw_feature_spec()`.
    Good: the label popped from that spec.
    """
    labels = export_run.labels_needed_to_serve
    if models[plan.candidate.name].untrained:  # it may ignore an input that the label is made from too
        mixed = {
            source for label in sample.label_origins.values() if len(label.sources) > 1 for source in label.sources
        }
        labels = tuple(label for label in labels if label not in mixed)
    if labels:
        yield Problem(
            headline=f"`{SERVING}` needs the label {names(labels)}, which real requests won't have",
            help="pop the label from the feature spec in the serving function only",
            model="candidate",
        )
