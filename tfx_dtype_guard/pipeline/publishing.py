"""What the executor of every node that checks does around its check."""

from collections.abc import Callable, Mapping
from typing import Any

from absl import logging

from tfx_dtype_guard.pipeline import audit, lifting, shipping
from tfx_dtype_guard.pipeline.artifact import Artifacts, log_summary, record_skip, record_verdict
from tfx_dtype_guard.report import Report


def publish(
    check: Callable[[str], Report],
    inputs: Artifacts,
    outputs: Artifacts,
    properties: Mapping[str, Any],
    *,
    rehearsal: bool = False,
) -> None:
    """Calls `check` with the result's folder, to store its report in. Then records the verdict, and logs it.

    All of an executor's work belongs in `check`, so that none of it can fail a run in audit mode.
    """
    (result,) = outputs["validation_result"]
    enforce = audit.is_enforced(properties)
    with audit.tolerating(enforce):
        shipping.pass_on_wheel(result, properties)
        if lifting.is_skipped(inputs, properties):
            record_skip(result)
        else:
            report = audit.run_check(check, result.uri, enforce=enforce, rehearsal=rehearsal)
            record_verdict(result, report)
            for finding in report.findings:
                logging.warning("%s", finding)
        log_summary(result, enforce=enforce)
