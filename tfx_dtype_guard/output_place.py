"""Keeps a check's result out of its inputs, where the Evaluator or a later check would trip over it."""

import fnmatch
import os
import posixpath
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from tfx_dtype_guard import files
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.examples.locate import SPLIT_PREFIX, list_sources
from tfx_dtype_guard.options import Options
from tfx_dtype_guard.report.folder import FILE_NAMES

_PATH_OPTIONS = ("model", "baseline_model", "transform_graph", "schema", "eval_config")  # beside `examples`
_SCHEMA_FILE = "schema.pbtxt"  # all that a Schema artifact may hold


def verify_output_place(options: Options, written: Sequence[str] = FILE_NAMES) -> None:
    """Raises UsageError where `output` would add files to an input. `written` are the names of those files."""
    if options.output is None:
        return
    output = os.fspath(options.output)
    for clash in _find_clashes(files.resolve(output), options, written):
        raise UsageError(f"output: {output} {clash}; give the result a folder of its own")


def _find_clashes(output: str, options: Options, written: Sequence[str]) -> Iterator[str]:
    sources = [os.fspath(source) for source in list_sources(options.examples)]
    for source in sources:
        if _contains(source, output):
            yield f"is part of the input `examples`, at {source}"
        if not files.exists(source) and _would_match_result(source, output, written):
            yield f"would hold files that match the pattern {source} of `examples`"
    for name in _PATH_OPTIONS:
        given = getattr(options, name)
        if isinstance(given, str | os.PathLike) and _contains(os.fspath(given), output):
            yield f"is part of the input `{name}`, at {os.fspath(given)}"

    # An input may be named by one of its files.
    if files.name(output).startswith(SPLIT_PREFIX):
        yield "is the folder of a split, where the Evaluator reads every file"
    if files.is_dir(output) and files.children(output) == [files.join(output, _SCHEMA_FILE)]:
        yield "is the folder of a schema, where the Evaluator allows no other file"


def _contains(folder: str, output: str) -> bool:
    """A split or a SavedModel may be linked into its artifact, so the folder's entries are followed too."""
    if not files.is_dir(folder):
        return False
    parts = [folder, *files.children(folder)]
    return any(PurePosixPath(output).is_relative_to(files.resolve(part)) for part in parts)


def _would_match_result(pattern: str, output: str, written: Sequence[str]) -> bool:
    folder_pattern, name_pattern = posixpath.split(pattern)
    if not fnmatch.filter(written, name_pattern):
        return False
    if PurePosixPath(output).match(files.resolve(folder_pattern)):  # the folder need not exist yet
        return True
    return output in map(files.resolve, files.match(folder_pattern))
