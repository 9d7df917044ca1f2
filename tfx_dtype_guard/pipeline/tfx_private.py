"""The only file that uses names which TFX keeps private or calls experimental."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tfx.components.util import examples_utils, udf_utils
from tfx.dsl.context_managers import dsl_context_registry
from tfx.dsl.experimental.conditionals import conditional
from tfx.orchestration.experimental.interactive import visualizations
from tfx.types import artifact_utils, channel
from tfx.utils import io_utils

from tfx_dtype_guard.errors import UsageError

payload_format = examples_utils.get_payload_format_string
split_names = artifact_utils.decode_split_names
union = channel.union


def conditions(node: Any) -> list[Any]:
    """The `Cond` blocks that a node stands in."""
    registry = dsl_context_registry.get()
    if node not in registry.all_nodes:
        raise UsageError(f"{node.id} already belongs to a Pipeline: call guarded() on the components first")
    return [context for context in registry.get_contexts(node) if isinstance(context, conditional.CondContext)]


def runs_whenever(node: Any, other: Any) -> bool:
    """Whether every condition on `node` is on `other` too."""
    theirs = conditions(other)
    return all(any(mine.predicate.internal_equals(each.predicate) for each in theirs) for mine in conditions(node))


def place_beside(node: Any, neighbour: Any) -> None:
    """Moves a new node into exactly the `Cond` blocks of another."""
    registry, wanted = dsl_context_registry.get(), conditions(neighbour)
    for context in conditions(node):
        registry._nodes_by_context[context].remove(node)
    for context in wanted:
        registry._nodes_by_context[context].append(node)


def producers(source: Any) -> list[Any]:
    """The nodes that a channel comes from; None for one that can't be told."""
    if isinstance(source, channel.UnionChannel):
        return [node for part in source.channels for node in producers(part)]
    return [getattr(source, "producer_component", None)]


def beam_arguments(node: Any) -> list[Any]:
    return list(getattr(node.executor_spec, "beam_pipeline_args", ()))


def package_module_file(node: Any) -> None:
    if udf_utils.should_package_user_modules():
        udf_utils.add_user_module_dependency(node, "module_file", "module_path")


@contextlib.contextmanager
def installed(module_path: str | None) -> Iterator[tuple[str | None, Sequence[str]]]:
    """Installs the wheel that TFX made of a `module_file`.

    Yields the module's name, and Beam arguments that ship it.
    """
    name, wheels = udf_utils.decode_user_module_key(module_path)
    local = [io_utils.ensure_local(wheel) for wheel in wheels]
    with udf_utils.TempPipInstallContext(local):
        yield name, [f"--extra_package={wheel}" for wheel in local]


def show_in_notebooks(artifact_type: Any, as_html: Callable[[Any], str]) -> None:
    class View(visualizations.ArtifactVisualization):
        ARTIFACT_TYPE = artifact_type

        def display(self, artifact: Any) -> None:
            from IPython import display

            display.display(display.HTML(as_html(artifact)))

    visualizations.get_registry().register(View)
