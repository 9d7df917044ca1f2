"""The rules, which turn evidence into problems. `core/rule.py` says how to write one.

Each module holds the rules of one subject. Its docstring is their heading on the rules page.
"""

from collections.abc import Mapping

from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.rules import last_resort
from tfx_dtype_guard.rules.config import (
    draft,
    eval_config,
    split_strings,
    threshold_bounds,
    threshold_meaning,
    threshold_power,
    threshold_results,
)
from tfx_dtype_guard.rules.core.rule_set import RuleSet
from tfx_dtype_guard.rules.data import examples, labels, labels_for_metric, odd_slices, queries, slices, weights
from tfx_dtype_guard.rules.model import (
    baseline,
    calling,
    feeding,
    loading,
    predictions,
    rehearsal,
    reloading,
    saved_files,
    skew,
    targets,
)
from tfx_dtype_guard.rules.pairing import (
    class_encoding,
    classes,
    dtypes,
    label_keys,
    meaning,
    missing_values,
    prediction_keys,
    shapes,
)

Severities = Mapping[str, str]  # the user's choice for some codes: error, warning or ignore

# Findings of equal weight are reported in this order.
RULES = RuleSet.of_modules(
    [
        draft,
        rehearsal,
        split_strings,
        threshold_bounds,
        threshold_meaning,
        threshold_results,
        examples,
        label_keys,
        prediction_keys,
        missing_values,
        loading,
        feeding,
        calling,
        eval_config,
        dtypes,
        saved_files,
        reloading,
        skew,
        labels,
        labels_for_metric,
        meaning,
        predictions,
        class_encoding,
        shapes,
        classes,
        baseline,
        slices,
        odd_slices,
        queries,
        targets,
        weights,
        threshold_power,
        last_resort,  # it reports the exceptions of all the others
    ]
)


def verify_severities(severities: Severities) -> None:
    """Raises UsageError for a code or a severity that doesn't exist."""
    for code, severity in severities.items():
        RULES.named(code)
        if severity not in ("error", "warning", "ignore"):
            raise UsageError(f'severities: `{code}` must be "error", "warning" or "ignore", not {severity!r}')
