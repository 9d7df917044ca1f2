"""Faults inside the saved model, and between it and the TransformGraph, on real exports."""

import functools
import os
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
import tensorflow_transform as tft
import tf_keras
from tensorflow.core.protobuf import saved_model_pb2
from tf_keras import layers

from benchmarks import building
from benchmarks.building import records
from tests.support import cases, models
from tests.support.configs import config
from tests.support.examples import write_examples
from tests.support.exporting import export, parsing
from tests.support.folders import new_folder
from tests.support.reports import codes
from tfx_dtype_guard import check


def run(model, eval_config=None, **more):
    return check(**cases.arguments(eval_config, lambda: model, **more))


def only(report, code, severity="error"):
    assert [(each.code, each.severity) for each in report.findings] == [(code, severity)], report.findings
    return report.findings[0].message


def id_model(body, **compiling):
    ids = tf_keras.Input((1,), dtype="int64", name="query")
    model = tf_keras.Model(ids, body(ids))
    if compiling:
        model.compile("sgd", **compiling)
    return models.save_keras(
        model, serving_default=parsing(lambda query: {"outputs": model(query)}, query=([1], tf.int64))
    )


ONE = tf.constant(1, tf.int64)
COUNT = config("ExampleCount")


def test_an_int64_constant_that_comes_back_int32_is_reported_with_its_layer():
    broken = id_model(lambda ids: tf.cast(tf.maximum(ONE, ids), tf.float32))
    message = only(run(broken, COUNT), "keras-reload", "warning")
    assert "`tf.math.maximum" in message and "drops its compiled metrics" in message
    for needing_keras in (
        config("ExampleCount", model='model_type: "tf_keras"'),
        config("ExampleCount", spec=cases.BY_NAME % "loss"),
    ):
        only(run(broken, needing_keras), "keras-reload")


def test_its_argument_swapped_twin_is_clean():
    assert codes(run(id_model(lambda ids: tf.cast(tf.maximum(ids, ONE), tf.float32)), COUNT)) == []


def test_an_output_that_reloads_with_another_dtype():
    report = run(id_model(lambda ids: tf.where(ids > 0, ONE, ONE + 1)), COUNT)
    assert "saved as int64, reloads as int32" in only(report, "keras-reload", "warning")


def test_a_missing_custom_object_is_named():
    def my_loss(labels, scores):
        return tf.reduce_mean(scores)

    model = id_model(lambda ids: tf.cast(ids, tf.float32), loss=my_loss)
    assert "`my_loss`" in only(run(model, COUNT), "keras-reload", "warning")


@pytest.mark.parametrize("callback", [tf.py_function, tf.numpy_function])
def test_a_callback_that_a_signature_reaches_blocks_and_one_that_none_does_is_no_fault(callback):
    def through_python(p):
        return tf.ensure_shape(callback(lambda x: x, [p], tf.float32), [None, 3])

    nested = tf.function(lambda p: tf.cond(tf.size(p) > 0, lambda: through_python(p), lambda: p))
    assert "`serving_default`" in only(
        run(export(serving_default=parsing(lambda p: {"outputs": nested(p)}, p=models.P3))), "python-callback"
    )
    root = tf.Module()
    root.debug = tf.function(through_python, input_signature=[tf.TensorSpec([None, 3])])
    assert codes(run(export(root, serving_default=models.scores()))) == []


@functools.cache
def with_files():
    """A model with a variable and a vocabulary file."""
    (vocabulary := new_folder() / "cities.txt").write_text("Oslo\nLima\n")
    root = tf.Module()
    root.scale = tf.Variable(tf.ones([3]))
    root.table = tf.lookup.StaticHashTable(
        tf.lookup.TextFileInitializer(str(vocabulary), tf.string, -2, tf.int64, -1), -1
    )

    def body(p, city):
        return {"outputs": p * root.scale * tf.cast(tf.maximum(root.table.lookup(city), 1), tf.float32)}

    return export(root, serving_default=parsing(body, p=models.P3, city=([1], tf.string)))


def damaged(damage):
    folder = Path(shutil.copytree(with_files(), new_folder() / "copy")) / "Format-Serving"
    saved = saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    library = saved.meta_graphs[0].graph_def.library
    function = next(each for each in library.function if any(node.op == "Maximum" for node in each.node_def))
    damage(folder, library, function, {node.name: node for node in function.node_def})
    (folder / "saved_model.pb").write_bytes(saved.SerializeToString())
    return str(folder)


def int32_constant(folder, library, function, nodes):
    nodes["Maximum/y"].attr["dtype"].type = tf.int32.as_datatype_enum
    nodes["Maximum/y"].attr["value"].tensor.CopyFrom(tf.make_tensor_proto(1, tf.int32))


def link_out(folder, *_):
    os.replace(folder / "assets/cities.txt", folder.parent / "cities.txt")
    os.symlink(folder.parent / "cities.txt", folder / "assets/cities.txt")


@pytest.mark.parametrize(
    ("damage", "code", "words"),
    [
        (int32_constant, "broken-graph", "gets int32 from `Maximum/y`, but takes int64"),
        (
            lambda folder, library, function, nodes: library.function.append(function),
            "broken-graph",
            "two of its functions are named `__inference_signature_",
        ),
        (
            lambda folder, library, function, nodes: setattr(nodes["Maximum"], "op", "RegexSplitWithOffsets"),
            "unregistered-op",
            "`tensorflow_text`",
        ),
        (
            lambda folder, *_: (folder / "assets/cities.txt").unlink(),
            "damaged-export",
            "`assets/cities.txt` is missing",
        ),
        (lambda folder, *_: os.truncate(next(folder.glob("variables/*.data*")), 4), "damaged-export", "`variables/`"),
        (link_out, "asset-outside-export", "`cities.txt`"),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_a_damaged_export_is_explained(damage, code, words):
    assert words in only(run(damaged(damage)), code)


def test_the_undamaged_export_is_clean():
    assert codes(run(damaged(lambda *_: None))) == []


def test_a_path_written_into_the_graph_is_outside_the_export():
    (path := new_folder() / "scale.txt").write_text("1")
    model = export(
        serving_default=parsing(
            lambda p: {"outputs": p * tf.strings.to_number(tf.io.read_file(str(path)))}, p=models.P3
        )
    )
    assert str(path) in only(run(model), "asset-outside-export")


# Models behind a real TransformGraph.

DATA = {
    "name": cases.COLUMNS["name"],
    "size": cases.IDS * 100.0 + 500 + cases.COLUMNS["x"],
    "user": 2**24 + np.arange(cases.N),
}
SPEC = {
    "name": tf.io.FixedLenFeature([1], tf.string),
    "size": tf.io.FixedLenFeature([1], tf.float32),
    "user": tf.io.FixedLenFeature([1], tf.int64),
}
CALLED = config(label="name_xf", model=cases.CALLS + ' signature_name: "serving_default"')


@functools.cache
def graph(stale=None):
    def preprocessing_fn(inputs):
        outputs = {
            "size_xf": tft.scale_to_z_score(inputs["size"]),
            "user_xf": inputs["user"],
            "name_xf": tft.compute_and_apply_vocabulary(inputs["name"]),
        }
        return {"old_xf" if stale == "keys" and key == "user_xf" else key: value for key, value in outputs.items()}

    # An earlier run saw other sizes, or the classes in another order of frequency.
    order = {"vocabulary": [2, 2, 2, 1, 1, 0]}.get(stale, [0, 0, 0, 1, 1, 2])
    seen = {
        "name": DATA["name"][order],
        "size": DATA["size"][:6] + 10 * (stale == "statistics"),
        "user": DATA["user"][:6],
    }
    folder = new_folder()
    return str(folder), building.analyze(folder, preprocessing_fn, records(seen), SPEC)


def behind_transform(user=None, stale=None, serve=None, library=tf_keras, dtype="float32", keep_label=False):
    """Its class follows `size_xf`. `user` turns the user id into a number that is added to all scores alike."""
    inputs = {"size_xf": library.Input((1,), name="size_xf")}
    weights, bias = (
        library.initializers.Constant(np.array([[-5.0, 0, 5]])),
        library.initializers.Constant(np.array([0.0, 3, 0])),
    )
    logits = library.layers.Dense(3, kernel_initializer=weights, bias_initializer=bias)(inputs["size_xf"])
    if user:
        inputs["user_xf"] = library.Input((1,), name="user_xf", dtype=dtype)
        logits += user(library.layers, inputs["user_xf"]) * 0.0
    model = library.Model(inputs, logits)

    def call(raw, transformed):
        return (serve or (lambda model, raw, fed: model(fed)))(model, raw, {name: transformed[name] for name in inputs})

    signatures = building.signatures(model, graph(stale)[1], () if keep_label else ["name"], call)
    return models.save_keras(model, **signatures) if library is tf_keras else export(model, **signatures)


def run_behind_transform(**building):
    return check(
        model=behind_transform(**building),
        examples=write_examples(DATA),
        eval_config=CALLED,
        transform_graph=graph()[0],
    )


def as_id(layers, user):
    return layers.Flatten()(layers.Embedding(2**24 + cases.N + 1, 1, embeddings_initializer="zeros")(user))


def as_magnitude(layers, user):
    return layers.Dense(1)(user)


@pytest.mark.parametrize("version", [2, 3])
def test_ids_that_float32_merges_block_and_a_magnitude_does_not(version):
    library = tf_keras if version == 2 else keras
    assert "`user_xf` is int64, but the model casts it to float32, and distinct ids become one" in only(
        run_behind_transform(user=as_id, library=library), "narrowed-input"
    )
    assert codes(run_behind_transform(user=as_magnitude, library=library)) == []


def test_an_input_of_the_right_dtype_is_clean():
    assert codes(run_behind_transform(user=as_id, dtype="int64")) == []


@pytest.mark.parametrize(
    ("values", "severity"),
    [(cases.COLUMNS["x"], "warning"), (2**33 + cases.IDS, "warning"), (2**33 * cases.IDS, "error")],
    ids=["floats", "wrapped", "merged"],
)
def test_values_that_int32_cannot_hold(values, severity):
    given = tf_keras.Input((1,), dtype="int32", name="x")
    model = tf_keras.Model(given, layers.Dense(1)(tf.cast(given, tf.float32)))
    serving = parsing(lambda x: {"outputs": model(x)}, x=([1], tf.float32 if values.dtype.kind == "f" else tf.int64))
    report = run(
        models.save_keras(model, serving_default=serving),
        config("ExampleCount", model='signature_name: "serving_default"'),
        data={"x": values},
    )
    only(report, "narrowed-input", severity)


@pytest.mark.parametrize(
    ("stale", "words"),
    [
        ("vocabulary", "`name_xf` has other values in 80 of 120"),
        ("statistics", "`size_xf` has other values"),
        ("keys", "lacks `user_xf`"),
    ],
)
def test_a_model_exported_with_another_runs_graph_is_skewed(stale, words):
    assert words in only(run_behind_transform(stale=stale), "transform-skew")


def test_a_signature_that_skips_the_preprocessing_is_a_warning():
    only(run_behind_transform(serve=lambda model, raw, fed: model({"size_xf": raw["size"]})), "serving-skew", "warning")


@pytest.mark.parametrize(
    "finish",
    [
        tf.nn.softmax,
        lambda scores: scores * 40 + 7,
        lambda scores: scores + tf.random.normal(tf.shape(scores), stddev=3),
    ],
    ids=["softmax", "un-scaled", "random"],
)
def test_a_softmax_an_unscaling_or_randomness_in_the_signature_is_no_fault(finish):
    assert codes(run_behind_transform(serve=lambda model, raw, fed: finish(model(fed)))) == []


def test_where_the_export_allows_no_comparison_that_is_listed():
    report = check(**cases.arguments(data=DATA, transform_graph=graph()[0]))
    assert report.passed and [line.partition(":")[0] for line in report.not_checked] == [
        "skew in preprocessing",
        "skew in serving",
    ]


def test_a_serving_signature_that_needs_the_label_is_a_warning():
    assert "`name`" in only(run_behind_transform(keep_label=True), "serving-needs-label", "warning")


def test_the_baseline_is_not_held_to_todays_graph():
    report = check(
        model=behind_transform(),
        baseline_model=behind_transform(stale="vocabulary"),
        examples=write_examples(DATA),
        eval_config=CALLED,
        transform_graph=graph()[0],
    )
    assert codes(report) == []


def test_a_graph_that_cannot_be_read_is_listed_and_hides_no_finding(tmp_path):
    (tmp_path / "transform_fn").mkdir()
    report = check(**cases.arguments(config(label="name"), transform_graph=tmp_path))
    assert codes(report) == ["string-label"] and "the TransformGraph cannot be applied" in report.not_checked[0]
