"""Walks a compiled Kubeflow spec by Vertex's rule: a task runs if its upstream succeeded and its condition holds."""

from types import SimpleNamespace

from google.protobuf import json_format
from kfp.pipeline_spec import pipeline_spec_pb2
from tfx import v1 as tfx
from tfx.orchestration.kubeflow.v2.container import kubeflow_v2_entrypoint_utils as entrypoint

from tfx_dtype_guard import Blocked, Report
from tfx_dtype_guard.pipeline import gate
from tfx_dtype_guard.pipeline.publishing import publish
from tfx_dtype_guard.report import folder


def compile_for_vertex(nodes, root):
    pipeline = tfx.dsl.Pipeline("walked", str(root), components=nodes)
    runner = tfx.orchestration.experimental.KubeflowV2DagRunner(
        config=tfx.orchestration.experimental.KubeflowV2DagRunnerConfig(default_image="image")
    )
    return runner.run(pipeline, write_out=False)["pipelineSpec"]


class Walk:
    """One run. Gates and the guards' conditions run for real; the check itself fails just where `blocking` says."""

    def __init__(self, spec, root, metadata, blocking=()):
        self._spec, self._root, self._metadata, self._blocking = spec, root, metadata, blocking
        self._outputs = {}
        self.failed = set()
        self.checked = set()  # the guards that gave a verdict
        waiting = dict(spec["root"]["dag"]["tasks"])
        while ready := [name for name, task in waiting.items() if self._is_ready(task)]:
            for name in ready:
                self._start(name, waiting.pop(name))

    @property
    def succeeded(self):
        """The user's own tasks."""
        return {name for name in self._outputs if not name.startswith("Dtype")}

    def _is_ready(self, task):
        sources = [artifact["taskOutputArtifact"] for artifact in task.get("inputs", {}).get("artifacts", {}).values()]
        upstream = [*task.get("dependentTasks", ()), *(source["producerTask"] for source in sources)]
        return all(name in self._outputs for name in upstream)

    def _start(self, name, task):
        inputs = {}
        for key, artifact in task.get("inputs", {}).get("artifacts", {}).items():
            source = artifact["taskOutputArtifact"]
            inputs[key] = self._outputs[source["producerTask"]][source["outputArtifactKey"]]
        if not _holds(task.get("triggerPolicy", {}).get("condition", "True"), inputs):
            return
        declared = self._spec["components"][name].get("outputDefinitions", {}).get("artifacts", {})
        outputs = {
            key: {"type": output["artifactType"], "uri": str(self._root / name / key), "metadata": self._metadata}
            for key, output in declared.items()
        }
        try:
            if name.startswith("Dtype"):
                self._run_ours(name, task, inputs, outputs)
        except Blocked:
            self.failed.add(name)
        else:
            self._outputs[name] = outputs

    def _run_ours(self, name, task, inputs, outputs):
        def check(output):
            self.checked.add(name)
            report = Report(passed=name not in self._blocking, examples_checked=1, scan_complete=True)
            folder.save_verdict(report, output)
            return report

        properties = {}
        for key, value in task["inputs"]["parameters"].items():
            ((kind, constant),) = value["runtimeValue"]["constantValue"].items()
            properties[key] = int(constant) if kind == "intValue" else constant
        results = _parse(outputs)
        if name.startswith("DtypeGate"):
            gate.Executor().Do(_parse(inputs), results, properties)
            return
        publish(check, _parse(inputs), results, properties)
        (result,) = results["validation_result"]
        numbers = {key: result.get_int_custom_property(key) for key in ("passed", "skipped")}
        outputs["validation_result"]["metadata"] = numbers


def _parse(artifacts):
    """As TFX's entry point does."""
    lists = {
        key: json_format.ParseDict({"artifacts": [artifacts[key]]}, pipeline_spec_pb2.ArtifactList())
        for key in artifacts
    }
    return entrypoint.parse_raw_artifact_dict(lists, {})


def _holds(condition, inputs):
    """The CEL that TFX writes differs from Python only in its logical operators."""
    python = condition.replace("&&", "and").replace("||", "or").replace("!(", "not (")
    artifacts = {key: SimpleNamespace(artifacts=[SimpleNamespace(**artifact)]) for key, artifact in inputs.items()}
    return eval(python, {"inputs": SimpleNamespace(artifacts=artifacts)})
