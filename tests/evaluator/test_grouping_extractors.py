"""Custom extractors that group or drop rows, or that stand after the step whose output the metrics get."""

import numpy as np
import pytest
import tensorflow_model_analysis as tfma

from benchmarks.building import records
from tests.support.configs import at_least, config
from tests.support.data import spoil
from tests.support.evaluator import evaluate
from tests.support.exporting import echo
from tests.support.inputs import check_arguments
from tests.support.orders import write_shards
from tests.support.reports import codes, only_message
from tfx_dtype_guard import check
from tfx_dtype_guard.evaluator.predictors.extractor_steps import Steps

PATIENTS = 700

# It scores each patient once, by the mean of two scans. Only the first scan has the label.
PER_PATIENT = """
import apache_beam as beam
import numpy as np
import tensorflow_model_analysis as tfma


def join(patient, scans):
    first, second = sorted(scans, key=lambda scan: -scan["labels"][0])
    scores = (first["predictions"] + second["predictions"]) / 2
    return RESULT


@beam.ptransform_fn
def PerPatient(rows):
    keyed = rows | beam.Map(lambda row: (int(row["features"]["patient"][0]), row))
    return GROUPS | beam.MapTuple(join)


def custom_extractors(**arguments):
    *steps, slicing = tfma.default_extractors(**arguments)
    return [*steps, tfma.extractors.Extractor("PerPatient", PerPatient()), slicing]
"""
GROUP_BY_KEY = "keyed | beam.GroupByKey()"
STATE = "keyed | beam.GroupIntoBatches(2)"
SIDE_INPUT = """(
        keyed
        | beam.Filter(lambda pair: pair[1]["labels"][0] >= 0)
        | beam.MapTuple(lambda patient, _, scans=None: (patient, scans[patient]), beam.pvalue.AsMultiMap(keyed))
    )"""
KEEPS_EXTRACTS = '{**first, "predictions": scores}'
MAKES_NEW_EXTRACTS = '{"features": {}, "labels": first["labels"], "predictions": scores}'


def per_patient(folder, groups=GROUP_BY_KEY, result=KEEPS_EXTRACTS, *, odd_label=None, second_scans=PATIENTS):
    labels = np.arange(PATIENTS) % 2
    columns = {"patient": np.arange(PATIENTS), "p": 0.1 + 0.8 * labels}
    labels[500] = odd_label or labels[500]
    first = records(columns | {"y": labels})
    second = records(columns | {"y": np.full(PATIENTS, -1)})[:second_scans]
    (folder / "module.py").write_text(PER_PATIENT.replace("GROUPS", groups).replace("RESULT", result))
    return {
        "model": echo(1),
        "examples": write_shards(first, second[::-1]),
        "eval_config": config("AUC", metric_config=at_least(0.9)),
        "module_file": folder / "module.py",
    }


@pytest.mark.parametrize(
    ("groups", "result"),
    [(GROUP_BY_KEY, MAKES_NEW_EXTRACTS), (STATE, KEEPS_EXTRACTS), (SIDE_INPUT, KEEPS_EXTRACTS)],
    ids=["GroupByKey", "state", "a side input"],
)
@pytest.mark.slow_after(1)
def test_it_sees_whole_groups(groups, result, tmp_path):
    arguments = per_patient(tmp_path, groups, result)
    report = check(**arguments)
    assert codes(report) == []
    assert report.examples_checked == 2 * PATIENTS
    assert evaluate(**arguments).blessed


def test_a_groups_label_is_checked_and_located(tmp_path):
    arguments = per_patient(tmp_path, odd_label=7)
    report = check(**arguments)
    only_message(report, "label-outside-0-1")
    assert [sample.record for sample in report.findings[0].samples] == [501]
    assert evaluate(**arguments).crash


def test_a_group_on_which_it_crashes_blocks(tmp_path):
    arguments = per_patient(tmp_path, second_scans=PATIENTS - 1)
    report = check(**arguments)
    assert "no single record can be named" in only_message(report, "model-raises")
    assert "not enough values" in evaluate(**arguments).crash


def test_tfmas_own_extractors_take_one_batch_at_a_time():
    eval_config = config()
    model = tfma.default_eval_shared_model(f"{echo(3)}/Format-Serving", eval_config=eval_config)
    assert not Steps.of(tfma.default_extractors(model, eval_config)).need_all_rows


ONE_MORE_STEP = """
import apache_beam as beam
import tensorflow_model_analysis as tfma


def custom_extractors(**arguments):
    *steps, slicing = tfma.default_extractors(**arguments)
    own = tfma.extractors.Extractor("Own", beam.STEP)
    return [*steps, ORDER]
"""


@pytest.mark.parametrize(
    ("step", "order", "data", "found", "crashes"),
    [
        ("Map(lambda row: {})", "slicing, own", {}, [], False),
        ("Map(lambda row: 1 / 0)", "slicing, own", {}, ["model-raises"], True),
        ("Filter(lambda row: row['labels'][0] < 3)", "slicing, own", spoil("y", 7), ["class-id-out-of-range"], True),
        ("Filter(lambda row: False)", "own, slicing", {}, ["no-examples"], False),
        ("Map(lambda row: row)", "own", {}, ["no-examples"], False),
    ],
    ids=["labels dropped too late", "a late crash", "a late filter", "a filter of all", "no slicing"],
)
@pytest.mark.slow_after(2)
def test_the_metrics_get_the_output_of_the_step_that_slices(step, order, data, found, crashes, tmp_path):
    (tmp_path / "module.py").write_text(ONE_MORE_STEP.replace("STEP", step).replace("ORDER", order))
    eval_config = config("SparseCategoricalCrossentropy", metric_config=at_least(0))
    arguments = check_arguments(eval_config=eval_config, module_file=tmp_path / "module.py", data=data)
    assert codes(check(**arguments)) == found
    outcome = evaluate(**arguments)
    assert outcome.blessed == (not found)
    assert outcome.crash or not crashes
