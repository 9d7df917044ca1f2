"""kubeflow_config(): a runner's config under which our nodes need no image of their own."""

import inspect
import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import Any

from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.pipeline import shipping_start

_INTERPRETER = re.compile(r"python[\d.]*")


def kubeflow_config(*positional: Any, **keywords: Any) -> Any:
    """Takes the arguments of KubeflowV2DagRunnerConfig, and returns one that ships this package to its tasks.

    Compiling then writes a wheel under the pipeline's root. A task that needs it unpacks it, and starts as usual.
    """
    # Late: it needs kfp, which a pipeline on another runner may lack.
    from tfx.orchestration.kubeflow.v2.kubeflow_v2_dag_runner import KubeflowV2DagRunnerConfig

    config = KubeflowV2DagRunnerConfig(*positional, **keywords)
    if isinstance(config.default_image, Mapping):
        config.default_image = dict(config.default_image)  # our nodes add themselves to it
    if not ships_package(config):
        config.default_commands = _start_with_script(config.default_commands)
    return config


def _start_with_script(commands: Sequence[str]) -> list[str]:
    """The script runs in the user's own interpreter, where the commands name one, and then becomes the rest of them."""
    if not commands or isinstance(commands, str):
        raise UsageError(
            "default_commands: expected the words of a command, as a list. To start with an image's ENTRYPOINT, "
            "spell that out."
        )
    script = ["-c", inspect.getsource(shipping_start)]
    for index, word in enumerate(commands):
        if _INTERPRETER.fullmatch(posixpath.basename(word)):
            return [*commands[:index], word, *script, *commands[index:]]
    return ["python", *script, *commands]


def ships_package(config: Any) -> bool:
    """Whether a config has the commands that `kubeflow_config` makes."""
    return inspect.getsource(shipping_start) in list(config.default_commands or ())


def share_image(config: Any, source: str, to: str) -> None:
    """Gives one node the image of another, by their ids, unless the user's map has an image for it."""
    images = config.default_image
    if isinstance(images, dict) and source in images:
        images.setdefault(to, images[source])
