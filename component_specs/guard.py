"""Adds the check and its gate to a KFP pipeline. It needs only kfp, and the two YAML files beside it."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from kfp import components, dsl

_HERE = Path(__file__).parent


class GuardTasks(NamedTuple):
    """A task that deploys should consume `gate.output`."""

    check: dsl.PipelineTask
    gate: dsl.PipelineTask


def add_guard(*, image: str, enforce: Any = True, **inputs: Any) -> GuardTasks:
    """Call it inside a pipeline's function. `inputs` are those of dtype_check.yaml, and None leaves one out."""
    inputs = {name: value for name, value in inputs.items() if value is not None}
    check = _load_check(wired=inputs)(enforce=enforce, **inputs)
    dtype_gate = components.load_component_from_file(str(_HERE / "dtype_gate.yaml"))
    gate = dtype_gate(validation_result=check.outputs["validation_result"], enforce=enforce)
    for task in (check, gate):
        task.set_container_image(image)
        # KFP's cache knows an image by its name alone, and only a digest changes when the image is rebuilt.
        if "@sha256:" not in image:
            task.set_caching_options(False)
    return GuardTasks(check, gate)


def _load_check(wired: Collection[str]) -> Any:
    """The component without the optional artifacts that are left out, on which `kfp.local` raises a KeyError."""
    spec = yaml.safe_load((_HERE / "dtype_check.yaml").read_text(encoding="utf-8"))
    definitions = spec["components"]["comp-dtype-check"]["inputDefinitions"]
    definitions["artifacts"] = {
        name: artifact
        for name, artifact in definitions["artifacts"].items()
        if name in wired or not artifact.get("isOptional")
    }
    return components.load_component_from_text(yaml.safe_dump(spec))
