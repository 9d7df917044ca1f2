"""Audit mode, the summary line in TFX's log, and which verdicts the cache and partial runs may reuse."""

import logging

import pytest
from tfx import v1 as tfx
from tfx.dsl.compiler import compiler
from tfx.orchestration.pipeline import RunOptions

from tests.support.configs import at_least, config
from tests.support.evaluator import RELABEL
from tests.support.mlmd import Metadata
from tests.support.parts import BAD, GOOD
from tests.support.reports import codes
from tests.support.vertex import compile_for_vertex
from tfx_dtype_guard import (
    Blocked,
    DtypeGate,
    DtypeGuard,
    UsageError,
    ValidationResult,
    guarded,
    load_report,
    own_wheel,
)
from tfx_dtype_guard.pipeline import drivers, executor, gate, wiring
from tfx_dtype_guard.report import folder

# The Evaluator blesses this one, on a number that means nothing.
MEANINGLESS = config("CategoricalAccuracy", metric_config=at_least(0.3))


def define(parts, eval_config, **more):
    parts.reset()
    parts.pusher(parts.evaluator(eval_config, **more))
    return parts


def latest_report(parts):
    return load_report(Metadata(parts.folder).results()[-1].uri)


def run_from(node_id, parts, **options):
    """A partial run, on top of the first run."""
    runs = Metadata(parts.folder).store.get_contexts_by_type("pipeline_run")
    run_options = RunOptions(from_nodes=[node_id], base_pipeline_run_id=min(run.name for run in runs))
    tfx.orchestration.LocalDagRunner().run(parts.pipeline(**options), run_options=run_options)


def raising(error):
    def fail(*arguments, **keywords):
        raise error

    return fail


@pytest.fixture
def summaries(caplog):
    """Gives the summary lines in TFX's log since the last call."""
    caplog.set_level(logging.INFO, logger="absl")

    def take():
        messages = [record.getMessage() for record in caplog.records if record.name == "absl"]
        caplog.clear()
        return [message for message in messages if message.startswith("DtypeGuard: ")]

    return take


def test_a_finding_is_recorded_and_blocks_only_once_it_is_enforced(parts, summaries):
    define(parts, MEANINGLESS).run(enforce=False, cache=True)
    assert parts.pushed == ["model"]
    assert not latest_report(parts).passed
    assert Metadata(parts.folder).results()[-1].custom_properties["passed"].int_value == 0
    (line,) = summaries()
    assert line.startswith("DtypeGuard: blocked: 1 error")
    assert "class-ids-for-one-hot; not enforced" in line

    for start in ("Evaluator", "Pusher"):
        with pytest.raises(Blocked, match="class-ids-for-one-hot"):
            run_from(start, define(parts, MEANINGLESS))
    define(parts, MEANINGLESS).blocked(saying="class-ids-for-one-hot", cache=True)


def test_a_storage_error_fails_nothing_and_is_not_cached(parts, monkeypatch, summaries):
    with monkeypatch.context() as patch:
        patch.setattr(drivers, "History", raising(KeyError()))  # nor does a bug in a driver
        patch.setattr(executor, "check_options", raising(PermissionError(13, "Permission denied")))
        define(parts, GOOD).run(enforce=False, cache=True)
    assert parts.pushed == ["model"]
    report = latest_report(parts)
    assert (report.passed, codes(report)) == (False, ["check-failed"])
    assert "Permission denied" in report.findings[0].headline
    assert len(summaries()) == 1

    for remark in ("not enforced", "not enforced; from the cache"):
        define(parts, GOOD).run(enforce=False, cache=True)
        (line,) = summaries()
        assert line.startswith("DtypeGuard: passed: no findings")
        assert remark in line
    assert parts.states("DtypeGuard") == ["COMPLETE", "COMPLETE", "CACHED"]
    define(parts, GOOD).run(cache=True)
    assert len(summaries()) == 1


def run_executors(folder, guard):
    """A guard's and its gate's, in audit mode. Returns the result."""
    result = ValidationResult()
    result.uri = str(folder / "result")
    executor.Executor().Do({}, {"validation_result": [result]}, guard.exec_properties)
    properties = DtypeGate(guard.outputs["validation_result"], enforce=False).exec_properties
    gate.Executor().Do({"validation_result": [result]}, {}, properties)
    assert result.get_int_custom_property("passed") == 0
    return result


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (KeyError("Zoe Secret"), "guard-bug"),
        (UsageError("module_path: there is no such module"), "check-failed"),
        (MemoryError(), "check-failed"),
        (SystemExit(2), "check-failed"),
    ],
    ids=repr,
)
def test_any_exception_becomes_a_result_that_is_no_pass(parts, monkeypatch, caplog, error, code):
    monkeypatch.setattr(executor, "find_inputs", raising(error))
    result = run_executors(parts.folder, DtypeGuard(examples=parts.examples, eval_config=GOOD, enforce=False))
    report = load_report(result.uri)
    assert (report.passed, codes(report)) == (False, [code])
    assert "Secret" not in report.model_dump_json() + caplog.text
    with pytest.raises(type(error)):
        run_executors(parts.folder, DtypeGuard(examples=parts.examples, eval_config=GOOD))


def test_a_result_that_cannot_be_stored_fails_nothing_but_ctrl_c_does(parts, monkeypatch):
    guard = DtypeGuard(examples=parts.examples, eval_config=GOOD, enforce=False)
    monkeypatch.setattr(folder.files, "write", raising(OSError(28, "No space left on device")))
    assert run_executors(parts.folder, guard).get_string_custom_property("codes") == "check-failed"
    monkeypatch.setattr(executor, "find_inputs", raising(KeyboardInterrupt()))
    with pytest.raises(KeyboardInterrupt):
        run_executors(parts.folder, guard)


@pytest.mark.parametrize(
    ("eval_config", "options", "saying", "added"),
    [
        (config(metric_config=at_least(50)), {}, "lower_bound=0.5", 2),
        (GOOD, {"severities": {"string-lable": "ignore"}}, "the nearest is `string-label`", 2),
        (GOOD, {"blocks": ["Deploy"]}, "not among the components", 2),
        (None, {}, "has no eval_config", 0),
    ],
    ids=["config", "option", "blocks", "no config"],
)
def test_what_guarded_would_refuse_is_logged(parts, caplog, eval_config, options, saying, added):
    nodes = guarded(define(parts, eval_config).nodes, enforce=False, **options)
    assert saying in caplog.text
    assert len(nodes) == len(parts.nodes) + added
    compile_for_vertex(nodes, parts.folder)


def test_a_bug_in_guarded_leaves_the_pipeline_as_it_was(parts, monkeypatch, caplog):
    first, second = parts.evaluator(GOOD, "First"), parts.evaluator(GOOD, "Second")
    first.add_upstream_node(parts.nodes[0])
    configure = wiring._configure_guard

    def fail_on_the_second(guard, *arguments):
        assert second.id not in guard.id
        configure(guard, *arguments)

    monkeypatch.setattr(wiring, "_configure_guard", fail_on_the_second)
    assert guarded(parts.nodes, enforce=False) == parts.nodes
    assert "AssertionError at" in caplog.text
    compiler.Compiler().compile(parts.pipeline(parts.nodes))


def test_a_later_call_switches_every_node(parts):
    with parts.when(True):
        parts.evaluator(GOOD)
    parts.pusher()
    nodes = parts.nodes
    for enforce, count in ((False, 2), (True, 3), (False, 3)):
        nodes = guarded(nodes, enforce=enforce)
        assert [node.exec_properties["enforce"] for node in nodes if node not in parts.nodes] == [enforce] * count
    with pytest.raises(UsageError, match="expected True or False"):
        guarded(nodes, enforce="false")


def test_a_partial_run_reuses_a_pass_only_under_the_same_config_and_code(parts, monkeypatch):
    define(parts, GOOD).run()
    run_from("Evaluator", define(parts, GOOD))
    assert parts.states("Pusher") == ["COMPLETE", "COMPLETE"]

    with pytest.raises(Blocked, match=r"another eval_config.*Start it from DtypeGuard"):
        run_from("Evaluator", define(parts, MEANINGLESS))
    with pytest.raises(Blocked, match="another eval_config"):
        run_from("Evaluator", define(parts, GOOD, example_splits=["train"]))
    with pytest.raises(Blocked, match="class-ids-for-one-hot"):
        run_from("DtypeGuard", define(parts, MEANINGLESS))
    monkeypatch.setattr(own_wheel, "release_version", lambda: "9.0+gother")
    with pytest.raises(Blocked, match=r"but has 9.0\+gother. Start it from DtypeGuard"):
        run_from("Pusher", define(parts, GOOD))
    assert parts.states("Pusher").count("COMPLETE") == 2


@pytest.mark.slow
def test_a_partial_run_tells_an_edited_module_from_the_same(parts):
    (parts.folder / "code").mkdir()
    module = parts.folder / "code" / "partial_module.py"
    module.write_text(RELABEL)
    define(parts, BAD, module_file=str(module)).run()
    run_from("Evaluator", define(parts, BAD, module_file=str(module)))
    module.write_text(f"{RELABEL}\nEDITED = True\n")
    with pytest.raises(Blocked, match="or module"):
        run_from("Evaluator", define(parts, BAD, module_file=str(module)))
