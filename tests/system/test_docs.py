"""Runs the code in the manual, among the names and files that it takes for granted."""

import functools
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from tfx import v1 as tfx

from pipelines import common
from pipelines import penguins as example
from tests.support.data import SCORES
from tests.support.folders import REPOSITORY
from tests.support.inputs import run_check
from tests.support.reports import codes
from tfx_dtype_guard import DtypeGate, check
from tfx_dtype_guard.engine import run
from tfx_dtype_guard.engine.judge import judge
from tfx_dtype_guard.rules import RULES
from tfx_dtype_guard.rules.core.rule_set import RuleSet

README = REPOSITORY / "README.md"
PAGES = [README, *REPOSITORY.glob("CONTRIBUTING.md"), *sorted(REPOSITORY.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def workplace(penguins, tmp_path, monkeypatch):
    links = {
        "model": penguins.model,
        "examples": penguins.examples,
        "graph": penguins.graph,
        "component_specs": REPOSITORY / "component_specs",
    }
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    (tmp_path / "eval_config.pbtxt").write_text(str(example.MENDED))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_python_runs(page, workplace):
    for code in blocks(page, "python"):
        nodes = common.components("data", example.MODULE, example.MENDED, "serving")
        names = dict(
            zip(
                ["example_gen", "statistics_gen", "schema_gen", "transform", "trainer", "evaluator", "pusher"],
                nodes,
                strict=True,
            )
        )
        names |= {
            "tfx": tfx,
            "components": nodes,
            "pipeline_root": "root",
            "eval_config": example.MENDED,
            "__name__": "manual",
        }
        exec(code, names)
        if "pipeline" in names:
            assert any(isinstance(node, DtypeGate) for node in names["pusher"].upstream_nodes)


def test_the_example_rule_finds_its_fault(monkeypatch):
    names = {}
    exec(blocks(REPOSITORY / "docs/architecture.md", "python")[0], names)
    rules = RuleSet([names["constant_prediction"], *RULES.values()])
    monkeypatch.setattr(run, "judge", functools.partial(judge, rules=rules))
    assert codes(run_check(data={"p": SCORES * 0})) == ["constant-prediction"]
    assert codes(run_check()) == []


def test_the_commands_run(workplace):
    (commands,) = blocks(REPOSITORY / "docs/api.md", "sh")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    shell = subprocess.run(["sh", "-ec", commands], capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert shell.returncode == 0, shell.stderr
    assert "passed: no findings" in shell.stdout, shell.stderr
    assert "<testsuite" in shell.stdout, shell.stderr


def test_the_sample_finding_is_what_the_guard_says(penguins):
    report = check(
        model=penguins.model, examples=penguins.examples, transform_graph=penguins.graph, eval_config=example.BROKEN
    )
    said = re.sub(r"[\d.e-]*\d", "0", str(report.findings[0])).splitlines()
    assert set(re.sub(r"[\d.e-]*\d", "0", blocks(README, "text")[0]).splitlines()) <= set(said)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    text = page.read_text()
    assert [link for link in re.findall(r"\]\(([^)#]+)", text) if not (page.parent / link).exists()] == []
    assert set(re.findall(r"(?:^|`)make ([a-z-]+)", text, re.MULTILINE)) <= set(
        re.findall(r"^([a-z-]+):", (REPOSITORY / "Makefile").read_text(), re.MULTILINE)
    )
