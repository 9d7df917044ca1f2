import ml_metadata as mlmd
from ml_metadata.proto import metadata_store_pb2
from tfx import v1 as tfx


class Metadata:
    def __init__(self, folder):
        self.store = mlmd.MetadataStore(
            tfx.orchestration.metadata.sqlite_metadata_connection_config(str(folder / "metadata.db"))
        )

    def executions(self, node):
        contexts = [each for each in self.store.get_contexts_by_type("node") if each.name.endswith(f".{node}")]
        return sorted(
            (each for context in contexts for each in self.store.get_executions_by_context(context.id)),
            key=lambda each: each.id,
        )

    def states(self, node):
        return [metadata_store_pb2.Execution.State.Name(each.last_known_state) for each in self.executions(node)]

    def results(self):
        return sorted(self.store.get_artifacts_by_type("tfx_dtype_guard.ValidationResult"), key=lambda each: each.id)

    def input_types(self, node):
        events = self.store.get_events_by_execution_ids([self.executions(node)[-1].id])
        inputs = self.store.get_artifacts_by_id([event.artifact_id for event in events if event.type == event.INPUT])
        return {each.name for each in self.store.get_artifact_types_by_id(list({each.type_id for each in inputs}))}
