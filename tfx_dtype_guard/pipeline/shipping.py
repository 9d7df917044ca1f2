"""The base classes of our nodes and executors, which take this package to where they run."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf
import tensorflow_model_analysis as tfma
from absl import logging
from tfx import types
from tfx.components import Evaluator
from tfx.dsl.components.base import base_beam_executor, base_executor
from tfx.dsl.components.base.base_node import BaseNode

from tfx_dtype_guard import files, own_wheel
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.evaluator import beam_runner
from tfx_dtype_guard.evaluator.keras_version import describe_keras
from tfx_dtype_guard.pipeline import audit, kubeflow, tfx_private
from tfx_dtype_guard.pipeline.shipping_start import WHEEL_PROPERTY

_WHEELS_FOLDER = "_wheels"  # of a pipeline's root, where TFX keeps the wheels of the user's modules


def release() -> str:
    """What a verdict depends on and TFX's cache key leaves out: our code, and the libraries that run the model."""
    libraries = f"tensorflow {tf.__version__}, tfma {tfma.version.VERSION}, {describe_keras()}"
    return f"{own_wheel.release_version()}, {libraries}"


def read_code_version(release_text: str) -> str:
    """Our part of what `release` gives. The libraries that it names may not be those of a task's image."""
    return release_text.partition(",")[0]


def verify_release(exec_properties: Mapping[str, Any]) -> None:
    """Refuses to make an output that TFX would cache as the work of other code."""
    running = read_code_version(release())
    compiled = read_code_version(exec_properties.get("release", running))
    if compiled != running:
        raise UsageError(
            f"this task has tfx-dtype-guard {running}, but the pipeline was compiled with {compiled}. Install one "
            "release in both places, or on Kubeflow compile with kubeflow_config(), which ships the package."
        )


def pass_on_wheel(result: types.Artifact, exec_properties: Mapping[str, Any]) -> None:
    """Tells a Kubeflow task that reads the result where to get the artifact's class."""
    if wheel := exec_properties.get(WHEEL_PROPERTY):
        result.set_string_custom_property(WHEEL_PROPERTY, wheel)


class ShippedComponent(tfx_private.KubeflowAwareComponent):
    """A node that runs our code. It adds execution properties of its own, which its spec need not declare."""

    # Under a map of images, the node runs in the image of the nearest downstream node of this class.
    RUNS_LIKE: type[BaseNode] = Evaluator

    def __init__(self, spec: types.ComponentSpec, **keywords: Any) -> None:
        super().__init__(spec=spec, **keywords)
        self.exec_properties["release"] = release()

    def prepare_for_kubeflow(self, config: Any, pipeline_root: str) -> None:
        if not kubeflow.ships_package(config):
            logging.warning(
                "%s will fail unless its image holds tfx-dtype-guard %s. To have the package shipped, give the runner "
                "tfx_dtype_guard.kubeflow_config() in place of KubeflowV2DagRunnerConfig().",
                self.id,
                own_wheel.release_version(),
            )
            return
        if peer := _find_downstream(self, self.RUNS_LIKE) or _find_own_upstream(self):
            kubeflow.share_image(config, source=peer.id, to=self.id)
        wheel = files.join(pipeline_root or "", _WHEELS_FOLDER, own_wheel.file_name())
        self.exec_properties[WHEEL_PROPERTY] = wheel  # even if it can't be written, so the task is known as ours
        with audit.tolerating(audit.is_enforced(self.exec_properties)):
            if not pipeline_root:
                raise UsageError("kubeflow_config() needs a Pipeline with a pipeline_root, where it keeps the package")
            own_wheel.write(wheel)


def _find_downstream(node: BaseNode, kind: type[BaseNode]) -> BaseNode | None:
    """The nearest node of a class. Of two that are as near, it is the one whose id comes first."""
    level = set(node.downstream_nodes)
    while level:
        if found := [other for other in level if isinstance(other, kind)]:
            return min(found, key=lambda other: other.id)
        level = {below for other in level for below in other.downstream_nodes}
    return None


def _find_own_upstream(node: BaseNode) -> BaseNode | None:
    """For a gate that only a Pusher follows, this is its guard."""
    own = [other for other in node.upstream_nodes if isinstance(other, ShippedComponent)]
    return min(own, key=lambda other: other.id, default=None)


class ShippedBeamExecutor(base_beam_executor.BaseBeamExecutor):
    """An executor that runs a check, on the node's Beam runner."""

    def __init__(self, context: base_executor.BaseExecutor.Context | None = None) -> None:
        # TFX's Beam executor spends seconds here on packing TFX, even where no worker needs it.
        base_executor.BaseExecutor.__init__(self, context)

    def beam_options(self, *more_arguments: str) -> dict[str, Any]:
        """The options of `check` that set Beam up. The job itself adds this package, for workers that need it."""
        arguments = list(getattr(self._context, "beam_pipeline_args", None) or ())
        make_pipeline = getattr(self._context, "make_beam_pipeline_fn", None)
        if make_pipeline is None and beam_runner.asks_for_remote_workers(arguments):
            # Before `more_arguments`: any `--extra_package` turns TFX's packing off.
            arguments = tfx_private.add_tfx_for_workers(arguments, type(self))
        return {"beam_pipeline_args": [*arguments, *more_arguments], "make_beam_pipeline_fn": make_pipeline}
