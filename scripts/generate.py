"""Writes the files that are generated from the code. Usage: python -m scripts.generate, on the TFX 1.21 stack."""

import json
import re
import sys
import tempfile
from pathlib import Path

from scripts import option_lists
from tfx_dtype_guard.report import Report
from tfx_dtype_guard.rules import RULES

ROOT = Path(__file__).parents[1]
_SUBJECTS = "config keys dtypes shapes labels predictions weights meaning blessing slices examples calls export targets"
_INTRODUCTION = """# Rules

<!-- `make generate` writes this page from the rules' docstrings. -->

| Severity | Meaning |
|---|---|
| error | The Evaluator would crash, or report a number that doesn't measure what its name says; or no model could be blessed; or the model would not work in another process. It blocks. |
| warning | Likely wrong, but a sound pipeline can look the same. It doesn't block. |

Each heading gives a rule's usual severity, and its text says where a case differs. `severities` overrides both.
`tfx-dtype-guard explain CODE` prints the same text.
"""


def rules_page() -> str:
    order = _SUBJECTS.split()
    parts = [_INTRODUCTION]
    for subject in sorted(
        {rule.subject for rule in RULES.values()}, key=lambda name: ([*order, name].index(name), name)
    ):
        parts.append(f"## {sys.modules[f'tfx_dtype_guard.rules.{subject}'].__doc__}\n")
        for rule in (rule for rule in RULES.values() if rule.subject == subject):
            text = re.sub(r"^(Bad|Good): ", r"- \1: ", rule.explanation, flags=re.M)
            parts.append(
                f"### `{rule.code}` ({rule.severity}{'' if rule.waivable else ', cannot be lowered'})\n\n{rule.summary} {text}\n"
            )
    return "\n".join(parts)


def result_schema() -> str:
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **Report.model_json_schema(mode="serialization"),
    }
    return json.dumps(schema, indent=2) + "\n"


def component_yaml(name: str) -> str:
    from kfp import compiler

    from component_specs import components

    with tempfile.TemporaryDirectory() as folder:
        compiler.Compiler().compile(getattr(components, name), f"{folder}/component.yaml")
        return Path(folder, "component.yaml").read_text()


FILES = {
    "docs/rules.md": rules_page,
    "component_specs/validation_result.schema.json": result_schema,
    "docs/api.md": lambda: option_lists.fill_api_page((ROOT / "docs/api.md").read_text()),
    # Before the YAML, which is compiled from it.
    "component_specs/components.py": lambda: option_lists.fill_components(
        (ROOT / "component_specs/components.py").read_text()
    ),
    "component_specs/dtype_check.yaml": lambda: component_yaml("dtype_check"),
    "component_specs/dtype_gate.yaml": lambda: component_yaml("dtype_gate"),
}

if __name__ == "__main__":
    for path, make in FILES.items():
        (ROOT / path).write_text(make())
