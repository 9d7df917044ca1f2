"""Custom extractors that group rows, whose groups span batches and files."""

import numpy as np
import pytest

from benchmarks.building import records
from tests.support.configs import at_least, config
from tests.support.evaluator import evaluate
from tests.support.exporting import echo
from tests.support.orders import write_shards
from tests.support.reports import codes, only_message
from tfx_dtype_guard import check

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
    return keyed | beam.GroupByKey() | beam.MapTuple(join)


def custom_extractors(**arguments):
    *steps, slicing = tfma.default_extractors(**arguments)
    return [*steps, tfma.extractors.Extractor("PerPatient", PerPatient()), slicing]
"""
KEEPS_EXTRACTS = '{**first, "predictions": scores}'
MAKES_NEW_EXTRACTS = '{"features": {}, "labels": first["labels"], "predictions": scores}'


def per_patient(folder, result=KEEPS_EXTRACTS, *, odd_label=None, second_scans=PATIENTS):
    labels = np.arange(PATIENTS) % 2
    columns = {"patient": np.arange(PATIENTS), "p": 0.1 + 0.8 * labels}
    labels[500] = odd_label or labels[500]
    first = records(columns | {"y": labels})
    second = records(columns | {"y": np.full(PATIENTS, -1)})[:second_scans]
    (folder / "module.py").write_text(PER_PATIENT.replace("RESULT", result))
    return {
        "model": echo(1),
        "examples": write_shards(first, second[::-1]),
        "eval_config": config("AUC", metric_config=at_least(0.9)),
        "module_file": folder / "module.py",
    }


@pytest.mark.parametrize("result", [KEEPS_EXTRACTS, MAKES_NEW_EXTRACTS], ids=["kept extracts", "new extracts"])
def test_it_sees_whole_groups(result, tmp_path):
    arguments = per_patient(tmp_path, result)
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
