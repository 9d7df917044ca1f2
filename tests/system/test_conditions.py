"""Over the shapes of `Cond`: on a pass the same nodes run as without the guard, and a blocked model is never pushed."""

import itertools

import pytest
from tfx import v1 as tfx
from tfx.dsl.compiler import compiler
from tfx.dsl.placeholder import placeholder
from tfx.orchestration.beam.beam_dag_runner import BeamDagRunner

from tests.support.mlmd import Metadata
from tests.support.parts import BAD, GOOD, TYPES, Parts
from tests.support.vertex import Walk, compile_for_vertex
from tfx_dtype_guard import Blocked, guarded
from tfx_dtype_guard.pipeline import predicates

Cond = tfx.dsl.Cond


class Shape(Parts):
    """Its conditions read `a` and `b`, two properties of an imported artifact. The Evaluator `bad` can't work."""

    def __init__(self, folder, switches=None, bad=None):
        super().__init__(folder)
        self.switches = self.imported("switches", str(folder), TYPES.HyperParameters, custom_properties=switches)
        self.bad = bad

    def switch(self, name):
        return self.switches.future()[0].custom_property(name)

    def on(self, name, value=1):
        return Cond(self.switch(name) == value)

    def evaluate(self, name, **more):
        return self.evaluator(BAD if name == self.bad else GOOD, name, **more)

    def branch(self, name, **more):
        self.pusher(self.evaluate(name, **more), f"Push{name}")


def together(shape):
    with shape.on("a"):
        shape.branch("A")


def pusher_inside(shape):
    evaluator = shape.evaluate("A")
    with Cond(evaluator.outputs["blessing"].future()[0].custom_property("blessed") == 1), shape.on("a"):
        shape.pusher(name="PushA")


def exclusive(shape):
    with shape.on("a"):
        shape.branch("A")
    with shape.on("a", 0):
        shape.branch("B")


def exclusive_with_examples_of_their_own(shape):
    for name, predicate in (("A", shape.switch("a") > 0.5), ("B", shape.switch("a") <= 0.5)):
        with Cond(predicate):
            more = {"properties": {"split_names": '["eval"]'}}
            shape.branch(
                name, examples=shape.imported(f"examples{name}", shape.uris["examples"], TYPES.Examples, **more)
            )


def exclusive_with_a_pusher_outside(shape):
    exclusive(shape)
    shape.pusher(name="PushOutside")


def independent(shape):
    with shape.on("a"):
        shape.branch("A")
    with shape.on("b"):
        shape.branch("B")


def extra_evaluator(shape):
    shape.branch("A")
    with shape.on("a", 0):
        shape.evaluate("B", baseline_model=shape.latest(TYPES.Model))


def nested(shape):
    with shape.on("a"):
        shape.branch("A")
        with shape.on("b"):
            shape.branch("B")


def evaluator_on_a_blessing(shape):
    first = shape.evaluate("A")
    shape.pusher(first, "PushA")
    with Cond(first.outputs["blessing"].future()[0].custom_property("blessed") == 1), shape.on("b"):
        shape.branch("B")


def pusher_outside_with_the_blessing(shape):
    with shape.on("a"):
        evaluator = shape.evaluate("A")
    with shape.on("b"):
        shape.pusher(name="PushOther")
        shape.evaluate("B")
    shape.pusher(evaluator, "PushA")


SHAPES = [
    together,
    pusher_inside,
    exclusive,
    exclusive_with_examples_of_their_own,
    exclusive_with_a_pusher_outside,
    independent,
    extra_evaluator,
    nested,
    evaluator_on_a_blessing,
    pusher_outside_with_the_blessing,
]
SWITCHES = [{"a": a, "b": b} for a, b in itertools.product((0, 1), repeat=2)]


def build(draw, folder, **more):
    shape = Shape(folder, **more)
    draw(shape)
    return shape


def pushers(names):
    return {name for name in names if name.startswith("Push")}


@pytest.mark.parametrize("draw", SHAPES)
def test_under_vertexs_rule(tmp_path, draw):
    plain = compile_for_vertex(build(draw, tmp_path).nodes, tmp_path)
    once = guarded(build(draw, tmp_path).nodes)
    assert guarded(once) == once
    spec = compile_for_vertex(once, tmp_path)
    audited = compile_for_vertex(guarded(build(draw, tmp_path).nodes, enforce=False), tmp_path)

    for switches in SWITCHES:
        metadata = switches | {"blessed": 1}
        expected = Walk(plain, tmp_path, metadata).succeeded
        guards = {f"DtypeGuard_{name}" for name in expected & {"A", "B"}}
        passing = Walk(spec, tmp_path, metadata)
        assert (passing.succeeded, passing.failed, passing.checked) == (expected, set(), guards), switches

        for guard in guards:
            blocked = Walk(spec, tmp_path, metadata, blocking={guard})
            assert blocked.failed, (switches, guard)
            assert not pushers(blocked.succeeded), (switches, guard)
        unenforced = Walk(audited, tmp_path, metadata, blocking=guards)
        assert (unenforced.succeeded, unenforced.failed, unenforced.checked) == (expected, set(), guards), switches


def test_on_vertex_a_pusher_outside_is_blocked_where_no_evaluator_runs(tmp_path):
    shape = build(together, tmp_path)
    shape.pusher(name="PushOutside")
    walk = Walk(compile_for_vertex(guarded(shape.nodes), tmp_path), tmp_path, {"a": 0})
    assert walk.failed == {"DtypeGate_PushOutside"}
    assert not pushers(walk.succeeded)


def test_a_cond_may_read_one_of_the_guards_own_inputs(parts):
    with parts.when(True):
        parts.pusher(parts.evaluator(GOOD))
    spec = compile_for_vertex(guarded(parts.nodes), parts.folder)
    assert pushers(Walk(spec, parts.folder, {"one": 1}).succeeded) == {"Pusher"}


def test_where_a_cond_may_skip_the_guards_inputs_too_safety_comes_first(tmp_path, caplog):
    shape = Shape(tmp_path)
    shape.branch("A")
    with shape.on("b"):
        shape.evaluate("B", examples=shape.imported("more", shape.uris["examples"], TYPES.Examples))
    spec = compile_for_vertex(guarded(shape.nodes), tmp_path)
    assert "PushA waits for DtypeGuard_B, which needs more" in caplog.text
    assert pushers(Walk(spec, tmp_path, {"b": 1}).succeeded) == {"PushA"}
    assert not pushers(Walk(spec, tmp_path, {"b": 1}, blocking={"DtypeGuard_B"}).succeeded)


def test_a_pusher_that_runs_before_the_evaluator_makes_no_cycle(parts, caplog):
    staging = parts.pusher(name="Staging")
    evaluator = parts.evaluator(GOOD)
    evaluator.add_upstream_node(staging)
    pusher = parts.pusher(evaluator)
    compiler.Compiler().compile(parts.pipeline())
    assert "Staging cannot wait for DtypeGate" in caplog.text
    assert "DtypeGate" in {node.id for node in pusher.upstream_nodes}


def run_locally(draw, folder, switches, guard, bad=None):
    """Returns the user's nodes that ran."""
    folder.mkdir()
    shape = build(draw, folder, switches=switches, bad=bad)
    nodes = guarded(shape.nodes) if guard else shape.nodes
    if bad:
        shape.blocked(nodes)
    else:
        shape.run(nodes)
    return {node.id for node in shape.nodes if "COMPLETE" in Metadata(folder).states(node.id)}


@tfx.dsl.components.component
def Choose(mode: tfx.dsl.components.OutputArtifact[TYPES.String]):
    mode.value = "quick"


@pytest.mark.slow
@pytest.mark.parametrize("runner", [tfx.orchestration.LocalDagRunner, BeamDagRunner])
def test_a_lifted_guard_reads_a_value_artifact(parts, runner):
    for mode in ("thorough", "quick"):
        parts.reset()
        parts.pusher(parts.evaluator(GOOD))
        with Cond(parts.add(Choose()).outputs["mode"].future()[0].value == mode):
            parts.evaluator(BAD, "Extra")
        if mode == "quick":
            with pytest.raises(RuntimeError, match="string-label"):
                runner().run(parts.pipeline())
        else:
            runner().run(parts.pipeline())
    assert parts.states("Pusher") == ["COMPLETE"]


@pytest.mark.slow
@pytest.mark.parametrize("switches", SWITCHES, ids=str)
@pytest.mark.parametrize("draw", SHAPES)
def test_on_the_local_runner(tmp_path, draw, switches):
    expected = run_locally(draw, tmp_path / "plain", switches, guard=False)
    evaluators = expected & {"A", "B"}
    if pushers(expected) and not evaluators:
        with pytest.raises(Blocked, match="unchecked"):
            run_locally(draw, tmp_path / "unchecked", switches, guard=True)
        return
    assert run_locally(draw, tmp_path / "passing", switches, guard=True) == expected
    for bad in evaluators:
        assert not pushers(run_locally(draw, tmp_path / bad, switches, guard=True, bad=bad))


def test_on_the_local_runner_a_lifted_guard_blocks_only_where_its_cond_holds(tmp_path, caplog):
    caplog.set_level("INFO", logger="absl")
    skipped = build(extra_evaluator, tmp_path, switches={"a": 1}, bad="B")
    skipped.run()
    assert caplog.text.count("DtypeGuard: skipped") == 1
    assert skipped.pushed == ["PushA"]
    build(extra_evaluator, tmp_path, switches={"a": 0}, bad="B").blocked(saying="string-label")


def test_what_is_proved_of_predicates(parts):
    def read(name):
        return parts.model.future()[0].custom_property(name)

    x, y, mode = read("x"), read("y"), read("mode")
    either = placeholder.logical_or(x == 1, y == 1)
    apart = [(x == 1, read("x") == 0), (x > 0.5, x <= 0.5), (mode == "a", mode == "b"), (x == y, x != y)]
    assert [predicates.can_all_hold(pair) for pair in apart] == [False] * 4
    overlapping = [(x == 1, y == 0), (x >= 1, x <= 1), (x > 1, x < 2), (mode != "a", mode != "b"), (either, x == 0)]
    assert [predicates.can_all_hold(pair) for pair in overlapping] == [True] * 5
    assert predicates.imply([x > 5], [x > 3])
    assert predicates.imply([either, x == 0], [y == 1])
    assert not predicates.imply([x > 3], [x > 5])
    assert not predicates.imply([either], [x == 1])
