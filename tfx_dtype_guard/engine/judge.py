"""Runs the rules on the evidence, and leaves one verdict for each cause."""

from dataclasses import replace

from tfx_dtype_guard.engine.baseline import under_one_code, with_way_out
from tfx_dtype_guard.engine.merge import merge_metrics, merge_repeats
from tfx_dtype_guard.engine.supersede import without_effects
from tfx_dtype_guard.engine.verdict import Verdict, weigh
from tfx_dtype_guard.evidence import Bug, Evidence
from tfx_dtype_guard.rules import RULES, Severities
from tfx_dtype_guard.rules.core.metric_inputs import inputs_of_metrics
from tfx_dtype_guard.rules.core.rule_set import RuleSet
from tfx_dtype_guard.rules.model.baseline import meaningless_baseline
from tfx_dtype_guard.trouble import describe_bug

_MAY_BE_SHARED_NOTE = "the new model is untrained; if it is built like the baseline, mend its export or the config"


def judge(evidence: Evidence, severities: Severities, rules: RuleSet = RULES) -> list[Verdict]:
    """The verdicts of every rule that has what it reads. Those that block come first."""
    verdicts = _apply_rules(evidence, severities, rules)
    verdicts = under_one_code(verdicts, severities)
    if evidence.untrained:
        verdicts = _sparing_baseline(verdicts)
    verdicts = without_effects(verdicts)
    verdicts = merge_repeats(merge_metrics(verdicts))
    verdicts = [with_way_out(verdict, evidence.plan) for verdict in verdicts]
    return sorted(verdicts, key=lambda verdict: (not verdict.blocks, not verdict.rule.proved_by_sample))


def _sparing_baseline(verdicts: list[Verdict]) -> list[Verdict]:
    """An untrained model may hide a fault that it shares with the baseline, which would then take all the blame.

    So a warning waits for the trained model. An error blocks whoever is at fault, and says that this is open.
    """
    return [
        verdict.with_notes(_MAY_BE_SHARED_NOTE) if verdict.rule is meaningless_baseline else verdict
        for verdict in verdicts
        if verdict.blocks or verdict.rule is not meaningless_baseline
    ]


def _apply_rules(evidence: Evidence, severities: Severities, rules: RuleSet) -> list[Verdict]:
    metrics = inputs_of_metrics(evidence)
    verdicts = []
    for rule in rules.values():
        if rule.lacks(evidence):
            continue
        try:
            verdicts += [weigh(rule, hit, severities) for hit in rule.apply(evidence, metrics)]
        except Exception as error:  # the last rule reports it
            evidence = replace(evidence, bugs=(*evidence.bugs, Bug(rule.code, describe_bug(error))))
    return verdicts
