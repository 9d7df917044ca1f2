"""Makes docs/rules.md from the rules' docstrings."""

import inspect
import re
from collections.abc import Iterator
from types import ModuleType

from tfx_dtype_guard.rules import RULES
from tfx_dtype_guard.rules.core.rule import Rule

_INTRODUCTION = """# Rules

<!-- `make generate` writes this page from the rules' docstrings. -->

Each finding carries the code of the rule that found it. `tfx-dtype-guard explain CODE` prints a rule's text.

- An **error** blocks. The Evaluator would crash, or report a number that doesn't measure what its name says; or no
  model could be blessed; or the model would not work in another process.
- A **warning** doesn't block. Something is likely wrong, but a sound pipeline can look the same.

The index gives each rule's usual severity, and the rule's text says where a case differs.
[`severities`](blocked.md#if-the-finding-is-wrong-for-you) overrides both.
"""


def rules_page() -> str:
    subjects = _by_subject()
    parts = [_INTRODUCTION, "## Index\n", *_index(subjects)]
    for subject, rules in subjects.items():
        parts.append(f"## {subject.__doc__}\n")
        parts += map(_entry, rules)
    return "\n".join(parts)


def _by_subject() -> dict[ModuleType, list[Rule]]:
    """Each module of rules is a subject. They are sorted by package, with the last resorts last."""
    subjects: dict[ModuleType, list[Rule]] = {}
    for rule in sorted(RULES.values(), key=_position):
        module = inspect.getmodule(rule.function)
        assert module is not None
        subjects.setdefault(module, []).append(rule)
    return subjects


def _position(rule: Rule) -> tuple[bool, str]:
    package, _, module = rule.function.__module__.rpartition(".")
    return module == "last_resort", package


def _index(subjects: dict[ModuleType, list[Rule]]) -> Iterator[str]:
    yield "| Code | Severity | What it finds |\n|---|---|---|"
    for subject, rules in subjects.items():
        yield f"| **{subject.__doc__}** | | |"
        for rule in rules:
            yield f"| [`{rule.code}`](#{rule.code}) | {_severity(rule)} | {rule.summary} |"
    yield ""


def _entry(rule: Rule) -> str:
    explanation = re.sub(r"^(Bad|Good): ", r"- \1: ", rule.explanation, flags=re.MULTILINE)
    return f"### `{rule.code}`\n\n**{_severity(rule).capitalize()}.** {rule.summary} {explanation}\n"


def _severity(rule: Rule) -> str:
    return rule.severity if rule.waivable else f"{rule.severity}, cannot be lowered"
