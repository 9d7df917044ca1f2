"""Reads what a pipeline left in ML Metadata."""

import ml_metadata as mlmd
from ml_metadata.proto import metadata_store_pb2
from tfx import v1 as tfx


class Metadata:
    """The store of the local pipeline in `folder`. Lists are oldest first."""

    def __init__(self, folder):
        connection = tfx.orchestration.metadata.sqlite_metadata_connection_config(str(folder / "metadata.db"))
        self.store = mlmd.MetadataStore(connection)

    def executions(self, node):
        executions = []
        for context in self.store.get_contexts_by_type("node"):
            if context.name.endswith(f".{node}"):
                executions += self.store.get_executions_by_context(context.id)
        return sorted(executions, key=lambda execution: execution.id)

    def states(self, node):
        state = metadata_store_pb2.Execution.State
        return [state.Name(execution.last_known_state) for execution in self.executions(node)]

    def results(self):
        results = self.store.get_artifacts_by_type("tfx_dtype_guard.ValidationResult")
        return sorted(results, key=lambda result: result.id)

    def input_types(self, node):
        events = self.store.get_events_by_execution_ids([self.executions(node)[-1].id])
        inputs = self.store.get_artifacts_by_id([event.artifact_id for event in events if event.type == event.INPUT])
        type_ids = list({artifact.type_id for artifact in inputs})
        return {artifact_type.name for artifact_type in self.store.get_artifact_types_by_id(type_ids)}
