"""Every form of input that an Evaluator can be given, and the ways that files go wrong."""

import codecs
import gzip
import os
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf
from google.protobuf import json_format, text_format

from benchmarks.building import records, write
from tests.support import cases, models
from tests.support.configs import at_least, config, parse_config
from tests.support.evaluator import RELABEL, evaluate
from tests.support.examples import write_examples
from tests.support.exporting import echo, export, parsing
from tests.support.reports import codes
from tfx_dtype_guard import UsageError, check, load_report

N = cases.N
RECORDS = records(cases.COLUMNS)


def run(**more):
    return check(**cases.arguments(**more))


def test_plain_gzip_and_empty_shards_are_all_read(tmp_path):
    write(tmp_path / "Split-eval/a.gz", RECORDS[:50])
    write(tmp_path / "Split-eval/b.gz", [])
    write(tmp_path / "Split-eval/c.tfrecord", RECORDS[50:])
    (tmp_path / "Split-eval/d").touch()
    arguments = cases.arguments(config("ExampleCount"), examples=str(tmp_path))
    assert check(**arguments).examples_checked == evaluate(**arguments).metrics["example_count"] == N


def test_gzip_files_that_were_joined_with_cat_are_whole(tmp_path):
    write(tmp_path / "part.gz", RECORDS)
    (tmp_path / "both.gz").write_bytes((tmp_path / "part.gz").read_bytes() * 2)
    report = run(examples=tmp_path / "both.gz")
    assert report.passed and report.examples_checked == 2 * N


def test_several_splits_and_artifacts(tmp_path):
    for name in ("one", "two"):
        for split, serialized in (("test", RECORDS), ("holdout", RECORDS[:30]), ("train", [b"not read"])):
            write(tmp_path / name / f"Split-{split}/data.gz", serialized)
    arguments = cases.arguments(
        config("ExampleCount"), examples=[tmp_path / "one", tmp_path / "two"], example_splits=["test", "holdout"]
    )
    assert check(**arguments).examples_checked == evaluate(**arguments).metrics["example_count"] == 2 * (N + 30)


@pytest.mark.parametrize("form", ["", "Split-eval", "Split-eval/*.gz", "Split-eval/data.gz"])
def test_paths_with_spaces_and_accents_in_every_form(tmp_path, form):
    root = tmp_path / "données d'été"
    write(root / "Split-eval/data.gz", RECORDS)
    model = shutil.copytree(Path(echo(3), "Format-Serving" if form else ""), tmp_path / "modèle à moi")
    assert run(model=model, examples=root / form, output=root / "résultat").examples_checked == N
    assert load_report(root / "résultat").passed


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
    assert (codes(report), report.examples_checked) == (["class-ids-for-one-hot"], N)
    assert load_report("ram://guard/out") == report


@pytest.mark.parametrize(("label", "expected"), [("y", []), ("steps", ["label-not-found"])])
def test_sequence_examples_whose_labels_must_be_in_the_context(label, expected):
    def sequence(record):
        message = tf.train.SequenceExample(context=tf.train.Example.FromString(record).features)
        message.feature_lists.feature_list["steps"].feature.add().int64_list.value.append(1)
        return message.SerializeToString()

    arguments = cases.arguments(
        config(label=label),
        examples=write_examples(list(map(sequence, RECORDS))),
        payload_format="FORMAT_TF_SEQUENCE_EXAMPLE",
    )
    assert codes(check(**arguments)) == expected and bool(evaluate(**arguments).crash) == bool(expected)


def named_throughout():
    labels = tf.function(lambda y: {"y_xf": y}, input_signature=[tf.TensorSpec([None, 1], tf.int64, "y")])
    scores = tf.function(lambda p: {"outputs": p}, input_signature=[tf.TensorSpec([None, 3], tf.float32, "p")])
    return export(serving_default=scores, labels=labels)


@pytest.mark.parametrize(
    ("model", "spec", "expected"),
    [
        ((3,), "", ["no-raw-records"]),
        (models.named, "", ["no-raw-records"]),
        (named_throughout, 'preprocessing_function_names: "labels"', []),
        (None, 'prediction_key: "p"', []),
    ],
    ids=["records", "named", "named-throughout", "stored"],
)
def test_parquet(tmp_path, model, spec, expected):
    (tmp_path / "Split-eval").mkdir()
    table = pa.table({"y": cases.IDS[:, None].tolist(), "p": pa.array(cases.SCORES.tolist(), pa.list_(pa.float32()))})
    pq.write_table(table, tmp_path / "Split-eval/data.parquet")
    arguments = cases.arguments(config(model=spec), model, examples=str(tmp_path), payload_format="FORMAT_PARQUET")
    assert codes(check(**arguments)) == expected and bool(evaluate(**arguments).crash) == bool(expected)


def test_a_dense_input_with_rows_of_many_lengths_is_healthy():
    body = tf.function(
        lambda p, words: {"outputs": p + 0 * tf.reduce_sum(words, 1, True)},
        input_signature=[tf.TensorSpec([None, 3], name="p"), tf.TensorSpec([None, None], name="words")],
    )
    arguments = cases.arguments(
        model=lambda: export(serving_default=body), data={"words": [[1.0] * (1 + i % 7) for i in range(N)]}
    )
    report = check(**arguments)
    assert (codes(report), report.examples_checked, evaluate(**arguments).crash) == ([], N, "")


def test_a_sparse_input_needs_a_schema_that_makes_the_feature_sparse():
    import tf_keras

    tags = tf_keras.Input((None,), name="p", sparse=True)
    model = models.save_keras(tf_keras.Model(tags, tf_keras.layers.Lambda(tf.sparse.to_dense)(tags)))
    for schema, expected in ((None, ["input-mismatch"]), (cases.schema(y="type: INT", p="type: FLOAT"), [])):
        arguments = cases.arguments(model=model, schema=schema)
        assert codes(check(**arguments)) == expected and bool(evaluate(**arguments).crash) == bool(expected)


def test_a_module_files_loader_and_extractors_are_used(tmp_path):
    (tmp_path / "relabel.py").write_text(RELABEL)
    (tmp_path / "loader.py").write_text(
        "import tensorflow_model_analysis as tfma\n\n\ndef custom_eval_shared_model(eval_saved_model_path, **more):\n"
        f"    return tfma.default_eval_shared_model({echo(3) + '/Format-Serving'!r}, **more)\n"
    )
    for arguments in (
        cases.arguments(config(label="name"), module_file=tmp_path / "relabel.py"),
        cases.arguments(model=(7,), module_file=tmp_path / "loader.py"),
    ):
        assert codes(check(**arguments)) == [] and evaluate(**arguments).metrics["sparse_categorical_accuracy"] == 1
        assert not check(**arguments | {"module_file": None}).passed


def test_a_tf_js_model_is_not_run():
    report = run(eval_config=config(model='model_type: "tf_js"'))
    assert report.passed and "tf_js" in report.not_checked[0]
    assert codes(run(eval_config=config(label="name", model='model_type: "tf_js"'))) == ["string-label"]


def test_sql_slices_block_where_tfx_drops_them():
    arguments = cases.arguments(
        config(inside=at_least(0), top='slicing_specs { slice_keys_sql: "SELECT STRUCT(city) FROM example.city" }')
    )
    dropped = evaluate(**arguments).slices < 2
    assert codes(check(**arguments)) == ["sql-slice-dropped"] * dropped
    assert dropped == (tf.__version__ >= "2.21")


def test_the_baseline_is_named_and_held_only_to_what_the_evaluator_needs():
    (finding,) = run(baseline_model=lambda: models.returning("a", "b")).findings
    assert (finding.code, finding.model) == ("prediction-not-found", "baseline") and finding.headline.startswith(
        "baseline model: "
    )
    logits = export(serving_default=parsing(lambda p: {"outputs": tf.math.log(p)}, p=models.P3))
    assert codes(run(eval_config=config(cases.CE), baseline_model=logits)) == []
    (finding,) = run(eval_config=config(label="name"), baseline_model=logits).findings
    assert finding.model == "candidate" and "the baseline model has the same fault" in finding.notes


TEXT, JSON = (
    text_format.MessageToString(config("CategoricalAccuracy")),
    json_format.MessageToJson(config("CategoricalAccuracy")),
)


@pytest.mark.parametrize("text", [TEXT, JSON], ids=["text", "json"])
@pytest.mark.parametrize(
    "saved",
    [str.encode, lambda text: codecs.BOM_UTF8 + f"# née\n\n{text}\n// end".replace("\n", "\r\n").encode()],
    ids=["clean", "windows"],
)
def test_a_config_file_as_people_save_it(tmp_path, text, saved):
    (tmp_path / "config").write_bytes(saved(text))
    assert run(eval_config=tmp_path / "config").eval_config == TEXT


@pytest.mark.parametrize(
    ("content", "saying"),
    [
        (TEXT.replace("class_name", "klass").encode(), "line 6: .*klass"),
        (JSON.replace("className", "klass").encode(), "line 11: .*klass"),
        (JSON.replace('"y"', '"y",').encode(), "line [45]"),
        (TEXT.encode("utf-16"), "not UTF-8"),
        (b"a,b\n1,2\n", "is no text-format or JSON EvalConfig: line 1"),
        (b"", "it is empty"),
    ],
    ids=range(6),
)
def test_a_config_that_does_not_parse_gives_the_line(tmp_path, content, saying):
    (tmp_path / "config").write_bytes(content)
    with pytest.raises(UsageError, match=saying):
        run(eval_config=tmp_path / "config")


@pytest.mark.parametrize(
    ("wrong", "saying"),
    [
        ({"model": "/no/such/model"}, "model: there is nothing at /no/such/model"),
        ({"model": __file__}, "expected a SavedModel folder"),
        ({"examples": "/no/such/*.gz"}, "examples: there is nothing at"),
        ({"transform_graph": os.path.dirname(__file__)}, "expected a TransformGraph folder"),
        ({"eval_config": {"model_specs": []}}, "expected a proto of type EvalConfig"),
        ({"example_splits": "eval"}, "expected a list"),
        ({"payload_format": "csv"}, "expected tf.Example"),
        ({"severities": {"string-lable": "ignore"}}, "the nearest is `string-label`"),
        ({"severities": {"string-label": "off"}}, '"ignore"'),
        ({"targets": {"tflight": "x"}}, "did you mean `tflite`"),
        ({"beam_pipeline_args": ["--runner=NoSuchRunner"]}, "beam_pipeline_args: .*NoSuchRunner"),
        ({"beam_pipeline_args": ["--direct_num_workers=two"]}, "beam_pipeline_args: .*two"),
        ({"module_path": "no_such_module"}, "cannot be imported"),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_a_wrong_call_raises_one_clear_error(wrong, saying):
    with pytest.raises(UsageError, match=saying):
        run(**wrong)


@pytest.mark.parametrize(
    ("name", "holds"),
    [
        ("model.keras", "a Keras file"),
        ("model.h5", "a Keras file"),
        ("ckpt-1.index", "a checkpoint"),
        ("notes.txt", "no model"),
    ],
)
def test_a_model_folder_that_holds_something_else(tmp_path, name, holds):
    (tmp_path / name).touch()
    assert [each.headline for each in run(model=tmp_path).findings] == [
        f"expected a SavedModel, but the folder holds {holds}"
    ]


def framed(tmp_path):
    write(tmp_path / "plain", RECORDS)
    return (tmp_path / "plain").read_bytes()


@pytest.mark.parametrize(
    ("name", "content", "saying"),
    [
        ("b.gz", lambda data: gzip.compress(data)[:900], "cut short"),
        ("b.gz", lambda data: gzip.compress(data)[:12], "cut short"),
        ("b.gz", lambda data: gzip.compress(data)[:-8], "cut short"),
        ("b", lambda data: data[:-5], "cut short"),
        ("b", lambda data: data[:999] + b"\xff\xff" + data[1001:], "corrupt"),
        ("b", gzip.compress, "must end in .gz"),
        ("b.gz", lambda data: data, "not gzip"),
        ("b.csv", lambda data: b"y,p\n1,0.5\n", "such as a CSV"),
    ],
    ids=range(8),
)
def test_a_damaged_file_among_good_ones_is_named_and_cannot_be_waived(tmp_path, name, content, saying):
    write(tmp_path / "Split-eval/a.gz", RECORDS)
    (tmp_path / "Split-eval" / name).write_bytes(content(framed(tmp_path)))
    report = run(examples=tmp_path, severities={"unreadable-file": "ignore"})
    assert codes(report) == ["unreadable-file"] and not report.passed and not report.scan_complete
    assert f"Split-eval/{name}`" in report.findings[0].headline and saying in report.findings[0].headline


def many(last, count=50_000):
    row = {name: values[1] for name, values in cases.COLUMNS.items()} | {"text": "1"}
    good = records({**cases.COLUMNS, "text": ["1"] * N})
    return write_examples(
        [*(good[i % N] for i in range(count - 1)), *records({k: [v] for k, v in (row | last).items()})]
    )


@pytest.mark.parametrize(
    ("last", "code"),
    [
        ({"y": 9}, "class-id-out-of-range"),
        ({"y": None}, "missing-label"),
        ({"text": "x"}, "model-raises"),
        ({"x": "high"}, "inconsistent-feature"),
        ({"p": [np.nan] * 3}, "prediction-not-finite"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_bad_row_far_past_the_sample_is_found_counted_and_located(last, code):
    report = run(model=models.parsing_a_number, examples=many(last))
    (finding,) = report.findings
    assert (finding.code, finding.rows, finding.samples[0].record) == (code, 1, 50_000)
    assert report.scan_complete and report.examples_checked == 50_000


def test_a_slicing_key_that_only_a_late_row_has_is_found():
    assert (
        codes(run(examples=many({"rare": "yes"}), eval_config=config(top='slicing_specs { feature_keys: "rare" }')))
        == []
    )


def test_a_fix_is_checked_on_the_late_row_that_failed():
    report = run(model=lambda: models.with_labels("name_xf"), examples=many({"y": 9}))
    assert codes(report) == ["class-id-out-of-range"] and "name_xf" in report.suggested_eval_config
    assert "checked on 1,0" in report.findings[0].help


def test_a_fault_in_the_signatures_ends_the_scan_unless_it_is_waived():
    arguments = cases.arguments(config("CategoricalAccuracy"), examples=many({}))
    report = check(**arguments)
    assert not report.scan_complete and report.examples_checked < 2000 and report.not_checked
    for severity, findings, waived in (("warning", 1, 0), ("ignore", 0, 1)):
        report = check(**arguments, severities={"class-ids-for-one-hot": severity})
        assert (report.passed, report.examples_checked, len(report.findings), len(report.waived)) == (
            True,
            50_000,
            findings,
            waived,
        )


def test_a_warning_can_be_raised_to_an_error():
    assert not run(eval_config=config("AUC"), severities={"classes-for-binary": "error"}).passed


@pytest.mark.parametrize("severity", ["error", "ignore"])
def test_where_every_row_fails_there_is_no_crawl(monkeypatch, severity):
    from tfx_dtype_guard.evaluator.extractor import BatchExtractor

    calls, extract = [], BatchExtractor.extract
    monkeypatch.setattr(BatchExtractor, "extract", lambda *given: calls.append(1) or extract(*given))
    examples = write_examples(records({**cases.COLUMNS, "text": ["x"] * N}) * 400)
    report = run(model=models.parsing_a_number, examples=examples, severities={"model-raises": severity})
    assert [each.code for each in report.findings + report.waived] == ["model-raises"]
    assert not report.scan_complete and len(calls) < 1500


def test_two_equally_good_labels_are_both_named_and_neither_offered():
    report = run(model=lambda: models.with_labels("first_xf", "second_xf"), eval_config=config(label="name"))
    assert (
        report.suggested_eval_config is None
        and "first_xf" in report.findings[0].help
        and "second_xf" in report.findings[0].help
    )


def test_a_label_that_fits_but_is_not_what_the_model_predicts_is_not_offered():
    shuffled = np.random.default_rng(0).permutation(cases.IDS)
    for data in ({"p": cases.SCORES[:, [1, 2, 0]]}, {"p": np.eye(3)[shuffled] * 0.7 + 0.1}):
        report = run(model=lambda: models.with_labels("name_xf"), eval_config=config(label="name"), data=data)
        assert codes(report) == ["string-label"] and report.suggested_eval_config is None


def test_several_faults_are_mended_in_one_config_and_the_users_own_is_untouched():
    given = config(
        "CategoricalAccuracy", "name", 'example_weight_key: "wieght"', top='slicing_specs { feature_keys: "citty" }'
    )
    before = str(given)
    report = run(model=lambda: models.with_labels("name_xf"), eval_config=given)
    assert sorted(codes(report)) == ["slice-key-not-found", "string-label", "weight-not-found"] and str(given) == before
    assert parse_config(report.suggested_eval_config) == config(
        label="name_xf", model=f"{cases.WEIGHTED} {cases.CALLS}", top='slicing_specs { feature_keys: "city" }'
    )


def test_a_signature_that_returns_the_label_is_never_offered_for_the_predictions():
    labels = parsing(lambda flag: {"flag_xf": flag}, flag=([1], tf.int64))
    model = export(serving_default=models.scores(absent=models.P1), transform_features=labels)
    report = run(model=model, eval_config=config("MeanAbsoluteError", "flag_xf", cases.CALLS))
    assert codes(report) == ["input-mismatch"] and report.suggested_eval_config is None


def test_a_serving_signature_that_only_post_processes_is_no_fault():
    keras = tf.keras.models.load_model(f"{models.keras()}/Format-Serving")
    top = parsing(lambda p: dict(zip(("scores", "ids"), tf.math.top_k(keras(p), 3), strict=True)), p=models.P3)
    assert codes(run(model=models.save_keras(keras, serving_default=top))) == []


def test_soft_labels_that_were_rounded_are_no_fault():
    assert codes(run(eval_config=config("CategoricalCrossentropy"), data={"y": cases.SCORES.round(2)})) == []


def test_a_folder_of_artifacts_is_told_from_an_artifact(tmp_path):
    shutil.copytree(echo(3), tmp_path / "model/5")
    assert run(model=tmp_path / "model").findings[0].help == "name one of those folders"
    write(tmp_path / "examples/1/Split-eval/data.gz", RECORDS)
    with pytest.raises(UsageError, match=r"such as .*examples/1"):
        run(examples=tmp_path / "examples")
