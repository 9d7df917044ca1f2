"""A finding names the one cause, and the way out that the Evaluator bears out."""

import sys

import numpy as np
import pytest
import tensorflow_model_analysis as tfma
import tf_keras

from tests.support import models
from tests.support.commands import run_cli
from tests.support.configs import config, threshold_by_name
from tests.support.data import COLUMNS, IDS, ROWS
from tests.support.evaluator import evaluate
from tests.support.examples import write_examples
from tests.support.inputs import EXPORTS_LABEL, ONE_SIGMOID, WITH_BASELINE, check_arguments, echoing, run_check
from tests.support.reports import codes, only_message
from tests.support.schemas import fixed, write_schema
from tfx_dtype_guard import check

CHECK_EACH = """
import sys
from tfx_dtype_guard import check

model, examples, *configs = sys.argv[1:]
for config in configs:
    for finding in check(model=model, examples=examples, eval_config=config).findings:
        print(finding.code, finding.help)
"""


@pytest.mark.parametrize(
    ("specs", "label", "code"),
    [
        (tfma.metrics.default_binary_classification_specs, "name", "string-label"),
        (tfma.metrics.default_regression_specs, "wide", "label-shape"),
    ],
)
def test_a_bad_label_under_tfmas_default_specs_is_one_finding(specs, label, code):
    eval_config = config("", label=label)
    eval_config.metrics_specs.extend(specs())
    data = ONE_SIGMOID["data"] | {"wide": np.eye(4)[IDS]}
    assert codes(run_check(eval_config=eval_config, model=echoing(1), data=data)) == [code]


def test_a_crash_of_mean_prediction_alone_is_still_reported():
    assert codes(run_check(**ONE_SIGMOID, eval_config=config("MeanPrediction", label="name"))) == ["metric-crashes"]


def test_a_flat_mask_needs_only_the_schema():
    masks = np.random.default_rng(0).integers(0, 3, (ROWS, 4))
    columns = {"y": masks, "p": np.eye(3)[masks].reshape(ROWS, -1)}
    arguments = check_arguments(model=echoing(2, 2, 3), examples=write_examples(columns))
    message = only_message(check(**arguments), "label-shape")
    assert "`y` has the shape [2, 2]" in message
    assert "post_transform_schema" in message

    arguments["schema"] = write_schema(y=fixed("INT", 2, 2), p=fixed("FLOAT", 2, 2, 3))
    assert codes(check(**arguments)) == []
    assert evaluate(**arguments).metrics["sparse_categorical_accuracy"] == 1


def test_a_function_of_the_model_may_be_named_with_a_feature():
    eval_config = config(label="name_xf", model_spec='preprocessing_function_names: "transform_features@name"')
    arguments = check_arguments(**EXPORTS_LABEL, eval_config=eval_config)
    assert codes(check(**arguments)) == []
    assert evaluate(**arguments).metrics["sparse_categorical_accuracy"] == 1


def test_a_misspelt_function_of_tfmas_is_mended():
    report = run_check(eval_config=config(model_spec='preprocessing_function_names: "whitespace_tokenisation@city"'))
    assert codes(report) == ["function-not-found"]
    assert '"whitespace_tokenization@city"' in report.suggested_eval_config


def test_a_baseline_beside_one_named_model_spec_is_ignored():
    report = run_check(**WITH_BASELINE, eval_config=config(model_spec='name: "new"'))
    assert "`baseline_model`" in only_message(report, "argument-ignored", "warning")


@pytest.mark.slow
def test_a_keras_2_export_under_keras_3_needs_only_the_variable(tmp_path):
    keras = tf_keras.models.load_model(f"{models.keras()}/Format-Serving")
    x = tf_keras.Input((1,), name="x")
    keras.tft_layer = tf_keras.Model({"x": x}, {"x_xf": x * 2})
    model = models.save_keras(keras, serving_default=models.scores())
    examples = write_examples(COLUMNS)
    configs = {
        "model-unloadable": config(model_spec='model_type: "tf_keras"'),
        "function-not-found": config(model_spec='preprocessing_function_names: "tft_layer"'),
        "threshold-without-metric": config(metrics_spec=threshold_by_name("accuracy")),
    }
    for code, eval_config in configs.items():
        assert codes(check(model=model, examples=examples, eval_config=eval_config)) == []
        (tmp_path / code).write_text(str(eval_config))

    files = [tmp_path / code for code in configs]
    result = run_cli(model, examples, *files, command=[sys.executable, "-c", CHECK_EACH])
    advice = [line.split()[:3] for line in result.stdout.splitlines()]
    assert advice == [[code, "set", "TF_USE_LEGACY_KERAS=1"] for code in configs], result.stderr
