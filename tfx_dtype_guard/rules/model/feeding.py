"""Feeding examples to the model"""

from collections.abc import Iterator, Set
from dataclasses import replace

from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.examples import ExamplesInfo
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.models import Models, quoted
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.evidence.sample import TransformGraphInfo
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.rules.core.facts import share
from tfx_dtype_guard.rules.core.failed_calls import place_at_call
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule
from tfx_dtype_guard.words import did_you_mean, names


@rule("input-not-a-feature", proved_by_sample=True)
def input_not_a_feature(
    plan: Plan, examples: ExamplesInfo, models: Models, scan: Scan, transform_graph: TransformGraphInfo | None
) -> Iterator[Problem]:
    """No feature of the examples has the name of a signature's input.

    The Evaluator feeds inputs by name, from the raw features only. Where one is missing it sends serialized
    examples, and fails with "Fail to call signature func". A TFLite model gets -1 in its place.

    Bad: a signature that takes `bill_length_xf`, evaluated on raw examples.
    Good: a signature that takes serialized examples and applies the Transform layer.
    """
    for failure, failed in _unfed_inputs(examples, models, scan):
        transformed = _outputs_of(transform_graph).union(models[failure.model].transformed)
        notes: tuple[str, ...] = ()
        if transformed.intersection(failure.features):
            advice = "evaluate Transform's `transformed_examples`, or export a signature that takes raw examples"
            notes = ("these are outputs of Transform, but the Evaluator feeds a model from the examples alone",)
        else:
            otherwise = "export a signature that takes serialized examples, or name the inputs after the features"
            advice = did_you_mean(failure.features[0], examples.features, otherwise)
        problem = Problem(
            headline=f"{quoted(failure.function)} takes {names(failure.features)}, which the examples don't have",
            help=advice,
            facts={"features": names(sorted(examples.features))},
            notes=notes,
            rows=failed.rows or None,
            samples=failed.samples,
        )
        yield place_at_call(problem, failure, plan, models)


def _unfed_inputs(examples: ExamplesInfo, models: Models, scan: Scan) -> Iterator[tuple[RowFailure, RowCount]]:
    """The calls with an input that no example could feed."""
    for failure, failed in scan.failures_of(FailureKind.UNFED_INPUT):
        if not examples.features.issuperset(failure.features):
            yield failure, failed
    for name, model in models.items():
        if model.unfed_inputs:  # TFMA makes up a TFLite model's input, so no row fails
            failure = RowFailure(FailureKind.UNFED_INPUT, model=name, function="tflite", features=model.unfed_inputs)
            yield failure, RowCount()


def _outputs_of(transform_graph: TransformGraphInfo | None) -> frozenset[str]:
    return transform_graph.outputs if transform_graph else frozenset()


@rule("input-mismatch")
def input_mismatch(
    plan: Plan, examples: ExamplesInfo, models: Models, scan: Scan, transform_graph: TransformGraphInfo | None
) -> Iterator[Problem]:
    """A feature doesn't fit the input that it is fed to, or the parser in the signature.

    The Evaluator reshapes a feature but never casts it, and makes it sparse only where the schema says so.

    Bad: a signature that parses raw features, evaluated on Transform's `transformed_examples`.
    Good: the same signature on ExampleGen's `examples`.
    """
    for failure, failed in scan.failures_of(FailureKind.PARSE_ERROR):
        cause = f"{names(failure.features)} {failure.detail}"
        problem = Problem(
            headline=f"{quoted(failure.function)} cannot parse {share(failed, scan.rows)}: {cause}",
            help=_parse_advice(failure, examples.features, _outputs_of(transform_graph)),
            rows=failed.rows,
            samples=failed.samples,
        )
        yield place_at_call(problem, failure, plan, models)
    for failure, failed in _misfed_inputs(examples, scan):
        culprit = f"the input {names(failure.features)} of {quoted(failure.function)}"
        problem = Problem(
            headline=f"{culprit} {failure.detail}, in {share(failed, scan.rows)}",
            help=(
                "set `signature_name` to a signature that takes serialized examples, or make the input fit the feature"
            ),
            rows=failed.rows,
            samples=failed.samples,
        )
        yield place_at_call(problem, failure, plan, models)


def _parse_advice(failure: RowFailure, features: Set[str], transformed: Set[str]) -> str:
    if transformed and transformed <= features:
        return "these examples are Transform's output: evaluate the raw ones, from the ExampleGen"
    if failure.features[0] in transformed - features:
        return (
            "the signature parses Transform's output: evaluate `transformed_examples`, "
            "or export a signature for raw examples"
        )
    return "make the examples and the signature's feature spec agree; give an optional feature a default"


def _misfed_inputs(examples: ExamplesInfo, scan: Scan) -> Iterator[tuple[RowFailure, RowCount]]:
    """The calls with an input whose feature exists, but doesn't fit it or is missing from some rows."""
    yield from scan.failures_of(FailureKind.INPUT_MISMATCH)
    for failure, failed in scan.failures_of(FailureKind.UNFED_INPUT):
        if examples.features.issuperset(failure.features):
            yield replace(failure, detail="needs a value, but the feature is missing"), failed


@rule("no-raw-records", proved_by_sample=True)
def no_raw_records(plan: Plan, scan: Scan) -> Iterator[Problem]:
    """The examples are Parquet, and the Evaluator needs serialized records.

    It fails with "Raw examples not found" unless every function that it tries, preprocessing included, takes
    named features.

    Bad: Parquet examples and no `preprocessing_function_names`.
    Good: `tf.Example` records.
    """
    for failure, _ in scan.failures_of(FailureKind.NO_RECORDS):
        function = quoted(failure.function) if failure.function else "its default preprocessing"
        yield Problem(
            headline=f"Parquet has no serialized records, which the Evaluator needs for {function}",
            help=(
                "evaluate tf.Example records, "
                "or name a preprocessing function and a signature that both take named features"
            ),
            model=plan.model(failure.model).role,
        )


@rule("fixed-batch-size", proved_by_sample=True)
def fixed_batch_size(plan: Plan, models: Models, scan: Scan) -> Iterator[Problem]:
    """A signature takes batches of one fixed size.

    The Evaluator's batches vary, and its first has a single row.

    Bad: `tf.TensorSpec([256], tf.string)`
    Good: `tf.TensorSpec([None], tf.string)`
    """
    for failure, _ in scan.failures_of(FailureKind.FIXED_BATCH_SIZE):
        function = quoted(failure.function)
        problem = Problem(
            headline=f"{function} takes batches of exactly {failure.detail}, but the Evaluator's vary in size",
            help="export it with None as the first dimension",
        )
        yield place_at_call(problem, failure, plan, models)
