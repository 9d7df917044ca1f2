"""Finds the files that the `examples` option names."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tfx_dtype_guard import files
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.options import PathLike

SPLIT_PREFIX = "Split-"  # old releases of TFX name a split's folder without it


@dataclass(frozen=True)
class ExamplesArtifact:
    """A folder that is known to be an artifact. The Evaluator reads only the splits that it declares."""

    uri: str
    splits: tuple[str, ...]

    def __fspath__(self) -> str:
        return self.uri


@dataclass(frozen=True)
class LocatedExamples:
    """The files to read, and the wanted splits that are absent, each with the splits that are there."""

    files: tuple[str, ...]
    absent_splits: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


def list_sources(examples: PathLike | Sequence[PathLike]) -> list[PathLike]:
    """The `examples` option is one source, or several."""
    return [examples] if isinstance(examples, str | os.PathLike) else list(examples)


def locate_examples(sources: Sequence[PathLike], splits: Sequence[str]) -> LocatedExamples:
    """Each source is an artifact's folder, a folder of files, a file or a pattern."""
    paths: list[str] = []
    absent_splits: dict[str, tuple[str, ...]] = {}
    for source in sources:
        located = _locate_source(source, splits)
        paths.extend(located.files)
        absent_splits.update(located.absent_splits)
    example_files = tuple(files.existing(path, "examples") for path in paths if not files.is_dir(path))
    return LocatedExamples(example_files, absent_splits)


def _locate_source(source: PathLike, splits: Sequence[str]) -> LocatedExamples:
    path = os.fspath(source)
    if not files.exists(path):
        return _match_pattern(path)
    if not files.is_dir(path):
        return LocatedExamples((path,))
    return _locate_in_folder(source, splits)


def _match_pattern(pattern: str) -> LocatedExamples:
    matches = files.match(pattern)
    if not matches:
        raise UsageError(f"examples: there is nothing at {pattern}")
    return LocatedExamples(tuple(matches))


def _locate_in_folder(source: PathLike, splits: Sequence[str]) -> LocatedExamples:
    entries = files.children(os.fspath(source))
    folders_by_split = {files.name(entry).removeprefix(SPLIT_PREFIX): entry for entry in entries if files.is_dir(entry)}
    subfolders = list(folders_by_split.values())

    has_splits = any(_is_split_folder(folder, splits) for folder in subfolders)
    if not has_splits:
        _refuse_folder_of_artifacts(source, subfolders)
    if isinstance(source, ExamplesArtifact):
        declared = {split: folder for split, folder in folders_by_split.items() if split in source.splits}
        return _list_splits(declared, splits)

    # A folder that holds nothing but folders is taken for an artifact that lacks the wanted splits.
    has_only_folders = bool(entries) and entries == subfolders
    if has_splits or has_only_folders:
        return _list_splits(folders_by_split, splits)
    return LocatedExamples(tuple(entries))


def _is_split_folder(folder: str, splits: Sequence[str]) -> bool:
    name = files.name(folder)
    return name.startswith(SPLIT_PREFIX) or name in splits


def _refuse_folder_of_artifacts(source: PathLike, subfolders: Sequence[str]) -> None:
    """TFX keeps each run's artifact in a numbered folder, and it is easy to name their parent by mistake."""
    artifacts = [folder for folder in subfolders if files.match(files.join(folder, f"{SPLIT_PREFIX}*"))]
    if artifacts:
        raise UsageError(f"examples: {os.fspath(source)} holds artifacts; name one of them, such as {artifacts[-1]}")


def _list_splits(folders_by_split: Mapping[str, str], splits: Sequence[str]) -> LocatedExamples:
    paths: list[str] = []
    absent_splits = {}
    for split in splits:
        if split in folders_by_split:
            paths.extend(files.children(folders_by_split[split]))
        else:
            absent_splits[split] = tuple(folders_by_split)
    return LocatedExamples(tuple(paths), absent_splits)
