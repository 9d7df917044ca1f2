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
    check = _load("dtype_check", image, wired=inputs)(enforce=enforce, **inputs)
    gate = _load("dtype_gate", image)(validation_result=check.outputs["validation_result"], enforce=enforce)
    # KFP's cache knows an image by its name alone, and only a digest changes when the image is rebuilt.
    if "@sha256:" not in image:
        check.set_caching_options(False)
        gate.set_caching_options(False)
    return GuardTasks(check, gate)


def _load(name: str, image: str, wired: Collection[str] = ()) -> Any:
    """The component, in `image`. It declares no artifact that is left out, since `kfp.local` fails on those."""
    spec = yaml.safe_load((_HERE / f"{name}.yaml").read_text(encoding="utf-8"))
    (executor,) = spec["deploymentSpec"]["executors"].values()
    executor["container"]["image"] = image
    (component,) = spec["components"].values()
    inputs = component["inputDefinitions"]
    inputs["artifacts"] = {
        key: artifact for key, artifact in inputs["artifacts"].items() if key in wired or not artifact.get("isOptional")
    }
    return components.load_component_from_text(yaml.safe_dump(spec))
