"""Finds the files that the `examples` option names."""

import glob
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from tfx_dtype_guard import files
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.options import PathLike

SPLIT_PREFIX = "Split-"  # old releases of TFX name a split's folder without it


@dataclass(frozen=True)
class ExamplesArtifact:
    """A folder that is known to be an artifact. Only the splits that it declares are read, where TFX says they are."""

    uri: str
    folders_by_split: Mapping[str, str]

    def __fspath__(self) -> str:
        return self.uri


@dataclass(frozen=True)
class LocatedExamples:
    """The files to read, and the wanted splits that are absent, each with the splits that are there."""

    files: tuple[str, ...]
    absent_splits: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    empty_splits: tuple[str, ...] = ()  # the folders of wanted splits that have no file


def list_sources(examples: PathLike | Sequence[PathLike]) -> list[PathLike]:
    """The `examples` option is one source, or several."""
    return [examples] if isinstance(examples, str | os.PathLike) else list(examples)


def locate_examples(sources: Sequence[PathLike], splits: Sequence[str]) -> LocatedExamples:
    """Each source is an artifact's folder, a folder of files, a file or a pattern."""
    paths: list[str] = []
    absent_splits: dict[str, tuple[str, ...]] = {}
    empty_splits: list[str] = []
    for source in sources:
        located = _locate_source(source, splits)
        paths.extend(located.files)
        absent_splits.update(located.absent_splits)
        empty_splits.extend(located.empty_splits)
    example_files = tuple(files.existing(path, "examples") for path in paths)
    return LocatedExamples(example_files, absent_splits, tuple(empty_splits))


def _locate_source(source: PathLike, splits: Sequence[str]) -> LocatedExamples:
    if isinstance(source, ExamplesArtifact):
        return _list_splits(source.folders_by_split, splits, _match_files)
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
    return LocatedExamples(_keep_files(matches))


def _locate_in_folder(source: PathLike, splits: Sequence[str]) -> LocatedExamples:
    entries = files.children(os.fspath(source))
    subfolders = [entry for entry in entries if files.is_dir(entry)]

    has_splits = any(_is_split_folder(folder, splits) for folder in subfolders)
    if not has_splits:
        _refuse_folder_of_artifacts(source, subfolders)

    # A folder that holds nothing but folders is taken for an artifact that lacks the wanted splits.
    has_only_folders = bool(entries) and entries == subfolders
    if has_splits or has_only_folders:
        return _list_splits(_guess_split_folders(subfolders), splits, _list_files)
    return LocatedExamples(tuple(entry for entry in entries if entry not in subfolders))


def _guess_split_folders(subfolders: Sequence[str]) -> dict[str, str]:
    """An artifact has one layout. Where a folder has today's prefix, those without it are no splits."""
    prefixed = [folder for folder in subfolders if files.name(folder).startswith(SPLIT_PREFIX)]
    return {files.name(folder).removeprefix(SPLIT_PREFIX): folder for folder in prefixed or subfolders}


def _is_split_folder(folder: str, splits: Sequence[str]) -> bool:
    name = files.name(folder)
    return name.startswith(SPLIT_PREFIX) or name in splits


def _refuse_folder_of_artifacts(source: PathLike, subfolders: Sequence[str]) -> None:
    """TFX keeps each run's artifact in a numbered folder, and it is easy to name their parent by mistake."""
    artifacts = [folder for folder in subfolders if files.match(files.join(folder, f"{SPLIT_PREFIX}*"))]
    if artifacts:
        raise UsageError(f"examples: {os.fspath(source)} holds artifacts; name one of them, such as {artifacts[-1]}")


def _list_splits(
    folders_by_split: Mapping[str, str], splits: Sequence[str], list_files: Callable[[str], tuple[str, ...]]
) -> LocatedExamples:
    paths: list[str] = []
    absent_splits = {}
    empty_splits = []
    for split in splits:
        if split not in folders_by_split:
            absent_splits[split] = tuple(folders_by_split)
            continue
        split_files = list_files(folders_by_split[split])
        if not split_files:
            empty_splits.append(folders_by_split[split])
        paths.extend(split_files)
    return LocatedExamples(tuple(paths), absent_splits, tuple(empty_splits))


def _match_files(folder: str) -> tuple[str, ...]:
    """The Evaluator takes the split's path for a pattern, so a `*` or a `[` in an artifact's URI is no plain letter."""
    folders = files.match(folder) if glob.has_magic(folder) else [folder]
    paths = [path for match in folders for path in _list_files(match)]
    return tuple(path for path in paths if not files.is_broken_link(path))  # Beam skips those


def _list_files(folder: str) -> tuple[str, ...]:
    return _keep_files(files.children(folder)) if files.is_dir(folder) else ()


def _keep_files(paths: Sequence[str]) -> tuple[str, ...]:
    return tuple(path for path in paths if not files.is_dir(path))
