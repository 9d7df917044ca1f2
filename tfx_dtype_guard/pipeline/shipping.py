"""The base classes of our nodes and executors, which take this package to where they run."""

import hashlib
from pathlib import Path
from typing import Any

import tensorflow as tf
import tensorflow_model_analysis as tfma
from tfx import types
from tfx.components import Evaluator
from tfx.dsl.components.base import base_beam_executor, base_component, base_executor

from tfx_dtype_guard.version import __version__


def release() -> str:
    """What a verdict depends on and TFX's cache key leaves out: our code, TFMA's, and which Keras loads the model."""
    package = Path(__file__).parents[1]
    sources = b"".join(path.read_bytes() for path in sorted(package.rglob("*.py")))
    digest = hashlib.sha256(sources).hexdigest()[:12]
    keras_package = tf.keras.Model.__module__.partition(".")[0]
    return f"{__version__}+{digest}, tfma {tfma.version.VERSION}, {keras_package}"


class ShippedComponent(base_component.BaseComponent):
    """A node that runs our code. It adds execution properties of its own, which its spec need not declare."""

    # Under a map of images, the node runs in the image of the nearest downstream node of this class.
    RUNS_LIKE: type = Evaluator

    def __init__(self, spec: types.ComponentSpec, **keywords: Any) -> None:
        super().__init__(spec=spec, **keywords)
        self.exec_properties["release"] = release()


class ShippedBeamExecutor(base_beam_executor.BaseBeamExecutor):
    """An executor that runs a check, on the node's Beam runner."""

    def __init__(self, context: base_executor.BaseExecutor.Context | None = None) -> None:
        # TFX's Beam executor spends seconds packing TFX, even where no worker needs it.
        base_executor.BaseExecutor.__init__(self, context)

    def beam_options(self, *more_arguments: str) -> dict[str, Any]:
        """The options of `check` that set Beam up. `more_arguments` come last."""
        arguments = getattr(self._context, "beam_pipeline_args", None) or ()
        return {"beam_pipeline_args": [*arguments, *more_arguments]}
