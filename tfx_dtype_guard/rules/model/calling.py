"""Calling the model"""

from collections.abc import Iterator
from dataclasses import replace

from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.models import SERVING, ModelInfo, Models, quoted
from tfx_dtype_guard.evidence.plan import ModelPlan, Plan
from tfx_dtype_guard.evidence.sample import SampleInfo, ServedPredictions
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.rules.core.edits import setting
from tfx_dtype_guard.rules.core.facts import config_fact, share
from tfx_dtype_guard.rules.core.failed_calls import place_at_call
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule
from tfx_dtype_guard.words import names

_SERVED_MARGIN = 0.05  # of correlation with the label; a signature that only adds a softmax or rounds moves it less


@rule("batch-of-one", proved_by_sample=True)
def batch_of_one(plan: Plan, models: Models, scan: Scan) -> Iterator[Problem]:
    """A function works on batches, but not on a single row.

    A squeeze without an axis removes the batch axis when it is 1, and the Evaluator's first batch has one row.

    Bad: `tf.squeeze(x)`
    Good: `tf.squeeze(x, axis=1)`
    """
    failures = scan.failures_of(FailureKind.BATCH_OF_ONE)
    if not failures:
        return
    failure, _ = failures[0]  # one squeeze can fail in several ways, and the advice is the same for all
    seen = f"{names([failure.output])} is {failure.detail}" if failure.output else failure.detail
    problem = Problem(
        headline=f"{quoted(failure.function)} fails on a batch of one row, which is how the Evaluator starts",
        help="give each `tf.squeeze` an `axis`",
        facts={"seen": seen},
    )
    yield place_at_call(problem, failure, plan, models)


@rule("no-batch-axis", proved_by_sample=True)
def no_batch_axis(plan: Plan, models: Models, scan: Scan) -> Iterator[Problem]:
    """An output is not a tensor with one entry for each row.

    The Evaluator splits every output along its first axis. It calls a Keras model directly where it can, and then
    cannot handle a list of outputs.

    Bad: a signature that also returns the model's version as a scalar.
    Good: the version repeated for each row, or left out.
    """
    for failure, _ in scan.failures_of(FailureKind.NO_BATCH_AXIS):
        is_unnamed = failure.output == failure.function  # an output that is in no dict goes by its function's name
        output = "the output" if is_unnamed else f"the output {names([failure.output])}"
        problem = Problem(
            headline=f"{output} of {quoted(failure.function)} has no batch axis: for one row it is {failure.detail}",
            help="return a tensor, or a dict of tensors, with one entry for each row; or set `signature_name`",
        )
        yield place_at_call(problem, failure, plan, models)


@rule("unknown-rank-input", proved_by_sample=True)
def unknown_rank_input(plan: Plan, models: Models, scan: Scan) -> Iterator[Problem]:
    """A function fails, and has an input of unknown rank.

    The Evaluator reshapes each feature to its input's shape. Where the input has no shape, it passes `[batch, 1]`.

    Bad: `tf.TensorSpec(None, tf.float32, "x")`, where the function expects `[batch]`.
    Good: `tf.TensorSpec([None], tf.float32, "x")`
    """
    for failure, failed in scan.failures_of(FailureKind.UNKNOWN_RANK):
        problem = Problem(
            headline=f"{quoted(failure.function)} fails, and its input {names(failure.features)} has unknown rank",
            help=(
                "give the input a shape, such as tf.TensorSpec([None], ...), "
                "so that the Evaluator can fit the feature to it"
            ),
            facts={"seen": failure.detail},
            rows=failed.rows,
            samples=failed.samples,
        )
        yield place_at_call(problem, failure, plan, models)


@rule("model-raises")
def model_raises(plan: Plan, models: Models, scan: Scan) -> Iterator[Problem]:
    """A function of the model, or a custom extractor, raises on some examples.

    The Evaluator never drops a row, so one is enough to crash it. That includes a function that fails only on a batch
    in which no example has some optional feature.

    Bad: an id beyond the end of an embedding, in one example of a million.
    Good: a bucket for ids that are out of range.
    """
    note = "what could be data in the error's text is left out; call the function on that record to see all of it"
    for failure, failed in scan.failures_of(FailureKind.RAISES):
        problem = Problem(
            headline=f"{quoted(failure.function)} raises on {share(failed, scan.rows)}",
            help="mend those examples, or make the function accept them",
            facts={"error": failure.detail},
            notes=(note,),
            rows=failed.rows,
            samples=failed.samples,
        )
        if failure.features:
            problem = _for_missing_features(problem, failure)
        yield place_at_call(problem, failure, plan, models)
    for failure, _ in scan.failures_of(FailureKind.RAISES_ON_GROUPS):
        yield Problem(
            headline=f"{quoted(failure.function)} raises on these examples",
            help="mend the examples, or make the extractors accept them",
            facts={"error": failure.detail},
            notes=("they group the examples, so they ran on all at once, and no single record can be named",),
            step="function",
        )


def _for_missing_features(problem: Problem, failure: RowFailure) -> Problem:
    """It gives no count: such examples may pass in a batch with others."""
    note = "a batch in which no example has it is enough, and the Evaluator's first batches have one example"
    return replace(
        problem,
        headline=f"{quoted(failure.function)} raises on examples that lack {names(failure.features)}",
        help="fill in a default, as tf.io.FixedLenFeature's `default_value` does; or give every example the feature",
        notes=(note,),
        rows=None,
    )


@rule("signature-bypassed", needs_training=True)
def signature_bypassed(plan: Plan, models: Models, sample: SampleInfo) -> Iterator[Problem]:
    """The Evaluator scores something other than `serving_default`, although that predicts the labels better.

    With no `signature_name` it prefers the bare Keras model, where its inputs are named like features, and then a
    signature called `predict`. Any preprocessing in `serving_default` is skipped, and the numbers are not those of
    the model that you serve.

    Bad: no `signature_name`, and a `serving_default` that scales its inputs.
    Good: `signature_name: "serving_default"`
    """
    if sample.served is None:
        return
    evaluated, served = sample.served.evaluated, sample.served.served
    serving_is_better = served > evaluated + _SERVED_MARGIN and sample.beats_chance(served)
    if not serving_is_better:
        return
    for model_plan in plan.models:
        if model_plan.role == "candidate":
            yield _bypass_problem(model_plan, models[model_plan.name], sample.served)


def _bypass_problem(model_plan: ModelPlan, model: ModelInfo, correlations: ServedPredictions) -> Problem:
    path = (*model_plan.path, "signature_name")
    correlation = f"with the label: {correlations.evaluated:.2f}, and {correlations.served:.2f} when served"
    return Problem(
        headline=f"the Evaluator would score {quoted(model.predicts_with)}, which predicts otherwise than `{SERVING}`",
        help=f'set signature_name="{SERVING}"',
        facts={**config_fact(path), "correlation": correlation},
        model=model_plan.role,
        step="prediction",
        explains=("label-order", "label-scale"),
        edits=(setting(path, SERVING),),
    )
