"""Writes the files that are generated from the code. Usage: python -m scripts.generate, on the TFX 1.21 stack."""

import json
import tempfile
from pathlib import Path

from scripts import option_lists
from scripts.rules_page import rules_page
from tfx_dtype_guard.report import Report

ROOT = Path(__file__).parents[1]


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
