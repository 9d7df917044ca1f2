"""Compares the model's copies of the TransformGraph's vocabularies with the graph's own.

A stale vocabulary may differ in a few rare words, which no sample need hold.
"""

from tfx_dtype_guard import files
from tfx_dtype_guard.diagnose.export.candidate import Candidate
from tfx_dtype_guard.evidence.export import Skew
from tfx_dtype_guard.request import CheckRequest


def find_stale_assets(request: CheckRequest, candidate: Candidate) -> tuple[Skew, ...]:
    """The model's assets that have the name of one of the graph's, whose content is in none of the model's."""
    if not request.transform_graph:
        return ()
    own = _assets(candidate.sample.model.path)
    of_graph = _assets(files.join(request.transform_graph, "transform_fn"))
    # TensorFlow renames an asset whose name is taken, so the copy may be under another name.
    stale = [name for name in own if name in of_graph and not any(_same(path, of_graph[name]) for path in own.values())]
    return tuple(Skew(f"assets/{name}", ("it holds another vocabulary",)) for name in stale)


def _assets(saved_model: str) -> dict[str, str]:
    folder = files.join(saved_model, "assets")
    return {files.name(path): path for path in files.children(folder)} if files.is_dir(folder) else {}


def _same(path: str, other: str) -> bool:
    return files.size(path) == files.size(other) and files.read(path) == files.read(other)
