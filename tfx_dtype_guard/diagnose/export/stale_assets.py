"""Compares the model's copies of the TransformGraph's vocabularies with the graph's own.

A stale vocabulary may differ in a few rare words, which no sample need hold.
"""

from tfx_dtype_guard import files
from tfx_dtype_guard.diagnose.export.candidate import Candidate
from tfx_dtype_guard.evidence.export import Skew
from tfx_dtype_guard.request import CheckRequest


def find_stale_assets(request: CheckRequest, candidate: Candidate) -> tuple[Skew, ...]:
    if not request.transform_graph:
        return ()
    stale = list_stale_assets(candidate.sample.model.path, files.join(request.transform_graph, "transform_fn"))
    return tuple(Skew(f"assets/{name}", ("it holds another vocabulary",)) for name in stale)


def list_stale_assets(saved_model: str, transform_fn: str) -> list[str]:
    """The model's assets that have the name of one of the graph's, whose content is in none of the model's."""
    own, of_graph = _assets(saved_model), _assets(transform_fn)
    # TensorFlow renames an asset whose name is taken, so the copy may be under another name.
    return [name for name in own if name in of_graph and not any(_same(path, of_graph[name]) for path in own.values())]


def _assets(saved_model: str) -> dict[str, str]:
    folder = files.join(saved_model, "assets")
    return {files.name(path): path for path in files.children(folder)} if files.is_dir(folder) else {}


def _same(path: str, other: str) -> bool:
    return files.size(path) == files.size(other) and files.read(path) == files.read(other)
