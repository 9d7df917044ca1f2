"""Finding and reading files of examples, and the ways that files go wrong."""

import gzip
import shutil
from pathlib import Path

import pytest
import tensorflow as tf

from benchmarks.building import write
from tests.support import models
from tests.support.configs import config
from tests.support.data import RECORDS, ROWS
from tests.support.evaluator import evaluate
from tests.support.exporting import echo
from tests.support.inputs import check_arguments, run_check
from tests.support.reports import codes
from tfx_dtype_guard import check, load_report
from tfx_dtype_guard.examples import read


@pytest.fixture(params=["as small files", "as large files"])
def each_reader(request, monkeypatch):
    if request.param == "as large files":
        monkeypatch.setattr(read, "_SMALL_FILE_BYTES", -1)


@pytest.mark.usefixtures("each_reader")
def test_plain_gzip_and_empty_shards_are_all_read(tmp_path):
    write(tmp_path / "Split-eval/a.gz", RECORDS[:50])
    write(tmp_path / "Split-eval/b.gz", [])
    write(tmp_path / "Split-eval/c.tfrecord", RECORDS[50:])
    (tmp_path / "Split-eval/d").touch()
    arguments = check_arguments(eval_config=config("ExampleCount"), examples=str(tmp_path))
    assert check(**arguments).examples_checked == ROWS
    assert evaluate(**arguments).metrics["example_count"] == ROWS


@pytest.mark.usefixtures("each_reader")
def test_gzip_files_that_were_joined_with_cat_are_whole(tmp_path):
    write(tmp_path / "part.gz", RECORDS)
    (tmp_path / "both.gz").write_bytes((tmp_path / "part.gz").read_bytes() * 2)
    report = run_check(examples=tmp_path / "both.gz")
    assert report.passed
    assert report.examples_checked == 2 * ROWS


def test_several_splits_and_artifacts(tmp_path):
    for name in ("one", "two"):
        for split, serialized in (("test", RECORDS), ("holdout", RECORDS[:30]), ("train", [b"not read"])):
            write(tmp_path / name / f"Split-{split}/data.gz", serialized)
    arguments = check_arguments(
        eval_config=config("ExampleCount"),
        examples=[tmp_path / "one", tmp_path / "two"],
        example_splits=["test", "holdout"],
    )
    assert check(**arguments).examples_checked == 2 * (ROWS + 30)
    assert evaluate(**arguments).metrics["example_count"] == 2 * (ROWS + 30)


@pytest.mark.parametrize("form", ["", "Split-eval", "Split-eval/*.gz", "Split-eval/data.gz"])
def test_paths_with_spaces_and_accents_in_every_form(tmp_path, form):
    root = tmp_path / "données d'été"
    write(root / "Split-eval/data.gz", RECORDS)
    model = shutil.copytree(Path(echo(3), "Format-Serving" if form else ""), tmp_path / "modèle à moi")
    assert run_check(model=model, examples=root / form, output=tmp_path / "résultat").examples_checked == ROWS
    assert load_report(tmp_path / "résultat").passed


def test_a_path_scheme_other_than_the_local_one():
    write("ram://guard/examples/Split-eval/data.gz", RECORDS)
    tf.saved_model.save(tf.Module(), "ram://guard/model/Format-Serving", {"serving_default": models.scores()})
    with tf.io.gfile.GFile("ram://guard/config", "w") as stream:
        stream.write(str(config("CategoricalAccuracy")))
    report = check(
        model="ram://guard/model",
        examples="ram://guard/examples",
        eval_config="ram://guard/config",
        output="ram://guard/out",
    )
    assert codes(report) == ["class-ids-for-one-hot"]
    assert report.examples_checked == ROWS
    assert load_report("ram://guard/out") == report


def framed(tmp_path):
    """The bytes of a sound, uncompressed TFRecord file."""
    write(tmp_path / "plain", RECORDS)
    return (tmp_path / "plain").read_bytes()


@pytest.mark.usefixtures("each_reader")
def test_the_rows_before_the_damage_are_checked(tmp_path):
    (tmp_path / "cut").write_bytes(framed(tmp_path)[:-5])
    assert run_check(examples=tmp_path / "cut").examples_checked == ROWS - 1


@pytest.mark.parametrize(
    ("name", "content", "saying"),
    [
        pytest.param("b.gz", lambda data: gzip.compress(data)[:900], "cut short", id="gzip cut in the middle"),
        pytest.param("b.gz", lambda data: gzip.compress(data)[:12], "cut short", id="gzip cut after its header"),
        pytest.param("b.gz", lambda data: gzip.compress(data)[:-8], "cut short", id="gzip without its trailer"),
        pytest.param("b", lambda data: data[:-5], "cut short", id="plain cut short"),
        pytest.param("b", lambda data: data[:999] + b"\xff\xff" + data[1001:], "corrupt", id="two bytes overwritten"),
        pytest.param("b", gzip.compress, "must end in .gz", id="gzip without the suffix"),
        pytest.param("b.gz", lambda data: data, "not gzip", id="plain with the suffix"),
        pytest.param("b.csv", lambda data: b"y,p\n1,0.5\n", "such as a CSV", id="CSV"),
    ],
)
@pytest.mark.usefixtures("each_reader")
def test_a_damaged_file_among_good_ones_is_named_and_cannot_be_waived(tmp_path, name, content, saying):
    write(tmp_path / "Split-eval/a.gz", RECORDS)
    (tmp_path / "Split-eval" / name).write_bytes(content(framed(tmp_path)))
    report = run_check(examples=tmp_path, severities={"unreadable-file": "ignore"})
    assert codes(report) == ["unreadable-file"]
    assert not report.passed
    assert not report.scan_complete
    assert f"Split-eval/{name}`" in report.findings[0].headline
    assert saying in report.findings[0].headline
