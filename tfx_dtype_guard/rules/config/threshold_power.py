"""What the thresholds test"""

import math
import statistics
from collections.abc import Iterator, Sequence

import numpy as np

from tfx_dtype_guard.evidence.chance import MIN_TELLING_ROWS
from tfx_dtype_guard.evidence.gate import Contest, Gate, Signal
from tfx_dtype_guard.evidence.models import Models, all_metrics
from tfx_dtype_guard.evidence.plan import Metric, Plan, Threshold
from tfx_dtype_guard.evidence.scales import Direction
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.rules.core.facts import config_fact
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule
from tfx_dtype_guard.rules.core.signal import judges_predictions
from tfx_dtype_guard.words import count, score

_DEVIATIONS = 2.5  # of the shuffles' scores; a model that ignores its input gets further about once in forty times
_ROUNDING = 1e-6  # relative: a sum of float32s depends on their order
_MAX_LISTED = 4  # thresholds, so that the finding stays short

# No bound on these refuses a model that always gives one answer.
_BEST_WITH_ALL_YES = ("Recall", "TPR", "TruePositives", "TP", "FalseNegatives", "FN", "MissRate", "FNR")
_BEST_WITH_ALL_NO = ("Specificity", "TNR", "TrueNegatives", "TN", "FalsePositives", "FP", "FallOut", "FPR")


@rule("gate-tests-nothing", "warning", needs_training=True)
def gate_tests_nothing(
    plan: Plan, models: Models | None, all_predictions: Scan, gate: Gate | None
) -> Iterator[Problem]:
    """The model would be blessed, although it scores no better than one that ignores its input.

    With 0.1% positives, a model that always says no has an accuracy of 0.999. So it is with a tagger whose padding
    counts. TFMA's metrics score the model on the sample, then its predictions shuffled among the rows (a ranker's
    within each query), then a constant. A model that follows its labels gets no finding, however low the bounds,
    and nor does one that they refuse.

    Bad: only `BinaryAccuracy` of at least 0.99, and a model that finds none of the rare positives.
    Good: a bound on `AUC` or `Recall` beside it.
    """
    contest = gate.contest if gate else None
    if gate is None or contest is None or not contest.blesses_blind:
        return
    metrics = [metric for metric in all_metrics(plan, models) if judges_predictions(metric)]
    judging = [threshold for threshold in plan.thresholds if threshold.metric_among(metrics)]
    judging = [threshold for threshold in judging if threshold.key in contest.own]
    if not judging or any(_beats_shuffles(contest, threshold, metrics) for threshold in judging):
        return
    if not _could_show_a_good_model(gate, contest, judging):
        return
    comparisons = dict.fromkeys(_compare(gate, contest, threshold) for threshold in judging)
    yield Problem(
        headline=f"this model would be blessed, although its `{judging[0].name}` is no better than "
        "that of a model that ignores its input",
        help=f"look at the training; then {_advise(gate, contest, judging, metrics)}",
        facts=config_fact(judging[0].path) | {"seen": ". ".join(list(comparisons)[:_MAX_LISTED])},
        notes=(
            f"the scores are those of {count(gate.rows, 'example')}",
            *_padding_note(judging[0], plan, all_predictions),
        ),
    )


def _beats_shuffles(contest: Contest, threshold: Threshold, metrics: Sequence[Metric]) -> bool:
    """Where no direction is known to be better, any difference counts."""
    shuffled = _shuffled_scores(contest, threshold)
    mean = statistics.fmean(shuffled)
    gap = contest.own[threshold.key] - mean
    direction = _direction(threshold, metrics)
    gain = gap * direction.value if direction else abs(gap)
    return gain > _DEVIATIONS * float(np.std(shuffled, ddof=1)) + _ROUNDING * abs(mean)


def _metric_of(threshold: Threshold, metrics: Sequence[Metric]) -> Metric:
    return next(filter(threshold.applies_to, metrics))


def _direction(threshold: Threshold, metrics: Sequence[Metric]) -> Direction | None:
    if stated := _metric_of(threshold, metrics).scale.direction or threshold.direction:
        return stated
    if set(threshold.bounds) == {"lower_bound"}:
        return Direction.HIGHER_IS_BETTER
    return Direction.LOWER_IS_BETTER if set(threshold.bounds) == {"upper_bound"} else None


def _shuffled_scores(contest: Contest, threshold: Threshold) -> list[float]:
    return [scores.get(threshold.key, math.nan) for scores in contest.shuffled]


def _could_show_a_good_model(gate: Gate, contest: Contest, thresholds: Sequence[Threshold]) -> bool:
    """Where shuffling changes nothing, that may be due to the rows or the metrics, unless the counts say otherwise."""
    if _shuffles_differ(contest, thresholds):
        return gate.rows >= MIN_TELLING_ROWS
    return contest.signal is Signal.ABSENT


def _shuffles_differ(contest: Contest, thresholds: Sequence[Threshold]) -> bool:
    for threshold in thresholds:
        shuffled = _shuffled_scores(contest, threshold)
        if not math.isclose(min(shuffled), max(shuffled), rel_tol=_ROUNDING):
            return True
    return False


def _compare(gate: Gate, contest: Contest, threshold: Threshold) -> str:
    own = score(contest.own[threshold.key])
    shuffled = score(statistics.fmean(_shuffled_scores(contest, threshold)))
    comparison = f"`{threshold.name}` is {own}; {shuffled} with its predictions shuffled"
    constant = gate.constant.get(threshold.key, math.nan)
    if not threshold.change and not threshold.accepts(constant):
        return comparison  # a constant that is refused doesn't explain the blessing
    return f"{comparison}, and {score(constant)} for a constant model"


def _advise(gate: Gate, contest: Contest, thresholds: Sequence[Threshold], metrics: Sequence[Metric]) -> str:
    """A tighter bound, on the first metric where one would help. Otherwise, another metric."""
    for threshold in thresholds:
        direction = _direction(threshold, metrics)
        if direction and not _rewards_one_answer(_metric_of(threshold, metrics)):
            return _tighter_bound(gate, contest, threshold, direction)
    metric = _metric_of(thresholds[0], metrics)
    if not _rewards_one_answer(metric):
        return "add a threshold on a metric that compares each prediction with its label"
    answer, counterpart = ("yes", "Precision") if metric.class_name in _BEST_WITH_ALL_YES else ("no", "Recall")
    return f"add a threshold on `{counterpart}`, since always saying {answer} gives the best `{thresholds[0].name}`"


def _rewards_one_answer(metric: Metric) -> bool:
    """Under a top k, a model can't say yes to every class."""
    return metric.class_name in _BEST_WITH_ALL_YES + _BEST_WITH_ALL_NO and not (metric.top_k or metric.ranks)


def _tighter_bound(gate: Gate, contest: Contest, threshold: Threshold, direction: Direction) -> str:
    blind = [
        contest.own[threshold.key],
        *_shuffled_scores(contest, threshold),
        gate.constant.get(threshold.key, math.nan),
    ]
    if direction is Direction.HIGHER_IS_BETTER:
        return f"give `{threshold.name}` a `lower_bound` above {score(np.nanmax(blind))}"
    return f"give `{threshold.name}` an `upper_bound` below {score(np.nanmin(blind))}"


def _padding_note(threshold: Threshold, plan: Plan, scan: Scan) -> tuple[str, ...]:
    output = scan.outputs.get(threshold.output_key)
    has_steps = output is not None and math.prod(output.prediction.shape[:-1]) > 1
    if not has_steps or plan.candidate.key("example_weight", threshold.output):
        return ()
    return ("every step of a sequence counts; if some are padding, name their mask as `example_weight_key`",)
