"""Small rules and verdicts, so that a test of the engine depends on no real rule."""

from google.protobuf import json_format, struct_pb2

from tests.unit.builder import evidence
from tfx_dtype_guard.engine.judge import judge
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import metric_rule, rule
from tfx_dtype_guard.rules.core.rule_set import RuleSet


def problem(headline="it is wrong", **fields):
    return Problem(headline=headline, help="mend it", **fields)


def finding(code, *problems, severity="error", **options):
    """A rule that always finds these problems, or one plain problem."""
    return rule(code, severity, **options)(lambda: problems or [problem()])


def faulting_metrics(code, severity="error", **options):
    """A rule that finds a problem in every metric."""
    return metric_rule(code, severity, **options)(lambda inputs: problem(f"{inputs.name} is wrong"))


def verdicts_of(*rules, severities=None, **keywords):
    """Judges the builder's evidence by these rules alone."""
    return judge(evidence(**keywords), severities or {}, RuleSet(rules))


def verdict(code="fault", *, severity="error", asked=None, **fields):
    """One verdict on a problem with these fields. `asked` is the user's severity for it."""
    only_rule = finding(code, problem(**fields), severity=severity)
    baseline = {} if fields.get("model") == "baseline" else None
    (only,) = verdicts_of(only_rule, severities={code: asked} if asked else {}, baseline=baseline)
    return only


def codes(verdicts):
    return [verdict.rule.code for verdict in verdicts]


def config(**fields):
    """A stand-in for an EvalConfig, whose class can't be imported without TensorFlow. It takes any field."""
    return json_format.ParseDict(fields, struct_pb2.Struct())


def fields_of(message):
    return json_format.MessageToDict(message)
