"""What the report draws for each output."""

from dataclasses import replace

import numpy as np
import pytest

from tests.unit.builder import evidence
from tests.unit.builder.columns import IDS, MISSING, NAMES, ONES, ROWS, SCORES, starting_with, uneven
from tests.unit.builder.pieces import label_profile, metric
from tests.unit.engine.made_up import verdict
from tests.unit.rules.case import BINARY, REGRESSION, STORED
from tfx_dtype_guard.engine import diagram
from tfx_dtype_guard.evidence.sample import LabelOrigin
from tfx_dtype_guard.report import Step

ORIGIN = LabelOrigin(
    sources=("species",), source_profile=label_profile(NAMES), class_names={0: "Adelie", 1: "Chinstrap"}
)
TRANSFORMED = {
    "label_key": "label_xf",
    "model": {"transformed": {"label_xf": "transform_features"}},
    "sample": {"label_origins": {"label_xf": ORIGIN}},
}


def drawn(*verdicts, **keywords):
    (output,) = diagram.outputs(evidence(**keywords), verdicts)
    return output


def path_of(output):
    return [f"{step.kind} {step.name}" for step in output.label_path]


def broken(output):
    return [step.kind for step in (*output.label_path, output.prediction) if step.broken]


@pytest.mark.parametrize(
    "keywords",
    [{"config_only": True}, {"metrics": ["ExampleCount"], "predictions": None}],
    ids=["no model", "no label and no prediction"],
)
def test_nothing_is_drawn(keywords):
    assert diagram.outputs(evidence(**keywords), []) == ()


def test_a_raw_label_goes_straight_to_the_metrics_that_read_it():
    assert drawn(metrics=["ExampleCount", "AUC", "Recall", "AUC"]).label_path == (
        Step(kind="feature", name="label", dtype="int64", shape="[batch, 1]"),
        Step(kind="label", name="label", dtype="int64", shape="[batch, 1]"),
        Step(kind="metric", name="AUC, Recall"),
    )


def test_a_transformed_label_shows_its_source_and_its_function():
    assert drawn(**TRANSFORMED).label_path[:3] == (
        Step(kind="feature", name="species", dtype="string", shape="[batch, 1]"),
        Step(kind="function", name="transform_features"),
        Step(kind="label", name="label_xf", dtype="int64", shape="[batch, 1]"),
    )


def test_a_label_that_only_the_other_model_can_make_is_not_drawn():
    lacking = TRANSFORMED["model"] | {"missing_functions": ("transform_features",)}
    output = drawn(**TRANSFORMED | {"model": lacking})
    assert path_of(output)[:3] == ["feature the examples", "function transform_features", "label label_xf"]
    assert [step.dtype for step in output.label_path] == [""] * 4
    assert output.labels == ()
    assert output.predictions


def test_a_label_that_is_unset_comes_from_nowhere():
    output = drawn(labels=MISSING, label_key="", metrics=["ExampleCount"])
    assert path_of(output) == ["feature the examples", "label unset", "metric ExampleCount"]
    assert output.labels == ()


@pytest.mark.parametrize(("functions", "step"), [((), "function none is called"), (("a", "b"), "function a, b")])
def test_a_broken_function_is_drawn_though_it_makes_no_label(functions, step):
    assert path_of(drawn(verdict(step="function"), spec={"functions": functions}))[1] == step


def test_uneven_rows_have_no_one_shape():
    assert drawn(labels=uneven([[0, 1]], IDS)).label_path[0].shape == "[batch, ?]"


@pytest.mark.parametrize(
    ("keywords", "name"),
    [
        ({}, "serving_default"),
        ({"lookup": {"chosen": "probs"}}, "serving_default / probs"),
        (STORED, "score"),
        ({"model": {"predicts_with": ""}}, "the model"),
    ],
)
def test_the_prediction_is_named_after_what_gives_it(keywords, name):
    assert drawn(**keywords).prediction == Step(kind="prediction", name=name, dtype="float32", shape="[batch, 3]")


@pytest.mark.parametrize("step", ["feature", "function", "label", "metric", "prediction"])
def test_a_finding_marks_its_step(step):
    assert broken(drawn(verdict(step=step, model="candidate", output=""))) == [step]


@pytest.mark.parametrize("fields", [{"asked": "ignore"}, {"model": "baseline"}, {"output": "days"}], ids=str)
def test_a_finding_that_is_waived_or_elsewhere_marks_nothing(fields):
    assert broken(drawn(verdict(step="label", **fields))) == []


def test_the_candidates_outputs_come_first():
    both = evidence(metrics=[metric("AUC", output="sold"), metric("AUC", output="returned")], baseline={})
    baseline_first = replace(both, plan=replace(both.plan, metrics=both.plan.metrics[::-1]))
    assert [f"{output.model} {output.name}" for output in diagram.outputs(baseline_first, [])] == [
        "candidate returned",
        "candidate sold",
        "baseline returned",
        "baseline sold",
    ]


def test_the_page_stays_small():
    metrics = [metric("AUC", output=f"head_{number}") for number in range(13)]
    outputs = diagram.outputs(evidence(metrics=metrics, label_key="x" * 500), [])
    assert len(outputs) == 12
    assert len(outputs[0].label_path[0].name) == 200


def test_classes_are_counted_as_labels_and_as_top_scores():
    output = drawn(predictions=SCORES[IDS * 0])
    assert output.labels == (("0", 67), ("1", 67), ("2", 66))
    assert output.predictions == (("0", ROWS), ("1", 0), ("2", 0))


@pytest.mark.parametrize(
    ("keywords", "names"),
    [
        (TRANSFORMED, ["Adelie", "Chinstrap", "2"]),
        (TRANSFORMED | {"lookup": {"class_names": ("a", "b", "c")}}, ["a", "b", "c"]),
        ({"labels": NAMES}, ["Adelie", "Chinstrap", "Gentoo"]),
        ({"labels": starting_with([7], IDS)}, ["0", "1", "2", "7"]),
        (BINARY | TRANSFORMED, ["Adelie", "Chinstrap"]),
        (REGRESSION | {"labels": ONES * 2.5}, ["2.5"]),
    ],
    ids=["from the source", "from the model", "strings", "an id with no class", "binary", "one value"],
)
def test_the_labels_bars_are_named(keywords, names):
    assert [name for name, _ in drawn(**keywords).labels] == names


def test_a_label_of_free_text_is_not_drawn():
    assert drawn(labels=np.array([b"note %d" % row for row in range(ROWS)], object)).labels == ()


def test_of_many_classes_the_commonest_are_drawn():
    ids = np.minimum(np.arange(ROWS), 49)
    bars = drawn(labels=ids, predictions=np.eye(50)[ids]).labels
    assert len(bars) == 40
    assert bars[-1] == ("49", ROWS - 49)


def test_numbers_are_drawn_as_ranges_that_hold_every_row():
    bars = drawn(**REGRESSION).labels
    assert bars[0] == ("96 to 104", 4)
    assert sum(rows for _, rows in bars) == ROWS


def test_a_regression_on_vectors_has_no_classes():
    assert drawn(metrics=["MeanSquaredError"], labels=SCORES).predictions == ()


def test_the_steps_of_no_class_share_a_bar():
    output = drawn(labels=np.tile([0, 2, -100, -100], (ROWS, 1)), predictions=np.full((ROWS, 4, 3), 1 / 3))
    assert output.labels == (("0", ROWS), ("1", 0), ("2", ROWS), ("no class", 2 * ROWS))


def test_narrow_ranges_get_the_digits_that_tell_them_apart():
    bars = drawn(**BINARY | {"predictions": np.linspace(0.99997, 0.99999, ROWS)}).predictions
    edges = [[float(edge) for edge in name.split(" to ")] for name, _ in bars]
    assert len(edges) > 1
    assert all(low < high for low, high in edges)
