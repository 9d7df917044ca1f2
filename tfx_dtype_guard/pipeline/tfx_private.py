"""The only file that uses names which TFX keeps private or calls experimental."""

import contextlib
import copy
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from tfx.components.util import examples_utils, udf_utils
from tfx.dsl.compiler import placeholder_utils
from tfx.dsl.components.base import base_driver
from tfx.dsl.components.base.base_component import BaseComponent
from tfx.dsl.components.base.base_node import BaseNode
from tfx.dsl.components.common import resolver
from tfx.dsl.context_managers import dsl_context_registry
from tfx.dsl.experimental.conditionals.conditional import CondContext
from tfx.dsl.placeholder import placeholder
from tfx.dsl.placeholder.placeholder import Placeholder
from tfx.orchestration.experimental.interactive import visualizations
from tfx.orchestration.portable import base_driver as portable_driver
from tfx.orchestration.portable.data_types import ExecutionInfo
from tfx.proto.orchestration import placeholder_pb2
from tfx.proto.orchestration.driver_output_pb2 import DriverOutput
from tfx.types import Artifact, BaseChannel, artifact_utils, channel, channel_utils
from tfx.types.component_spec import ChannelParameter
from tfx.utils import dependency_utils, io_utils, path_utils, telemetry_utils

from tfx_dtype_guard.errors import UsageError

payload_format = examples_utils.get_payload_format_string
split_names = artifact_utils.decode_split_names
split_uri = artifact_utils.get_split_uri
is_old_model_artifact = path_utils.is_old_model_artifact
serving_model_path = path_utils.serving_model_path
eval_model_path = path_utils.eval_model_path
read_schema = io_utils.SchemaReader().read

Predicate: TypeAlias = placeholder.Predicate  # what a `Cond` is given
Expression: TypeAlias = placeholder_pb2.PlaceholderExpression  # a predicate, compiled


def require_outside_pipeline(node: BaseNode) -> None:
    """A Pipeline takes its nodes' conditions out of the registry, where they can no longer be read or copied."""
    if node not in dsl_context_registry.get().all_nodes:
        raise UsageError(f"{node.id} already belongs to a Pipeline: call guarded() on the components first")


def _list_conditions(node: BaseNode) -> list[CondContext]:
    """The `Cond` blocks that a node stands in, outermost first. One that another Pipeline holds has none here."""
    registry = dsl_context_registry.get()
    contexts = registry.get_contexts(node) if node in registry.all_nodes else []
    return [context for context in contexts if isinstance(context, CondContext)]


def list_predicates(node: BaseNode) -> list[Predicate]:
    return [condition.predicate for condition in _list_conditions(node)]


def list_condition_channels(node: BaseNode) -> list[BaseChannel]:
    """The channels that decide whether a node runs."""
    return _list_channels_in(list_predicates(node))


def _list_channels_in(values: Iterable[object]) -> list[BaseChannel]:
    placeholders = [value for value in values if isinstance(value, Placeholder)]
    return [source for value in placeholders for source in channel_utils.get_dependent_channels(value)]


def leave_conditions(node: BaseNode) -> None:
    for condition in _list_conditions(node):
        dsl_context_registry.get()._nodes_by_context[condition].remove(node)


def copy_conditions(source: BaseNode, to: BaseNode) -> None:
    """Moves a new node into exactly the `Cond` blocks of another."""
    leave_conditions(to)
    for condition in _list_conditions(source):
        dsl_context_registry.get()._nodes_by_context[condition].append(to)
        _forget_keys(condition.predicate)


def encode_predicate(predicate: Predicate, name_of: Callable[[BaseChannel], str]) -> Expression:
    """Compiles it with these input keys for its channels."""
    _forget_keys(predicate)
    return channel_utils.encode_placeholder_with_channels(predicate, name_of)


def _forget_keys(predicate: Predicate) -> None:
    """TFX keeps a default key until it first compiles a predicate. For a task that has the channel as an input under
    another key, Kubeflow's compiler then writes a condition on an input that isn't there."""
    for part in predicate.traverse():
        if isinstance(part, channel.ChannelWrappedPlaceholder):
            part.set_key(None)


def evaluate_predicate(expression: Expression, inputs: Mapping[str, Sequence[Artifact]]) -> bool | None:
    """As the local runners do. None where it reads an artifact that isn't there."""
    plain_inputs = {key: list(map(_unwrap_properties, artifacts)) for key, artifacts in inputs.items()}
    context = placeholder_utils.ResolutionContext(exec_info=ExecutionInfo(input_dict=plain_inputs))
    return placeholder_utils.resolve_placeholder_expression(expression, context)


def _unwrap_properties(artifact: Artifact) -> Artifact:
    """Kubeflow wraps each custom property in a struct, in which TFX takes a 0 or an empty text for no value."""
    plain = copy.deepcopy(artifact)
    for name in artifact.mlmd_artifact.custom_properties:
        value = artifact.get_json_value_custom_property(name)
        if isinstance(value, str):
            plain.set_string_custom_property(name, value)
        elif isinstance(value, int | float):
            plain.set_float_custom_property(name, value)
    return plain


def list_parents(node: BaseNode) -> set[BaseNode]:
    """The nodes that it waits for directly: by an edge, an input, a property or a condition."""
    inputs = resolver_inputs(node) if isinstance(node, resolver.Resolver) else node.inputs.values()
    channels = [*inputs, *_list_channels_in(node.exec_properties.values()), *list_condition_channels(node)]
    return {*node.upstream_nodes, *(parent for source in channels for parent in producers(source) if parent)}


def add_input(component: BaseComponent, key: str, source: BaseChannel) -> None:
    """An optional input that only this instance has."""
    spec = component.spec
    spec.INPUTS = {**spec.INPUTS, key: ChannelParameter(type=source.type, optional=True)}
    spec.inputs[key] = source


class Driver(base_driver.BaseDriver, portable_driver.BaseDriver):
    """Calls `prepare` before the local runners look into the cache. Under the older launchers it is TFX's default."""

    def __init__(self, metadata_handle: Any) -> None:
        base_driver.BaseDriver.__init__(self, metadata_handle)
        portable_driver.BaseDriver.__init__(self, metadata_handle)

    def prepare(self, store: Any, execution_info: ExecutionInfo) -> dict[str, int]:
        """Gets ML Metadata's store, and returns execution properties to add."""
        raise NotImplementedError

    def run(self, execution_info: ExecutionInfo) -> DriverOutput:
        with self._mlmd_connection as connection:
            added = self.prepare(connection.store, execution_info)
        output = DriverOutput()
        for name, value in added.items():
            output.exec_properties[name].int_value = value
        return output


def add_driver(node: BaseNode, driver: type[Driver]) -> None:
    """A node that has a driver of its own keeps that."""
    if isinstance(node, BaseComponent) and node.driver_class is base_driver.BaseDriver:
        node.driver_class = driver


def remove_driver(node: BaseNode, driver: type[Driver]) -> None:
    if node.driver_class is driver:
        node.driver_class = base_driver.BaseDriver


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


def set_beam_arguments(component: BaseComponent, arguments: Iterable[str | Placeholder]) -> None:
    component.executor_spec.beam_pipeline_args = list(arguments)


def add_tfx_for_workers(arguments: list[str], executor_class: type) -> list[str]:
    """Beam's arguments with TFX's package of itself and its labels, as a stock executor has them. It takes seconds."""
    arguments = dependency_utils.make_beam_dependency_flags(arguments)
    executor_path = f"{executor_class.__module__}.{executor_class.__qualname__}"
    with telemetry_utils.scoped_labels({telemetry_utils.LABEL_TFX_EXECUTOR: executor_path}):
        return [*arguments, *telemetry_utils.make_beam_labels_args()]


class KubeflowAwareComponent(BaseComponent):
    """A node that learns when the Kubeflow runner is about to compile it."""

    def prepare_for_kubeflow(self, config: Any, pipeline_root: str) -> None:
        """`config` is the runner's KubeflowV2DagRunnerConfig."""

    def _resolve_pip_dependencies(self, pipeline_root: str) -> None:
        super()._resolve_pip_dependencies(pipeline_root)
        # Every runner calls this, and none says who it is. Only Kubeflow's has a config with commands.
        runner = sys._getframe(1).f_locals.get("self")
        config = getattr(runner, "_config", None)
        if hasattr(config, "default_commands"):
            self.prepare_for_kubeflow(config, pipeline_root)


def package_module_file(component: BaseComponent, prefix: str = "") -> None:
    """Has the runner build a wheel of `module_file` and name it in `module_path`, as it does for an Evaluator."""
    if udf_utils.should_package_user_modules():
        udf_utils.add_user_module_dependency(component, f"{prefix}module_file", f"{prefix}module_path")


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
