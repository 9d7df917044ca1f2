"""The only file that uses names which TFX keeps private or calls experimental."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tfx.components.util import examples_utils, udf_utils
from tfx.dsl.components.base.base_component import BaseComponent
from tfx.dsl.components.base.base_node import BaseNode
from tfx.dsl.components.common import resolver
from tfx.dsl.context_managers import dsl_context_registry
from tfx.dsl.experimental.conditionals.conditional import CondContext
from tfx.dsl.placeholder.placeholder import Placeholder
from tfx.orchestration.experimental.interactive import visualizations
from tfx.types import Artifact, BaseChannel, artifact_utils, channel, channel_utils
from tfx.utils import io_utils, path_utils

from tfx_dtype_guard.errors import UsageError

payload_format = examples_utils.get_payload_format_string
split_names = artifact_utils.decode_split_names
split_uri = artifact_utils.get_split_uri
is_old_model_artifact = path_utils.is_old_model_artifact
serving_model_path = path_utils.serving_model_path
eval_model_path = path_utils.eval_model_path
read_schema = io_utils.SchemaReader().read
union = channel.union


def require_outside_pipeline(node: BaseNode) -> None:
    """A Pipeline takes its nodes' conditions out of the registry, where they can no longer be read or copied."""
    if node not in dsl_context_registry.get().all_nodes:
        raise UsageError(f"{node.id} already belongs to a Pipeline: call guarded() on the components first")


def _list_conditions(node: BaseNode) -> list[CondContext]:
    """The `Cond` blocks that a node stands in."""
    require_outside_pipeline(node)
    contexts = dsl_context_registry.get().get_contexts(node)
    return [context for context in contexts if isinstance(context, CondContext)]


def list_condition_channels(node: BaseNode) -> list[BaseChannel]:
    """The channels that decide whether a node runs."""
    predicates = [condition.predicate for condition in _list_conditions(node)]
    return [source for predicate in predicates for source in channel_utils.get_dependent_channels(predicate)]


def runs_whenever(node: BaseNode, other: BaseNode) -> bool:
    """Whether every condition on `node` is on `other` too."""
    other_predicates = [condition.predicate for condition in _list_conditions(other)]
    for condition in _list_conditions(node):
        if not any(condition.predicate.internal_equals(predicate) for predicate in other_predicates):
            return False
    return True


def copy_conditions(source: BaseNode, to: BaseNode) -> None:
    """Moves a new node into exactly the `Cond` blocks of another."""
    nodes_by_condition = dsl_context_registry.get()._nodes_by_context
    for condition in _list_conditions(to):
        nodes_by_condition[condition].remove(to)
    for condition in _list_conditions(source):
        nodes_by_condition[condition].append(to)


def producers(source: BaseChannel) -> list[BaseNode | None]:
    """The nodes that a channel comes from; None for one that can't be told."""
    if isinstance(source, channel.UnionChannel):
        return [node for part in source.channels for node in producers(part)]
    return [getattr(source, "producer_component", None)]


def resolver_inputs(node: resolver.Resolver) -> list[BaseChannel]:
    """The channels that it was given. Its `inputs` are wrappers of those."""
    return list(node.raw_inputs.values())


def beam_arguments(component: BaseComponent) -> list[str | Placeholder]:
    return list(getattr(component.executor_spec, "beam_pipeline_args", ()))


def package_module_file(component: BaseComponent) -> None:
    """Has the runner build a wheel of `module_file` and name it in `module_path`, as it does for an Evaluator."""
    if udf_utils.should_package_user_modules():
        udf_utils.add_user_module_dependency(component, "module_file", "module_path")


@dataclass(frozen=True)
class InstalledModule:
    """A user's module that this process can import."""

    name: str | None  # None where the user has no module
    beam_arguments: tuple[str, ...]  # they ship it to Beam's workers


@contextlib.contextmanager
def install_module(module_path: str | None) -> Iterator[InstalledModule]:
    """Installs the wheel that TFX made of a `module_file`, for as long as the context lasts."""
    name, wheels = udf_utils.decode_user_module_key(module_path)
    local_wheels = [io_utils.ensure_local(wheel) for wheel in wheels]
    with udf_utils.TempPipInstallContext(local_wheels):
        yield InstalledModule(name, tuple(f"--extra_package={wheel}" for wheel in local_wheels))


def show_in_notebooks(artifact_type: type[Artifact], as_html: Callable[[Artifact], str]) -> None:
    """Tells `InteractiveContext.show` how to draw artifacts of this type."""

    class View(visualizations.ArtifactVisualization):
        """Displays what `as_html` gives."""

        ARTIFACT_TYPE = artifact_type

        def display(self, artifact: Artifact) -> None:
            from IPython import display

            display.display(display.HTML(as_html(artifact)))

    visualizations.get_registry().register(View)
