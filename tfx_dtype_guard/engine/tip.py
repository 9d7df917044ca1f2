"""Says what `max_predictions` would save, where the model is most of a long check."""

from tfx_dtype_guard.evidence.scan import Scan

_LONG_SECONDS = 20  # nobody waits for less
_MOST = 0.5
_LIMITS = (1000, 200)  # to offer: a whole sample, or enough to show another order or scale
_MIN_SHRINKING = 5  # a limit is worth its loss only if the examples are so many times more


def tip_on_predictions(scan: Scan | None, seconds: float) -> str:
    """`scan` has a prediction for every example, and `seconds` is the time of the whole check."""
    if scan is None or not scan.model_seconds or seconds < _LONG_SECONDS:
        return ""
    limit = next((limit for limit in _LIMITS if scan.rows >= _MIN_SHRINKING * limit), None)
    # Batches run side by side, so their sum may exceed the time on the clock.
    of_model = scan.model_seconds * min(1, seconds / scan.seconds)
    if limit is None or of_model < _MOST * seconds:
        return ""
    saving = of_model * (1 - limit / scan.rows)
    return (
        f"the model's predictions took most of this check's {seconds:,.0f} s; "
        f"`max_predictions={limit}` would save up to {saving:,.0f} s, and still check every label"
    )
