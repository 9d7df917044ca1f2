"""`mend` with no config. The real Evaluator scores each draft, and numpy says what it should give."""

from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_model_analysis as tfma
from google.protobuf import json_format, text_format
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

from benchmarks.building import records
from tests.evaluator import draft_kinds as kinds
from tests.evaluator.draft_kinds import COLUMNS, KINDS
from tests.support import models, transformed
from tests.support.data import COLUMNS as THREE_CLASSES
from tests.support.evaluator import evaluate
from tests.support.examples import write_examples
from tests.support.exporting import export, parsing
from tests.support.folders import new_folder
from tests.support.orders import orders_of
from tests.support.reports import codes
from tfx_dtype_guard import mend
from tfx_dtype_guard.evidence.models import SERVING

# The others reach the Evaluator under `slow` only.
SCORED_IN_EVERY_RUN = ("multi-label", "sequence-with-filler-and-mask", "two-outputs")


class Drafted:
    """What `mend` returned and wrote."""

    def __init__(self, **arguments):
        self.arguments = arguments
        self.folder = Path(new_folder())
        self.report = mend(output=self.folder, **arguments)

    @property
    def text(self):
        assert self.report.passed, self.report.findings
        return (self.folder / "eval_config.pbtxt").read_text()

    @property
    def config(self):
        return text_format.Parse(self.text, EvalConfig())

    @property
    def model_spec(self):
        return json_format.MessageToDict(self.config.model_specs[0], preserving_proto_field_name=True)

    def evaluate(self):
        copy = {"model": str(self.folder / "model")} if (self.folder / "model").exists() else {}
        outcome = evaluate(eval_config=self.config, **self.arguments | copy)
        assert not outcome.crash
        return outcome


def draft(model, **columns):
    return Drafted(model=model, examples=write_examples(COLUMNS | columns), expects_blessing=True)


def scores_of(outcome):
    """By the metric's name, or where there are several outputs, by the output's and the metric's."""
    (overall,) = tfma.load_metrics(outcome.folder)
    results = ((each.key, each.value.double_value.value) for each in overall.metric_keys_and_values)
    return {(key.output_name, key.name) if key.output_name else key.name: value for key, value in results}


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_gets_its_keys_and_no_finding(name):
    kind = KINDS[name]
    drafted = draft(kind.model(), **kind.columns)
    assert drafted.model_spec == {"signature_name": "serving_default", **kind.keys}
    assert codes(drafted.report) == []
    assert "# CHOOSE: set the bound" in drafted.text
    assert not (drafted.folder / "model").exists()


@pytest.mark.parametrize(
    "name", [name if name in SCORED_IN_EVERY_RUN else pytest.param(name, marks=pytest.mark.slow) for name in KINDS]
)
def test_each_kind_scores_as_expected(name):
    kind = KINDS[name]
    outcome = draft(kind.model(), **kind.columns).evaluate()
    scores = scores_of(outcome)
    assert {metric: scores[metric] for metric in kind.scores} == pytest.approx(kind.scores, rel=1e-3)
    assert outcome.blessed


def test_a_bad_model_keeps_its_bad_score_and_is_refused():
    label = kinds.FLAGS[:, 1]
    drafted = draft(kinds.SIGMOID_MODEL(), label=label, approved=(kinds.LOGITS[:, 0] > 0) * 1, is_new=kinds.FLAG)
    outcome = drafted.evaluate()
    assert outcome.metrics["auc"] == pytest.approx(kinds.auc(label, kinds.LOGITS[:, 0]), rel=1e-3)
    assert not outcome.blessed


def test_two_labels_that_fit_equally_are_named_in_the_report_and_the_file():
    other = np.where(np.arange(kinds.ROWS) % 20, kinds.FLAG, kinds.LOGITS[:, 0] > 0)
    drafted = draft(kinds.SIGMOID_MODEL(), clicked=kinds.FLAG, bought=other)
    (finding,) = drafted.report.findings
    assert finding.severity == "warning"
    assert "`bought` and `clicked` fit" in finding.message
    assert "`bought` and `clicked` fit" in drafted.text


def test_a_label_that_the_model_reads_gives_no_draft():
    leaky = export(serving_default=parsing(lambda label: {"outputs": 0.1 + 0.8 * label}, label=([1], tf.float32)))
    drafted = draft(leaky, label=kinds.FLAG * 1.0)
    assert not drafted.report.passed
    assert "the model's prediction is made from it" in drafted.report.findings[0].message
    assert not (drafted.folder / "eval_config.pbtxt").exists()


def test_rare_positives_are_found_in_any_order_and_a_rare_input_is_not_taken_for_them():
    dice = np.random.default_rng(0)
    x = np.sort(dice.normal(size=12_000))
    fraud = np.zeros(len(x), int)
    fraud[dice.choice(np.arange(len(x) - 100, len(x)), 12, replace=False)] = 1
    flagged = np.isin(np.arange(len(x)), dice.choice(len(x), 12)) * 1.0
    serve = parsing(lambda x, flagged: {"outputs": 2 * x - 9 + 12 * flagged}, x=models.P1, flagged=models.P1)
    model = export(serving_default=serve)
    rows = records({"x": x, "fraud": fraud, "flagged": flagged, "is_mobile": dice.integers(0, 2, len(x))})

    first, second = (Drafted(model=model, examples=examples) for examples in orders_of(rows)[::2])
    assert first.text == second.text
    assert (first.model_spec["label_key"], codes(first.report)) == ("fraud", [])
    share = fraud.mean()
    assert f"{-share * np.log(share) - (1 - share) * np.log(1 - share):.6g}" in first.text


def test_a_label_that_only_transform_makes_comes_with_a_copy_of_the_model():
    model = transformed.behind_transform()
    served = export(root := tf.saved_model.load(f"{model}/Format-Serving"), serving_default=root.signatures[SERVING])
    arguments = {"model": served, "examples": write_examples(transformed.RAW_COLUMNS)}
    assert "`name` looks like the label, but it holds strings" in Drafted(**arguments).report.findings[0].message

    drafted = Drafted(transform_graph=transformed.transform_graph(), **arguments)
    assert drafted.model_spec["label_key"] == "name_xf"
    assert drafted.model_spec["preprocessing_function_names"] == ["transform_features"]
    outcome = drafted.evaluate()
    assert (outcome.metrics["sparse_categorical_accuracy"], outcome.blessed) == (1, True)


@pytest.mark.slow
def test_a_keras_model_is_compared_with_its_baseline():
    arguments = {"examples": write_examples({name: THREE_CLASSES[name] for name in ("p", "y", "flag")})}
    drafted = Drafted(model=models.keras(), baseline_model=models.keras(), **arguments)
    assert (drafted.model_spec["label_key"], codes(drafted.report)) == ("y", [])
    assert drafted.config.metrics_specs[0].metrics[0].threshold.HasField("change_threshold")
    assert drafted.evaluate().blessed


@pytest.mark.slow
def test_the_penguin_pipeline_gets_its_transformed_label(penguins):
    drafted = Drafted(model=penguins.model, examples=penguins.examples, transform_graph=penguins.graph)
    assert (drafted.model_spec["label_key"], codes(drafted.report)) == ("species_xf", [])
    assert drafted.evaluate().blessed


@pytest.mark.parametrize(
    "model, complaint",
    [(lambda: str(new_folder()), "the model doesn't load"), (models.two_numbers, "no signature of the model")],
    ids=["no model in the folder", "other features"],
)
def test_a_model_that_gives_no_prediction_gives_no_draft(model, complaint):
    report = draft(model(), label=kinds.FLAG).report
    assert not report.passed
    assert complaint in report.findings[0].message
