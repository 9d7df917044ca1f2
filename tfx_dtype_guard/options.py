"""The options of a check, each declared and verified once.

`check`, the command line, DtypeGuard, `guarded`, the KFP component and the table in docs/api.md are all made from the
fields below. To add an option, add a field to Settings, read it as `request.NAME`, and run `make generate`.
"""

import dataclasses
import enum
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, TypeGuard, get_args

from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.evidence.text_enum import TextEnum
from tfx_dtype_guard.words import did_you_mean, names

if TYPE_CHECKING:
    from tensorflow_metadata.proto.v0.schema_pb2 import Schema
    from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

PathLike = str | os.PathLike[str]

# The export targets, each with the modules that it needs beside TensorFlow.
TARGET_MODULES = {"tflite": (), "onnx": ("tf2onnx", "onnxruntime"), "tvm": ("tvm", "tflite")}


class FrontEnd(enum.Flag):
    """A way to ask for a check."""

    API = enum.auto()  # check(), which takes every option
    CLI = enum.auto()
    KFP = enum.auto()
    TFX = enum.auto()  # DtypeGuard
    GUARDED = enum.auto()  # guarded(), which passes the option on to each DtypeGuard

    ALL = API | CLI | KFP | TFX | GUARDED
    ALL_BUT_GUARDED = API | CLI | KFP | TFX  # for an option that guarded() learns from the pipeline


class ExamplesStage(TextEnum):
    """The values of `examples_stage`."""

    RAW = "raw"
    TRANSFORMED = "transformed"


@dataclass(frozen=True)
class Option:
    """What the front ends need to know of an option."""

    help: str  # one line, for `--help` and the docs
    details: str = ""  # Markdown, for the docs alone
    plain_type: type = str  # as a flag or a pipeline's parameter: str, int, bool, list or dict
    verify: Callable[[str, Any], None] | None = None  # gets the name and a value; raises UsageError; reads no file
    front_ends: FrontEnd = FrontEnd.ALL_BUT_GUARDED
    artifact: str | None = None  # the standard artifact that DtypeGuard takes in its place

    # On the command line:
    flags: tuple[str, ...] = ()  # where they are not just the name with hyphens
    metavar: str | None = None
    separator: str = "="  # between a dict's key and its value

    # Taken from the field that the option annotates:
    name: str = ""
    annotation: Any = None
    default: Any = None
    required: bool = False


def _verify_list(name: str, value: Sequence[str]) -> None:
    if isinstance(value, str):
        raise UsageError(f"{name}: expected a list, such as {[value]}")


def _verify_folder_name(name: str, value: object) -> None:
    if not is_path(value):
        raise UsageError(f"{name}: expected a folder's path, not {value!r}")


def is_path(value: object) -> TypeGuard[PathLike]:
    """An empty text, as from a shell variable that is not set, is no path."""
    return isinstance(value, str | os.PathLike) and bool(os.fspath(value).strip())


def verify_mapping(name: str, value: object) -> None:
    if not isinstance(value, Mapping):
        raise UsageError(f"{name}: expected a dict, not {type(value).__name__}")


def _verify_severities(name: str, severities: Mapping[str, str]) -> None:
    from tfx_dtype_guard import rules  # late: `--help` has no use for the rules

    verify_mapping(name, severities)
    rules.verify_severities(severities)


def _verify_stage(name: str, stage: str) -> None:
    if stage not in list(ExamplesStage):
        raise UsageError(f"{name}: expected `raw` or `transformed`, not {stage!r}")


def verify_count(name: str, count: object) -> None:
    if isinstance(count, bool) or not isinstance(count, int) or count < 1:
        raise UsageError(f"{name}: expected a whole number of at least 1, not {count!r}")


def _verify_targets(name: str, targets: Mapping[str, str]) -> None:
    verify_mapping(name, targets)
    for target in targets:
        if target not in TARGET_MODULES:
            advice = did_you_mean(target, TARGET_MODULES, otherwise=f"use {names(TARGET_MODULES)}")
            raise UsageError(f"{name}: `{target}` is unknown; {advice}")


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """What to check. prepare.py finds and reads these, and puts what it found into the CheckRequest."""

    examples: Annotated[
        PathLike | Sequence[PathLike],
        Option(
            "An Examples artifact's folder, a split's folder, a file or a pattern.",
            details="Or a list of them. In a shell, quote a pattern.",
            plain_type=list,
            artifact="Examples",
            metavar="PATH",
        ),
    ]
    eval_config: Annotated[
        "EvalConfig | PathLike",
        Option(
            "The EvalConfig, as a file in text format or JSON.",
            details="It may be the `eval_config.json` of an earlier evaluation, or in Python a proto. The file is "
            "UTF-8 or UTF-16, and lines that start with `#` or `//` are comments.",
            metavar="FILE",
        ),
    ]
    model: Annotated[
        PathLike | None,
        Option(
            "A Model artifact's folder, or a SavedModel folder. Leave it out for stored predictions.",
            details="`prediction_key` then names a feature.",
            artifact="Model",
            metavar="PATH",
        ),
    ] = None
    transform_graph: Annotated[
        PathLike | None,
        Option(
            "A TransformGraph artifact's folder, to explain faults and to compare the model's preprocessing with.",
            details="It never supplies a label, since the Evaluator doesn't see it.",
            artifact="TransformGraph",
            metavar="PATH",
        ),
    ] = None
    baseline_model: Annotated[
        PathLike | None,
        Option("The model to compare with, in the same form as `model`.", artifact="Model", metavar="PATH"),
    ] = None
    schema: Annotated[
        "Schema | PathLike | None",
        Option(
            "The Schema. Give it only if the Evaluator gets it.",
            details="It takes the same forms as `eval_config`.",
            artifact="Schema",
            metavar="PATH",
        ),
    ] = None
    example_splits: Annotated[
        Sequence[str] | None,
        Option(
            "The splits of an artifact to read. The default is `eval` alone.",
            plain_type=list,
            verify=_verify_list,
            metavar="NAME",
        ),
    ] = None
    payload_format: Annotated[
        str | int,
        Option(
            "`tf.Example` (the default), `tf.SequenceExample` or `parquet`.",
            details="`DtypeGuard` reads it from the artifact.",
            front_ends=FrontEnd.API | FrontEnd.CLI | FrontEnd.KFP,
            metavar="NAME",
        ),
    ] = "tf.Example"
    module_file: Annotated[
        PathLike | None,
        Option(
            "The Evaluator's module.",
            details="Its `custom_eval_shared_model` and `custom_extractors` are used.",
            metavar="FILE",
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to check. A CheckRequest inherits these fields, so each one reaches the engine with no further code."""

    module_path: Annotated[
        str | None,
        Option("The Evaluator's module by its import name, in place of `module_file`.", metavar="NAME"),
    ] = None
    expects_blessing: Annotated[
        bool,
        Option(
            "A Pusher waits for the blessing.",
            details="That makes a config with no threshold an error. `guarded` sets it.",
            plain_type=bool,
        ),
    ] = False
    examples_stage: Annotated[
        str | None,
        Option(
            "Whether the examples are Transform's input (`raw`) or its output (`transformed`).",
            details="`DtypeGuard` reads it from the pipeline's wiring. Where it is not known, the data decides.",
            verify=_verify_stage,
            metavar="STAGE",
        ),
    ] = None
    severities: Annotated[
        Mapping[str, str] | None,
        Option(
            "Sets a rule's severity to `error`, `warning` or `ignore`.",
            details="`{code: level}`, or `--severity CODE=LEVEL`. An ignored finding stays in the report, under "
            "`waived`.",
            plain_type=dict,
            verify=_verify_severities,
            front_ends=FrontEnd.ALL,
            flags=("--severity", "--severities"),
            metavar="CODE=LEVEL",
        ),
    ] = None
    targets: Annotated[
        Mapping[str, str] | None,
        Option(
            "Converts a signature to `tflite`, `onnx` or `tvm`, and compares the results.",
            details="`{target: signature name}`, or `--target tflite:NAME`. See [below](#export-targets).",
            plain_type=dict,
            verify=_verify_targets,
            front_ends=FrontEnd.ALL,
            flags=("--target",),
            metavar="TARGET:SIGNATURE",
            separator=":",
        ),
    ] = None
    max_predictions: Annotated[
        int | None,
        Option(
            "For a costly model: call it on about so many examples. Every example's label is still checked.",
            details="The default is every example. See [costly models](#costly-models).",
            plain_type=int,
            verify=verify_count,
            front_ends=FrontEnd.ALL,
            metavar="N",
        ),
    ] = None
    beam_pipeline_args: Annotated[
        Sequence[str] | None,
        Option(
            "Beam's arguments, as in TFX.",
            details="In `guarded` they take the place of the Evaluator's own. See "
            "[remote workers](kubeflow.md#remote-beam-workers).",
            plain_type=list,
            verify=_verify_list,
            front_ends=FrontEnd.ALL,
            metavar="ARG",
        ),
    ] = None
    make_beam_pipeline_fn: Annotated[
        Callable[[], Any] | None,
        Option(
            "A function that returns the empty Beam pipeline to run on, in place of `beam_pipeline_args`.",
            details="For `check` in Python only. `DtypeGuard` passes on the one that TFX gives it.",
            front_ends=FrontEnd.API,
        ),
    ] = None
    output: Annotated[
        PathLike | None,
        Option(
            "A folder for the result, with its HTML and Markdown reports.",
            details="For `check` only. It replaces [an earlier result, and nothing else](#the-stored-result).",
            verify=_verify_folder_name,
            front_ends=FrontEnd.API | FrontEnd.CLI,
            metavar="DIR",
        ),
    ] = None
    progress: Annotated[
        Callable[[int], None] | None,
        Option(
            "A function that is called with the size of each batch that this process reads.",
            details="For `check` in Python only.",
            front_ends=FrontEnd.API,
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class Options(Settings, Inputs):
    """All the arguments of one call of `check`, as they were given."""


def options_of(front_end: FrontEnd) -> list[Option]:
    """The options that a front end offers, in the order of their declaration."""
    return [option for option in declared_options(Options) if front_end in option.front_ends]


def declared_options(declaration: type) -> list[Option]:
    """Of a dataclass whose fields are annotated with an Option each."""
    return [_read_field(field) for field in dataclasses.fields(declaration)]


def _read_field(field: dataclasses.Field[Any]) -> Option:
    annotation, option = get_args(field.type)
    required = field.default is dataclasses.MISSING
    default = None if required else field.default
    return dataclasses.replace(option, name=field.name, annotation=annotation, default=default, required=required)


def verify_options(values: Mapping[str, Any], deferred: Collection[str] = ()) -> None:
    """Raises UsageError for what the values alone show to be wrong, so that it can run while a pipeline is defined.

    `deferred` names the options that get their real values only when the pipeline runs.
    """
    if values.get("module_file") and values.get("module_path"):
        raise UsageError("give either module_file or module_path, not both")
    for option in options_of(FrontEnd.API):
        value = values.get(option.name)
        if option.verify and value is not None and option.name not in deferred:
            option.verify(option.name, value)
