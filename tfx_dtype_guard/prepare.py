"""Options -> CheckRequest: verifies a check's options, and finds and reads what they name."""

import dataclasses
import importlib.util
import os
from collections.abc import Iterable

from tfx_dtype_guard import files, protos
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.evidence.models import SERVING_FOLDER
from tfx_dtype_guard.examples.locate import list_sources, locate_examples
from tfx_dtype_guard.options import TARGET_MODULES, Options, PathLike, Settings, verify_options
from tfx_dtype_guard.output_place import verify_output_place
from tfx_dtype_guard.report import folder
from tfx_dtype_guard.request import CheckRequest, Payload

_DEFAULT_SPLITS = ("eval",)  # as in the Evaluator
_SERVING_FOLDERS = (SERVING_FOLDER, "serving_model_dir")  # in a Model artifact, today and in old releases of TFX

_PAYLOADS_BY_NUMBER: dict[int, Payload] = {6: "example", 7: "sequence_example", 15: "parquet"}  # TFX's PayloadFormat
_PAYLOADS_BY_LETTERS: dict[str, Payload] = {
    "example": "example",
    "sequenceexample": "sequence_example",
    "parquet": "parquet",
}


@dataclasses.dataclass(frozen=True)
class ModelFolder:
    """The very folder that the Evaluator hands to the model's loader. It may not exist."""

    path: str

    def __fspath__(self) -> str:
        return self.path


def prepare_request(options: Options) -> CheckRequest:
    """Raises UsageError on a wrong call."""
    verify_options(vars(options))
    if options.baseline_model is not None and options.model is None:
        raise UsageError("baseline_model needs a model to be compared with")
    verify_output_place(options)
    request = _locate_inputs(options)
    _require_extras(request.targets)
    if request.output is not None:
        folder.reserve(request.output)
    # Last, so that a wrong path is refused before TensorFlow's seconds of loading.
    return _add_protos(request, options)


def _locate_inputs(options: Options) -> CheckRequest:
    """The request, but for its protos."""
    sources = list_sources(options.examples)
    located = locate_examples(sources, options.example_splits or _DEFAULT_SPLITS)

    settings = {field.name: getattr(options, field.name) for field in dataclasses.fields(Settings)}
    settings.update(
        severities=dict(options.severities or {}),
        targets=dict(options.targets or {}),
        beam_pipeline_args=tuple(options.beam_pipeline_args or ()),
        output=None if options.output is None else os.fspath(options.output),
    )
    return CheckRequest(
        examples=", ".join(os.fspath(source) for source in sources) or "none",
        files=located.files,
        config=b"",
        absent_splits=located.absent_splits,
        empty_splits=located.empty_splits,
        payload=parse_payload_format(options.payload_format),
        model=locate_model(options.model, "model"),
        baseline_model=locate_model(options.baseline_model, "baseline_model"),
        transform_graph=locate_transform_graph(options.transform_graph),
        module_file=files.existing(options.module_file, "module_file") if options.module_file else None,
        **settings,
    )


def _add_protos(request: CheckRequest, options: Options) -> CheckRequest:
    from tensorflow_metadata.proto.v0.schema_pb2 import Schema
    from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

    config = protos.load(options.eval_config, EvalConfig, "eval_config").SerializeToString()
    schema = None
    if options.schema is not None:
        schema = protos.load(options.schema, Schema, "schema").SerializeToString()
    sources = {"eval_config": options.eval_config, "schema": options.schema}
    paths = {name: os.fspath(source) for name, source in sources.items() if isinstance(source, str | os.PathLike)}
    return dataclasses.replace(request, config=config, schema=schema, proto_paths=paths)


def locate_model(given: PathLike | None, argument: str) -> str | None:
    """The SavedModel in a Model artifact's folder, or else the folder itself."""
    if given is None:
        return None
    if isinstance(given, ModelFolder):
        return given.path
    path = files.existing(given, argument)
    if not files.is_dir(path):
        raise UsageError(
            f"{argument}: expected a SavedModel folder or a Model artifact's folder, but {path} is a file; "
            "export the model with `model.export(folder)` or `tf.saved_model.save`"
        )
    for name in _SERVING_FOLDERS:
        if files.is_dir(files.join(path, name)):
            path = files.join(path, name)

    # An Estimator saves its model in export/<exporter>/<time>.
    if not files.is_dir(files.join(path, "export")):
        return path
    exports = files.match(files.join(path, "export", "*", "*"))
    if len(exports) > 1:
        raise UsageError(f"{argument}: {path} holds several exports; name one of them, such as {exports[-1]}")
    return exports[0] if exports else path


def locate_transform_graph(given: PathLike | None) -> str | None:
    if given is None:
        return None
    path = files.existing(given, "transform_graph")
    if not files.is_dir(files.join(path, "transform_fn")):
        raise UsageError(f"transform_graph: expected a TransformGraph folder, but {path} has no `transform_fn`")
    return path


def parse_payload_format(given: str | int) -> Payload:
    """Takes `tf.Example` and its like, and the names and numbers of TFX's PayloadFormat."""
    if isinstance(given, int):
        payload = _PAYLOADS_BY_NUMBER.get(given)
    else:
        letters = "".join(filter(str.isalpha, given.lower()))
        payload = _PAYLOADS_BY_LETTERS.get(letters.removeprefix("format").removeprefix("tf"))
    if payload is None:
        raise UsageError(f"payload_format: expected tf.Example, tf.SequenceExample or parquet, not `{given}`")
    return payload


def _require_extras(targets: Iterable[str]) -> None:
    for target in targets:
        if not all(importlib.util.find_spec(module) for module in TARGET_MODULES[target]):
            raise UsageError(
                f'the {target} target needs an extra: in a clone of tfx-dtype-guard, run pip install ".[{target}]"'
            )
