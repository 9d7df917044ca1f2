"""What the rules on a failed call of the model have in common."""

from dataclasses import replace

from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.models import Models
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.rules.core.edits import MAX_EDITS, setting
from tfx_dtype_guard.rules.core.problem import Problem

# These are bugs inside the function, to be mended there. Another signature would only hide them.
_BUGS_IN_FUNCTION = (FailureKind.BATCH_OF_ONE, FailureKind.RAISES)


def place_at_call(problem: Problem, failure: RowFailure, plan: Plan, models: Models) -> Problem:
    """Adds the model and the step whose call failed, and edits that try other signatures in its place."""
    if failure.model not in models:  # a custom extractor, which serves them all
        return replace(problem, step="function")
    model_plan = plan.model(failure.model)
    model = models[failure.model]
    if failure.function and failure.function != model.predicts_with:
        return replace(problem, model=model_plan.role, step="function")
    others = [] if failure.kind in _BUGS_IN_FUNCTION else model.other_predictors(model_plan)
    path = (*model_plan.path, "signature_name")
    edits = tuple(setting(path, name, guess=True) for name in others[:MAX_EDITS])
    return replace(problem, model=model_plan.role, step="prediction", edits=edits)
