"""Skew between Transform, the model and serving"""

from collections.abc import Iterator

from tfx_dtype_guard.evidence.export import ExportRun
from tfx_dtype_guard.evidence.models import SERVING
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule
from tfx_dtype_guard.words import names

_MAX_SKEW_NOTES = 4  # differences after the headline's; they all have one cause
_MAX_RERANKED = 0.05  # a share of the rows; rounding alone can swap a few near ties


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


@rule("serving-skew", "warning")
def serving_skew(export_run: ExportRun) -> Iterator[Problem]:
    """`serving_default` ranks classes or rows in another order than the model does on the TransformGraph's outputs.

    The signature most likely skips the preprocessing. One that only adds a softmax, or scales the prediction back to
    the label's units, keeps the order and is no fault.

    Bad: `model(parsed_features)`
    Good: `model(tft_layer(parsed_features))`
    """
    if export_run.reranked > _MAX_RERANKED:
        yield Problem(
            headline=(
                f"`{SERVING}` ranks {export_run.reranked:.0%} of {export_run.rows:,} sampled examples "
                "otherwise than the model does on transformed features"
            ),
            help="apply the Transform layer in the serving signature",
            model="candidate",
            step="prediction",
        )


@rule("serving-needs-label", "warning")
def serving_needs_label(export_run: ExportRun) -> Iterator[Problem]:
    """`serving_default` fails on an example without its label.

    The Evaluator's examples have one. Real requests don't.

    Bad: a serving function that parses the whole `raw_feature_spec()`.
    Good: the label popped from that spec.
    """
    if labels := export_run.labels_needed_to_serve:
        yield Problem(
            headline=f"`{SERVING}` needs the label {names(labels)}, which real requests won't have",
            help="pop the label from the feature spec in the serving function only",
            model="candidate",
        )
