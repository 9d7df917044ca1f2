"""Inside the saved model"""

from collections.abc import Iterator

from tfx_dtype_guard.evidence.export import ExportFiles, GraphFaultKind
from tfx_dtype_guard.evidence.models import UnnamedFunction, quoted
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule
from tfx_dtype_guard.words import names

# How the names of each library's ops start.
_OP_PREFIXES = {
    "tensorflow_text": (
        "TFText",
        "Regex",
        "Sentencepiece",
        "Wordpiece",
        "Whitespace",
        "UnicodeScript",
        "CaseFold",
        "NormalizeUTF8",
        "Fast",
    ),
    "tensorflow_decision_forests": ("SimpleML",),
    "tensorflow_io": ("IO>", "Io"),
    "tensorflow_addons": ("Addons>",),
    "struct2tensor": ("DecodeProtoSparse", "EquiJoin", "RunLengthBefore"),
    "scann": ("Scann>",),
    "tensorflow_recommenders_addons": ("TFRA>",),
}


@rule("python-callback", proved_by_sample=True)
def python_callback(export_files: ExportFiles) -> Iterator[Problem]:
    """A signature or the Transform graph calls back into Python.

    For a `py_function`, `numpy_function` or `py_func`, a graph stores only an id, and not the code. That works in the
    process that made the graph, as under the local runners. Any other process fails on it, or runs an unrelated
    callback.

    Bad: `tf.py_function(str.lower, ...)` in a `preprocessing_fn`.
    Good: `tf.strings.lower`
    """
    faults = export_files.faults_of(GraphFaultKind.CALLBACK)
    if not faults:
        return
    ops = names(sorted({fault.name for fault in faults}))
    functions = [UnnamedFunction.TRANSFORM_GRAPH if fault.in_transform else fault.where for fault in faults]
    places = " and ".join(dict.fromkeys(map(quoted, functions)))
    yield Problem(
        headline=f"a Python callback ({ops}) is in {places}, and works in no other process",
        help="replace tf.py_function, tf.numpy_function and tft.apply_pyfunc with TensorFlow ops",
        model="candidate",
        step="function",
        explains=("model-raises", "unknown-rank-input"),
    )


@rule("broken-graph", proved_by_sample=True)
def broken_graph(export_files: ExportFiles) -> Iterator[Problem]:
    """The saved graph has an edge of the wrong dtype, or two functions of one name.

    TensorFlow's own export writes neither. For the second it reports a cyclic dependency, which misleads.

    Bad: a SavedModel that a script edited or merged.
    Good: the model as TensorFlow exported it.
    """
    for fault in export_files.faults_of(GraphFaultKind.WRONG_EDGE, GraphFaultKind.DUPLICATE_FUNCTION):
        if fault.kind is GraphFaultKind.WRONG_EDGE:
            cause = f"node `{fault.name}` {fault.where}"
        else:
            cause = f"two of its functions are named `{fault.name}`"
        yield _load_problem(
            headline=f"the model does not load: {cause}",
            advice="export it again, without the step that rewrites its graph",
        )


def _load_problem(*, headline: str, advice: str) -> Problem:
    """A problem that says why the model doesn't load, and so stands in for `model-unloadable`."""
    return Problem(headline=headline, help=advice, model="candidate", step="prediction", explains=("model-unloadable",))


@rule("unregistered-op", proved_by_sample=True)
def unregistered_op(export_files: ExportFiles) -> Iterator[Problem]:
    """The model uses an op from a library that this process hasn't loaded.

    Training imported it. The Evaluator, in a process of its own, has not.

    Bad: a TF Text tokenizer, and an image without `tensorflow_text`.
    Good: the library installed, and imported by the Evaluator's `module_file`.
    """
    for fault in export_files.faults_of(GraphFaultKind.UNREGISTERED_OP):
        yield _load_problem(
            headline=f"the model does not load: the op `{fault.name}` ({fault.where}) is not registered",
            advice=f"install {_library_of(fault.name)}, and import it in the Evaluator's `module_file`",
        )


def _library_of(op: str) -> str:
    for library, prefixes in _OP_PREFIXES.items():
        if op.startswith(prefixes):
            return f"`{library}`"
    return "the library that has this op"


@rule("damaged-export", proved_by_sample=True)
def damaged_export(export_files: ExportFiles) -> Iterator[Problem]:
    """An asset of the model is missing, or its variables can't be read.

    A copy that takes only `saved_model.pb`, or that was interrupted, does this.

    Bad: an export without its `assets/` folder.
    Good: the whole folder.
    """
    for fault in export_files.faults_of(GraphFaultKind.MISSING_ASSET, GraphFaultKind.DAMAGED_VARIABLES):
        state = "is missing" if fault.kind is GraphFaultKind.MISSING_ASSET else "is missing or damaged"
        yield _load_problem(
            headline=f"the model's `{fault.name}` {state}",
            advice="copy the whole export, or export the model again",
        )


@rule("asset-outside-export", proved_by_sample=True)
def asset_outside_export(export_files: ExportFiles) -> Iterator[Problem]:
    """The model reads a file that is not part of its export.

    It works until that file moves or expires, and never on a server that can't see it.

    Bad: a vocabulary's path written into the graph as a string.
    Good: `tf.saved_model.Asset(path)`, held by an attribute of the model.
    """
    for fault in export_files.faults_of(GraphFaultKind.OUTSIDE_ASSET):
        yield Problem(
            headline=f"the model reads `{fault.name}`, which is outside its export",
            help=(
                "wrap the path in tf.saved_model.Asset, "
                "and keep that (or the Transform layer) as an attribute of the model"
            ),
            model="candidate",
            explains=("model-unloadable", "model-raises"),
        )
