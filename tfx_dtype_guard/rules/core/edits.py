"""Edits to the EvalConfig that a rule proposes. The engine tries them, and offers one only if it passes."""

import json
from dataclasses import dataclass
from typing import Any

from tfx_dtype_guard.evidence.plan import Path, spelled, within_spec

MAX_EDITS = 4  # alternatives that one problem proposes; each costs a trial
TYPO_CUTOFF = 0.75  # names so alike differ by a slip of the finger, so to swap one for the other is no guess


@dataclass(frozen=True)
class Change:
    """Sets a field to a JSON value, or to what stands at `source`. With neither, it clears the field."""

    path: Path
    value: Any = None
    source: Path = ()
    appends: bool = False  # the value joins the list that the field holds

    @property
    def in_model_spec(self) -> bool:
        return self.path[0] == "model_specs"


@dataclass(frozen=True)
class Edit:
    """One fix to try."""

    says: str  # an imperative, for the finding's help
    changes: tuple[Change, ...]
    guess: bool = False  # it picks other labels or predictions, so the two must be shown to correlate
    far: bool = False  # it loses a tie with an edit that stays closer to what the user wrote


def setting(path: Path, value: Any, *, guess: bool = False) -> Edit:
    """The edit that sets one field."""
    change = Change(path, value)
    field = spelled(within_spec(path) if change.in_model_spec else path)
    return Edit(f"set {field}={json.dumps(value, ensure_ascii=False)}", (change,), guess)


def joined(*settings: Edit) -> Edit:
    """One edit that sets several fields."""
    says = "set " + " and ".join(edit.says.removeprefix("set ") for edit in settings)
    return Edit(says, tuple(change for edit in settings for change in edit.changes))
