"""Steps that the local runners take before they look into the cache. They see ML Metadata, which no executor does.

Kubeflow runs none of them.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

from ml_metadata import MetadataStore

from tfx_dtype_guard.errors import Blocked
from tfx_dtype_guard.pipeline import audit, shipping
from tfx_dtype_guard.pipeline.artifact import has_finding, log_summary, require_passes
from tfx_dtype_guard.pipeline.history import History, Publication
from tfx_dtype_guard.pipeline.tfx_private import Driver, DriverOutput, ExecutionInfo

_WHEEL_NAME = re.compile(r"@.*\+")  # in `module@folder/NODE-0.0+hash.whl`, where only the node differs


class TolerantDriver(Driver):
    """For a node of ours, which it must not fail in audit mode."""

    def run(self, execution_info: ExecutionInfo) -> DriverOutput:
        with audit.tolerating(audit.is_enforced(execution_info.exec_properties)):
            return super().run(execution_info)
        return DriverOutput()


class RetryFailedCheck(TolerantDriver):
    """For a node that checks. In audit mode it succeeds after a storage error, and TFX would cache that result."""

    def prepare(self, store: MetadataStore, execution_info: ExecutionInfo) -> dict[str, int]:
        if audit.is_enforced(execution_info.exec_properties):
            return {}
        results = History(store, execution_info).list_own_results()
        failures = [result.id for result in results if has_finding(result, audit.FAILED_CHECK)]
        return {"last_failure": max(failures, default=0)}  # each failure changes the cache key


class LogCachedVerdict(TolerantDriver):
    """For a gate. A guard that comes from the cache runs no code, so its line in the log is written here."""

    def prepare(self, store: MetadataStore, execution_info: ExecutionInfo) -> dict[str, int]:
        enforce = audit.is_enforced(execution_info.exec_properties)
        for publication in History(store, execution_info).list_upstream_results():
            if publication.is_cached:
                log_summary(publication.result, enforce=enforce, is_cached=True)
        return {}


class VerifyReusedVerdict(Driver):
    """For a node that waits for a gate. A partial run that starts after the gate takes both from an earlier run."""

    def prepare(self, store: MetadataStore, execution_info: ExecutionInfo) -> dict[str, int]:
        properties = execution_info.exec_properties
        publications = History(store, execution_info).list_upstream_results()
        reused = [publication for publication in publications if publication.is_reused]
        if not reused:
            return {}
        if "eval_config" in properties and not any(_is_for(properties, publication) for publication in publications):
            raise Blocked(
                "the model is unchecked: this partial run reuses a verdict on another eval_config, example_splits or "
                f"module. Start it from {reused[0].node_id}."
            )
        for publication in reused:
            _require_same_code(publication)
        require_passes([publication.result for publication in reused])
        return {}


def _require_same_code(publication: Publication) -> None:
    earlier = shipping.read_code_version(publication.properties.get("release", "(unknown)"))
    running = shipping.read_code_version(shipping.release())
    if earlier != running:
        raise Blocked(
            f"the model is unchecked: this partial run reuses a verdict of tfx-dtype-guard {earlier}, but has "
            f"{running}. Start it from {publication.node_id}."
        )


def _is_for(evaluator_properties: Mapping[str, Any], publication: Publication) -> bool:
    return _read_settings(evaluator_properties) == _read_settings(publication.properties)


def _read_settings(properties: Mapping[str, Any]) -> list[object]:
    """What an Evaluator and its guard have in common."""
    config, splits = (json.loads(properties.get(name) or "null") or None for name in ("eval_config", "example_splits"))
    return [config, splits, _WHEEL_NAME.sub("@", properties.get("module_path") or "")]
