"""Starts a compiled pipeline's tasks as Vertex would, but as local processes in an interpreter that lacks our package.

It evaluates no condition, and has no cache.
"""

import json
import subprocess

from tests.support.bare_python import make_bare_environment


def container_of(spec, name):
    component = spec["components"][spec["root"]["dag"]["tasks"][name]["componentRef"]["name"]]
    return spec["deploymentSpec"]["executors"][component["executorLabel"]]["container"]


class Backend:
    """Keeps the outputs of the tasks that have succeeded, from one run to the next."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = make_bare_environment(folder / "venv")
        self.outputs = {}
        self.started = 0

    def run(self, spec):
        """Starts each task once all that it depends on have succeeded. Returns the log of each that failed."""
        failed = {}
        while name := self._next_task(spec, failed):
            process = self._run_task(spec, name)
            if process.returncode:
                failed[name] = process.stderr
        return failed

    def take_as_done(self, spec, name, **uris):
        """For a task whose outputs a local run has made already."""
        self.outputs[name] = self._declare_outputs(spec, name)
        for key, uri in uris.items():
            metadata = {"tfx_version": "1.16.0"}
            if key.endswith("examples"):
                metadata["split_names"] = '["train", "eval"]'
            self.outputs[name][key]["artifacts"][0].update(uri=uri, metadata=metadata)

    def _next_task(self, spec, failed):
        for name, task in spec["root"]["dag"]["tasks"].items():
            is_ready = all(upstream in self.outputs for upstream in task.get("dependentTasks", ()))
            if is_ready and name not in self.outputs and name not in failed:
                return name
        return None

    def _run_task(self, spec, name):
        artifacts = self._declare_outputs(spec, name)
        reply = self.folder / f"{name}_{self.started}" / "executor_output.json"
        outputs = {"artifacts": artifacts, "outputFile": str(reply)}
        invocation = json.dumps({"inputs": self._resolve_inputs(spec, name), "outputs": outputs})
        container = container_of(spec, name)
        words = [invocation if word == "{{$}}" else word for word in container["command"] + container["args"]]
        process = subprocess.run(words, env=self.environment, cwd=self.folder, capture_output=True, text=True)
        if not process.returncode:
            for key, written in json.loads(reply.read_text()).get("artifacts", {}).items():
                artifacts[key]["artifacts"][0]["metadata"] = written["artifacts"][0].get("metadata", {})
            self.outputs[name] = artifacts
        return process

    def _declare_outputs(self, spec, name):
        self.started += 1
        artifacts = {}
        for key, definition in spec["components"][name].get("outputDefinitions", {}).get("artifacts", {}).items():
            place = f"{name}_{self.started}/{key}"
            artifact = {"name": place, "type": definition["artifactType"], "uri": str(self.folder / place)}
            artifacts[key] = {"artifacts": [artifact]}
        return artifacts

    def _resolve_inputs(self, spec, name):
        inputs = spec["root"]["dag"]["tasks"][name].get("inputs", {})
        artifacts = {}
        for key, artifact in inputs.get("artifacts", {}).items():
            source = artifact["taskOutputArtifact"]
            artifacts[key] = self.outputs[source["producerTask"]][source["outputArtifactKey"]]
        field, kind = ("parameters", "constantValue")
        if spec["schemaVersion"] == "2.1.0":
            field, kind = ("parameterValues", "constant")
        values = {key: value["runtimeValue"][kind] for key, value in inputs.get("parameters", {}).items()}
        return {"artifacts": artifacts, field: values}
