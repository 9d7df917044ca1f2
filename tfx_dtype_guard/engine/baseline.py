"""What a problem means where it is the baseline's. Retraining never changes a baseline, so it has its own way out."""

from collections.abc import Sequence
from dataclasses import replace

from tfx_dtype_guard.engine.merge import BASELINE_NOTE
from tfx_dtype_guard.engine.verdict import Verdict, weigh
from tfx_dtype_guard.evidence.plan import Plan, Threshold
from tfx_dtype_guard.rules import Severities
from tfx_dtype_guard.rules.core.edits import Change, Edit
from tfx_dtype_guard.rules.core.metric_inputs import RARE_SHARE, MetricInputs
from tfx_dtype_guard.rules.core.rule import Hit
from tfx_dtype_guard.rules.core.signal import judges_predictions
from tfx_dtype_guard.rules.data.labels import class_id_out_of_range, unknown_label
from tfx_dtype_guard.rules.model.baseline import meaningless_baseline

_LACKS_A_CLASS = (unknown_label, class_id_out_of_range)  # it is wrong on those rows, and so scores what it deserves
_FUNCTIONS = "preprocessing_function_names"
_SPOILS_NOTE = "a change threshold compares the model with this baseline's result, which means nothing"
_MAY_SPOIL_NOTE = "a change threshold compares the model with this baseline's result"


def under_one_code(verdicts: Sequence[Verdict], severities: Severities) -> list[Verdict]:
    """Makes `meaningless-baseline` of what spoils the baseline's result alone. A crash keeps its own code."""
    spoiling = [verdict for verdict in verdicts if _spoils_baseline(verdict)]
    others = [verdict for verdict in verdicts if not _spoils_baseline(verdict)]
    of_candidate = {_subject(verdict) for verdict in others if verdict.problem.model == "candidate"}
    of_both = of_candidate & set(map(_subject, spoiling))
    alone = [verdict for verdict in spoiling if _subject(verdict) not in of_both and verdict.rule not in _LACKS_A_CLASS]
    return [
        *(_noting_baseline(verdict) if _subject(verdict) in of_both else verdict for verdict in others),
        *(_as_meaningless(verdict, severities) for verdict in alone),
    ]


def _noting_baseline(verdict: Verdict) -> Verdict:
    """Mending the labels or the config mends both models, but a new export leaves the baseline as it is."""
    is_about_export = verdict.problem.model == "candidate" and verdict.problem.step == "prediction"
    return verdict.with_notes(BASELINE_NOTE) if is_about_export else verdict


def _subject(verdict: Verdict) -> tuple[str, str | None]:
    return verdict.rule.code, verdict.problem.output


def _spoils_baseline(verdict: Verdict) -> bool:
    if verdict.inputs is None or verdict.problem.model != "baseline":
        return False
    return verdict.rule.never_crashes or not verdict.inputs.crashes


def _as_meaningless(verdict: Verdict, severities: Severities) -> Verdict:
    inputs = verdict.inputs
    assert inputs is not None
    is_error = verdict.own_severity == "error" and not _hardly_moves_the_result(verdict.problem.rows, inputs)
    problem = replace(
        verdict.problem,
        help="",
        notes=(_SPOILS_NOTE if is_error else _MAY_SPOIL_NOTE,),
        severity="error" if is_error else "warning",
        explains=(),
        explains_crashes_of=(),
    )
    return weigh(meaningless_baseline, Hit(problem, inputs), severities)


def _hardly_moves_the_result(rows: int | None, inputs: MetricInputs) -> bool:
    return rows is not None and rows < RARE_SHARE * inputs.rows_checked and not inputs.gives_non_finite


def with_way_out(verdict: Verdict, plan: Plan) -> Verdict:
    """A rule's own help may call for a new export, which a baseline can't have.

    Its edits stay if they change only the baseline's own ModelSpec. Any other would judge the candidate differently.
    """
    problem = verdict.problem
    if problem.model != "baseline":
        return verdict
    edits = tuple(edit for edit in problem.edits if _changes_only_baseline(edit, plan))
    if problem.step == "function":
        edits += _borrow_labels(plan)
    verdict = replace(verdict, problem=replace(problem, edits=edits))
    if problem.help:
        verdict = verdict.with_notes(f"the usual help, which may take a new export: {problem.help}")
    return verdict.with_help(_way_out(plan))


def changes_baseline(edit: Edit, plan: Plan) -> bool:
    return any(_is_in_baselines_spec(change, plan) for change in edit.changes)


def _changes_only_baseline(edit: Edit, plan: Plan) -> bool:
    return all(_is_in_baselines_spec(change, plan) for change in edit.changes)


def _is_in_baselines_spec(change: Change, plan: Plan) -> bool:
    own_specs = {model.path for model in plan.models} - {plan.candidate.path}
    return any(change.path[: len(spec)] == spec for spec in own_specs)


def _borrow_labels(plan: Plan) -> tuple[Edit, ...]:
    """Where only one model has preprocessing, TFMA gives its outputs to both.

    It is a guess, since the baseline may number its classes in another way.
    """
    candidate = plan.candidate
    baseline = next(model for model in plan.models if model.role == "baseline")
    if not (candidate.functions and baseline.functions):
        return ()
    outcome = "so that it gets this model's labels"
    if baseline.path != candidate.path:
        cleared = Change((*baseline.path, _FUNCTIONS))
        return (Edit(f"remove {_FUNCTIONS} from the baseline's ModelSpec, {outcome}", (cleared,), guess=True),)

    # One ModelSpec stands for both. The two get the names that TFMA would give them.
    own_spec = ("model_specs", 1)
    changes = (
        Change(("model_specs",), source=candidate.path, appends=True),
        Change((*candidate.path, "name"), candidate.name),
        Change((*own_spec, "name"), baseline.name),
        Change((*own_spec, "is_baseline"), True),
        Change((*own_spec, _FUNCTIONS)),
    )
    return (Edit(f"give the baseline its own ModelSpec without {_FUNCTIONS}, {outcome}", changes, guess=True),)


def _way_out(plan: Plan) -> str:
    if not any(threshold.change for threshold in plan.thresholds):
        return "remove the Evaluator's `baseline_model`, which no threshold uses"
    advice = "run once without the Evaluator's `baseline_model`, so that this model can become the baseline"
    if not any(_judges_a_first_model(threshold, plan) for threshold in plan.thresholds):
        return f"add a `value_threshold` on a metric of its quality, and {advice}"
    return advice


def _judges_a_first_model(threshold: Threshold, plan: Plan) -> bool:
    """Change thresholds alone bless no model that has no baseline, and a bound on a count of examples blesses any."""
    is_on_quality = all(map(judges_predictions, plan.metrics_under(threshold)))
    return is_on_quality and bool(threshold.bounds) and not threshold.change
