"""Finds and opens all the results below some folders, such as pipeline roots."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tfx_dtype_guard import files
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.redact import first_line
from tfx_dtype_guard.report.folder import RESULT, load_report
from tfx_dtype_guard.report.stored import Report

# Hidden folders, and TFX's for examples and models. They hold no result, and most of a root's files.
_NOT_SEARCHED = (".", "Split-", "Format-")


@dataclass
class Collection:
    """Results, and the reasons why others could not be read, by their paths."""

    reports: dict[str, Report] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)

    def count_codes(self) -> list[tuple[str, str, int]]:
        """Each code and severity, with the number of results that have such a finding. The commonest is first."""
        counts: Counter[tuple[str, str]] = Counter()
        for report in self.reports.values():
            counts.update(sorted({(finding.code, finding.severity) for finding in report.findings}))
        return [(code, severity, number) for (code, severity), number in counts.most_common()]


def is_result(path: str) -> bool:
    """Whether it is a result's folder, or the file in that."""
    return files.name(path) == RESULT or files.exists(files.join(path, RESULT))


def collect(paths: Iterable[str]) -> Collection:
    """Each path's results come oldest first. One that can't be read hides none of the others."""
    collection = Collection()
    seen = set()
    for path in paths:
        folders = list(_search(path, collection.unreadable, visited=set()))
        if not folders:
            collection.unreadable.setdefault(path, "there is no result in or below it")
        reports: dict[str, Report] = {}
        for folder in folders:
            place = files.resolve(folder).removesuffix(f"/{RESULT}")
            if place not in seen:
                seen.add(place)
                reports |= _open(folder, collection.unreadable)
        collection.reports |= sorted(reports.items(), key=lambda entry: entry[1].checked_at)
    return collection


def _search(path: str, unreadable: dict[str, str], visited: set[str]) -> Iterator[str]:
    try:
        if is_result(path):
            yield path
        elif files.is_dir(path) and files.resolve(path) not in visited:  # a link may lead back
            visited.add(files.resolve(path))
            for child in files.children(path):
                if not files.name(child).startswith(_NOT_SEARCHED):
                    yield from _search(child, unreadable, visited)
    except Exception as error:  # each file system has errors of its own
        unreadable[path] = first_line(error)


def _open(folder: str, unreadable: dict[str, str]) -> dict[str, Report]:
    try:
        return {folder: load_report(folder)}
    except Exception as error:
        unreadable[folder] = str(error) if isinstance(error, UsageError) else first_line(error)
        return {}
