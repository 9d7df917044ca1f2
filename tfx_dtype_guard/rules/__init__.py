"""The rules, which turn evidence into problems. `core/rule.py` says how to write one.

Each module holds the rules of one subject. Its docstring is their heading on the rules page.
"""

from collections.abc import Mapping

from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.rules import last_resort
from tfx_dtype_guard.rules.config import eval_config, threshold_bounds, threshold_results
from tfx_dtype_guard.rules.core.rule_set import RuleSet
from tfx_dtype_guard.rules.data import examples, labels, queries, slices, weights
from tfx_dtype_guard.rules.model import calling, feeding, loading, predictions, reloading, saved_files, skew, targets
from tfx_dtype_guard.rules.pairing import dtypes, keys, meaning, shapes

Severities = Mapping[str, str]  # the user's choice for some codes: error, warning or ignore

# Findings of equal weight are reported in this order.
RULES = RuleSet.of_modules(
    [
        threshold_bounds,
        threshold_results,
        examples,
        keys,
        loading,
        feeding,
        calling,
        eval_config,
        dtypes,
        saved_files,
        reloading,
        skew,
        labels,
        meaning,
        predictions,
        shapes,
        slices,
        queries,
        targets,
        weights,
        last_resort,  # it reports the exceptions of all the others
    ]
)


def verify_severities(severities: Severities) -> None:
    """Raises UsageError for a code or a severity that doesn't exist."""
    for code, severity in severities.items():
        RULES.named(code)
        if severity not in ("error", "warning", "ignore"):
            raise UsageError(f'severities: `{code}` must be "error", "warning" or "ignore", not {severity!r}')
