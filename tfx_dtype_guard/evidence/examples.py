"""The files of examples, and their features."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class ExamplesInfo:
    """What was found where the examples should be."""

    description: str  # the paths as they were given, for messages
    files: tuple[str, ...]
    absent_splits: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # each with the splits that are there
    empty_splits: tuple[str, ...] = ()  # the folders of wanted splits that have no file
    features: frozenset[str] = frozenset()  # the raw ones that the Evaluator decodes
    outside_schema: frozenset[str] = frozenset()  # in the examples, but dropped since the schema lacks them
