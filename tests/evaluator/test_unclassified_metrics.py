"""Metrics that only a run can judge: the guard says that they crash when, and only when, the Evaluator does."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

from benchmarks.building import records, write
from tests.support import models
from tests.support.configs import at_least, config, metric_settings
from tests.support.evaluator import evaluate
from tests.support.examples import write_examples
from tests.support.folders import new_folder
from tests.support.inputs import Inputs, check_arguments, echoing, run_check
from tests.support.reports import claims_a_crash, codes, only_message
from tfx_dtype_guard import check

STORED = 'prediction_key: "p"'
BOX = ["xmin", "ymin", "xmax", "ymax", "kind"]


def scored_columns(rows):
    labels = np.arange(rows) % 2
    scores = 0.1 + 0.7 * labels + 0.1 * np.random.default_rng(0).random(rows)
    return {"y": labels, "p": scores, "group": np.arange(rows) // 30, "query": np.arange(rows) % (rows // 10)}


def own_metric(name, rows, settings="", **fragments):
    metric_config = f'module: "tests.support.custom_metrics" {metric_settings(settings)} {at_least(0)}'
    return Inputs(
        model=echoing(1),
        examples=lambda: write_examples(scored_columns(rows)),
        eval_config=config(name, metric_config=metric_config, **fragments),
    )


def texts(metric, settings="", rows=200, cut_at=None, label="y"):
    predictions = [f"le café {row}".encode() for row in range(rows)]
    if cut_at is not None:
        predictions[cut_at] = "le café".encode()[:-1]
    return Inputs(
        model=None,
        examples=lambda: write_examples({"y": [f"un café {row}" for row in range(rows)], "p": predictions}),
        eval_config=config(metric, label=label, model_spec=STORED, metric_config=metric_settings(settings)),
    )


def detection(first_label="xmin"):
    """One image of 40 has no box."""
    box = dict(zip(BOX, [0.0, 0.0, 9.0, 9.0, 1.0], strict=True))
    labels = {name: [None if row == 20 else [value] for row in range(40)] for name, value in box.items()}
    found = {f"found_{name}": value for name, value in (box | {"score": 0.9}).items()}
    settings = {
        "class_ids": [1],
        "iou_thresholds": [0.5],
        "num_thresholds": 10,
        "labels_to_stack": [first_label, *BOX[1:]],
        "predictions_to_stack": list(found),
    }
    return Inputs(
        model=lambda: models.constants(**found),
        examples=lambda: write_examples(labels | {"x": [1.0] * 40}),
        eval_config=config("COCOMeanAveragePrecision", label="", metric_config=metric_settings(json.dumps(settings))),
    )


def segmentation(**settings):
    """The label is a PNG image of class ids, and the model gets every pixel right."""
    settings = {"class_ids": [1], "ground_truth_key": "mask", "prediction_key": "classes"} | settings
    masks = np.random.default_rng(0).integers(0, 3, (20, 4, 4), np.uint8)
    return Inputs(
        model=models.segmenting,
        examples=lambda: write_examples(
            {
                "mask": [tf.io.encode_png(mask[..., None]).numpy() for mask in masks],
                "p": masks.reshape(20, -1).astype(np.int64),
            }
        ),
        eval_config=config(
            "SemanticSegmentationTruePositive", label="", metric_config=metric_settings(json.dumps(settings))
        ),
    )


def added_metric(metric):
    return Inputs(model=models.keras_with_added_metric, eval_config=config(metric, label="flag"))


def mean_of(feature):
    settings = metric_settings(f'"feature_key_path": ["features", "{feature}"]')
    return Inputs(eval_config=config("Mean", label="", metric_config=settings))


ROUGE = '"rouge_type": "rouge1"'
BY_GROUP = 'slicing_specs { } slicing_specs { feature_keys: "group" }'
BY_QUERY = 'query_key: "query"'

SOUND = {
    "add_metric beside another metric": added_metric("BinaryAccuracy"),
    "the top 100 of 2,000": own_metric("PrecisionOfTop", 2000, '"k": 100'),
    "a top larger than the sample": own_metric("PrecisionOfTop", 5000, '"k": 4000'),
    "the top of queries that the sample cuts": own_metric("PrecisionOfTop", 5000, '"k": 9', metrics_spec=BY_QUERY),
    "more different rows than the sample has": own_metric("NthScore", 3000, '"n": 2000'),
    "an image with no box": detection(),
    "segmentation": segmentation(),
    "a growing state in one batch": own_metric("EveryScore", 900),
    "a growing state in equal batches": own_metric("EveryScore", 3000),
    "no merge, for one file": own_metric("PrecisionOfTop", 1300, '"k": 1, "merges": false'),
    "Rouge": texts("Rouge", ROUGE),
    "Mean with no label": mean_of("x"),
}
# With words of TFMA's reason.
CRASHING = {
    "add_metric alone": (added_metric(""), "compiled"),
    "the top 100 of 50": (own_metric("PrecisionOfTop", 50, '"k": 100'), "out of bounds"),
    "the top 100 of a slice": (own_metric("PrecisionOfTop", 300, '"k": 100', top_level=BY_GROUP), "out of bounds"),
    "the top 10 of short queries": (own_metric("PrecisionOfTop", 300, '"k": 10', metrics_spec=BY_QUERY), "bounds"),
    "more different rows than there are": (own_metric("NthScore", 3000, '"n": 3500'), "out of range"),
    "a growing state": (own_metric("EveryScore", 1300), "broadcast"),
    "a growing state, past the sample": (own_metric("EveryScore", 4300), "broadcast"),
    "Rouge on a cut character": (texts("Rouge", ROUGE, cut_at=100), "decode"),
    "Rouge on a cut character, past the sample": (texts("Rouge", ROUGE, rows=20_000, cut_at=1500), "decode"),
    "Bleu on bytes": (texts("Bleu"), "rstrip"),
    "Mean of a misspelt feature": (mean_of("xx"), "not found"),
    "a misspelt ground_truth_key": (segmentation(ground_truth_key="maks"), "maks is not found"),
    "a misspelt labels_to_stack": (detection("x_min"), "not found"),
}


@pytest.mark.parametrize("name", SOUND)
@pytest.mark.slow_after(4)
def test_a_metric_that_the_evaluator_runs_gets_no_finding(name):
    arguments = check_arguments(**SOUND[name])
    assert not evaluate(**arguments).crash
    assert check(**arguments).findings == ()


@pytest.mark.parametrize("name", CRASHING)
@pytest.mark.slow_after(4)
def test_a_crash_that_no_rule_explains_is_given_with_tfmas_reason(name):
    inputs, reason = CRASHING[name]
    arguments = check_arguments(**inputs)
    report = check(**arguments)
    assert evaluate(**arguments).crash
    assert reason in only_message(report, "metric-crashes")
    assert claims_a_crash(report)


def test_a_result_that_the_sample_cannot_give_is_no_crash_on_large_data():
    assert run_check(**own_metric("NthScore", 51_000, '"n": 2000')).findings == ()


def test_only_the_metric_that_crashes_is_named():
    inputs = own_metric("EveryScore", 1300)
    for other in (own_metric("PrecisionOfTop", 1300, '"k": 100')["eval_config"], config("AUC")):
        inputs["eval_config"].metrics_specs.extend(other.metrics_specs)
    message = only_message(run_check(**inputs), "metric-crashes")
    assert "EveryScore crashes" in message
    assert "this affects" not in message


def test_parquet_rows_are_shown_to_a_metric_too():
    split = new_folder() / "Split-eval"
    split.mkdir()
    columns = {name: values[:, None].tolist() for name, values in scored_columns(1300).items()}
    pq.write_table(pa.table(columns), split / "data.parquet")
    eval_config = config("EveryScore", model_spec=STORED, metric_config='module: "tests.support.custom_metrics"')
    report = check(examples=str(split.parent), payload_format="parquet", eval_config=eval_config)
    assert "broadcast" in only_message(report, "metric-crashes")


def test_the_accumulators_of_several_files_are_merged():
    examples, serialized = new_folder(), records(scored_columns(1300))
    for shard in range(2):
        write(examples / "Split-eval" / f"data-{shard}.gz", serialized[shard::2])
    inputs = own_metric("PrecisionOfTop", 1300, '"k": 1, "merges": false') | Inputs(examples=str(examples))
    assert "cannot merge" in only_message(run_check(**inputs), "metric-crashes")


@pytest.mark.parametrize(
    ("label", "code"), [("name", "string-label"), ("lable", "label-not-found"), ("", "label-key-unset")]
)
def test_a_crash_that_shows_its_cause_gets_the_rule_for_that(label, code):
    eval_config = config("MeanGap", label=label, metric_config='module: "tests.support.custom_metrics"')
    assert codes(run_check(eval_config=eval_config)) == [code]
