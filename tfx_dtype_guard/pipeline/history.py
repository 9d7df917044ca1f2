"""Finds the results that ML Metadata holds for a node which is about to run."""

from collections.abc import Iterator
from dataclasses import dataclass

from ml_metadata import MetadataStore
from ml_metadata.proto import Artifact, Context, Event, Execution

from tfx_dtype_guard.pipeline.artifact import ValidationResult
from tfx_dtype_guard.pipeline.tfx_private import ExecutionInfo


@dataclass(frozen=True)
class Publication:
    """A result that a node has published in this run."""

    node_id: str
    result: ValidationResult
    properties: dict[str, str]  # the text properties of the execution that made it, maybe in an earlier run
    is_cached: bool  # it was not made in this run
    is_reused: bool  # a partial run took it over, whatever the node's properties are now


@dataclass(frozen=True)
class History:
    """ML Metadata, as seen from one node in one run."""

    store: MetadataStore
    execution_info: ExecutionInfo

    def list_own_results(self) -> list[ValidationResult]:
        """Those of all the node's runs."""
        context = self._find_node_context(self.execution_info.pipeline_node.node_info.id)
        return self._pick_results(self.store.get_artifacts_by_context(context.id))

    def list_upstream_results(self) -> list[Publication]:
        """Those that the nodes directly before it have published in this run."""
        upstream_ids = self.execution_info.pipeline_node.upstream_nodes
        return [publication for node_id in upstream_ids for publication in self._list_publications(node_id)]

    def _list_publications(self, node_id: str) -> Iterator[Publication]:
        for execution in self._list_executions(node_id):
            events = self.store.get_events_by_execution_ids([execution.id])
            outputs = self.store.get_artifacts_by_id([event.artifact_id for event in events if _is_output(event)])
            is_cached = execution.last_known_state == Execution.CACHED
            # Only an execution that a launcher began has properties.
            is_reused = is_cached and "eval_config" not in execution.custom_properties
            for result in self._pick_results(outputs):
                yield Publication(node_id, result, self._read_first_properties(result), is_cached, is_reused)

    def _list_executions(self, node_id: str) -> list[Execution]:
        run = self.store.get_context_by_type_and_name("pipeline_run", self.execution_info.pipeline_run_id)
        node = self._find_node_context(node_id)
        if run is None or node is None:
            return []
        in_run = {execution.id for execution in self.store.get_executions_by_context(run.id)}
        return [execution for execution in self.store.get_executions_by_context(node.id) if execution.id in in_run]

    def _find_node_context(self, node_id: str) -> Context:
        return self.store.get_context_by_type_and_name("node", f"{self.execution_info.pipeline_info.id}.{node_id}")

    def _read_first_properties(self, result: ValidationResult) -> dict[str, str]:
        events = self.store.get_events_by_artifact_ids([result.id])
        (maker,) = self.store.get_executions_by_id([min(event.execution_id for event in events if _is_output(event))])
        return {name: value.string_value for name, value in maker.custom_properties.items()}

    def _pick_results(self, artifacts: list[Artifact]) -> list[ValidationResult]:
        type_ids = {kind.id for kind in self.store.get_artifact_types() if kind.name == ValidationResult.TYPE_NAME}
        results = []
        for artifact in artifacts:
            if artifact.type_id in type_ids:
                result = ValidationResult()
                result.set_mlmd_artifact(artifact)
                results.append(result)
        return results


def _is_output(event: Event) -> bool:
    return event.type == Event.OUTPUT
