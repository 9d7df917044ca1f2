"""The copy of a model that has `transform_features`, as TensorFlow, Keras and the real Evaluator see it."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_transform as tft
import tf_keras

from benchmarks import building
from benchmarks.building import records
from tests.support import models
from tests.support.configs import CALLS_TRANSFORM, at_least, config
from tests.support.data import IDS
from tests.support.evaluator import evaluate
from tests.support.examples import write_examples
from tests.support.exporting import echo, export, parsing
from tests.support.transformed import RAW_COLUMNS, transform_graph
from tests.support.unsigned import SERVES, raw_examples, serve, unsigned
from tfx_dtype_guard.evaluator.graphs.saved_graph import read_meta_graph
from tfx_dtype_guard.model_copy import CannotMend, write_mended_copy

MENDED = config(label="name_xf", model_spec=f"{SERVES} {CALLS_TRANSFORM}", metric_config=at_least(0.9))
SLOW = pytest.mark.slow


def copy_of(model, folder, graph=None):
    write_mended_copy(f"{model}/Format-Serving", graph or transform_graph(), str(folder / "Format-Serving"))
    return folder / "Format-Serving"


def interface(saved_model):
    serving = read_meta_graph(str(saved_model)).signature_def["serving_default"]
    return [
        {key: (each.dtype, each.tensor_shape) for key, each in end.items()} for end in (serving.inputs, serving.outputs)
    ]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "kind",
    [
        "keras 2",
        "keras 3",
        pytest.param("keras 2, lost label", marks=SLOW),
        pytest.param("keras 3 archive", marks=SLOW),
    ],
)
def test_the_copy_stands_alone_serves_the_same_and_is_scored(kind, tmp_path):
    model = shutil.copytree(unsigned(kind), tmp_path / "model")
    graph = shutil.copytree(transform_graph(), tmp_path / "graph")
    warm_up = Path("assets.extra/tf_serving_warmup_requests")
    (model / "Format-Serving" / warm_up).parent.mkdir()
    (model / "Format-Serving" / warm_up).write_bytes(b"requests")
    before = contents(model), contents(graph)

    copy = copy_of(model, tmp_path / "copy", str(graph))
    assert (contents(model), contents(graph)) == before
    shutil.rmtree(model)
    shutil.rmtree(graph)

    original = f"{unsigned(kind)}/Format-Serving"
    assert serve(copy) == serve(original)
    assert interface(copy) == interface(original)
    assert (copy / warm_up).read_bytes() == b"requests"
    outcome = evaluate(model=str(copy.parent), examples=raw_examples(), eval_config=MENDED)
    assert outcome.blessed, outcome.crash
    compiled = {"accuracy", "loss"} if kind.startswith("keras 2") else set()
    assert outcome.metrics.keys() == {"sparse_categorical_accuracy", *compiled}
    assert outcome.metrics["sparse_categorical_accuracy"] == outcome.metrics.get("accuracy", 1) == 1


@SLOW
def test_a_keras_2_copy_trains_on_as_the_original_does(tmp_path):
    weights = []
    for saved_model in (f"{unsigned()}/Format-Serving", copy_of(unsigned(), tmp_path)):
        model = tf_keras.models.load_model(saved_model)
        model.train_on_batch({"size_xf": IDS[:, None] - 1.0}, IDS)
        weights.append([weight.tobytes() for weight in model.get_weights()])
    assert weights[0] == weights[1]


def test_a_signature_that_lost_its_label_keeps_its_own_outputs(tmp_path):
    copy = copy_of(unsigned("keras 2, lost label"), tmp_path / "first")
    model = tf.saved_model.load(str(copy))
    outputs = model.signatures["transform_features"](examples=tf.constant(records(RAW_COLUMNS)))
    assert outputs.keys() == {"name_xf", "size_xf", "user_xf", "own_weight"}
    assert np.array_equal(outputs["name_xf"].numpy().ravel(), IDS)

    assert contents(copy_of(copy.parent, tmp_path / "second")) == contents(copy)  # nothing is left to mend


@pytest.mark.parametrize(
    ("kind", "stale", "reason"),
    [
        ("keras 2", "vocabulary", "another vocabulary"),
        ("keras 2", "statistics", "other statistics"),
        pytest.param("keras 2", "keys", "other names", marks=SLOW),
        pytest.param("keras 3 archive", "statistics", "other statistics", marks=SLOW),
    ],
)
def test_a_graph_of_another_run_is_refused(kind, stale, reason, tmp_path):
    with pytest.raises(CannotMend, match=f"not trained with this TransformGraph: .*{reason}"):
        copy_of(unsigned(kind), tmp_path, transform_graph(stale))
    assert not contents(tmp_path)


def test_the_graph_of_another_project_is_refused(penguins, tmp_path):
    with pytest.raises(CannotMend, match="another `preprocessing_fn`"):
        copy_of(unsigned(), tmp_path, penguins.graph)
    with pytest.raises(CannotMend, match="reads none of the graph's features"):
        copy_of(echo(3), tmp_path)


def test_a_model_that_scales_its_own_inputs_gets_the_label_from_the_graph(tmp_path):
    model = export(serving_default=parsing(lambda size: {"outputs": size / 100}, size=((1,), tf.float32)))
    assert "transform_features" in tf.saved_model.load(str(copy_of(model, tmp_path))).signatures


@SLOW
def test_sparse_features_and_a_layer_whose_code_is_gone(tmp_path):
    class Sharpen(tf_keras.layers.Layer):
        def call(self, bucket):
            return tf.nn.softmax(10 * tf.one_hot(bucket[:, 0], 3))

    def preprocessing_fn(inputs):
        return {
            "words_xf": tft.compute_and_apply_vocabulary(inputs["words"], num_oov_buckets=1),
            "letters_xf": tf.strings.bytes_split(inputs["name"][:, 0]),
            "size_xf": tft.apply_buckets(inputs["size"] - tft.min(inputs["size"]), tf.constant([[50.0, 150.0]])),
            "name_xf": tft.compute_and_apply_vocabulary(inputs["name"], vocab_filename="names"),
        }

    columns = {"name": np.array(["c", "b", "a"])[IDS], "size": RAW_COLUMNS["size"], "words": [["x"], ["x", "y"]] * 60}
    spec = {
        "name": tf.io.FixedLenFeature([1], tf.string),
        "size": tf.io.FixedLenFeature([1], tf.float32),
        "words": tf.io.VarLenFeature(tf.string),
    }
    graph = building.analyze(tmp_path / "graph", preprocessing_fn, records(columns), spec)
    bucket = tf_keras.Input((1,), name="size_xf", dtype="int64")
    keras = tf_keras.Model(bucket, Sharpen()(bucket))
    keras.compile("adam", "sparse_categorical_crossentropy")
    signatures = building.signatures(keras, graph, ["name"], lambda _, features: keras(features["size_xf"]))
    model = models.save_keras(keras, serving_default=signatures["serving_default"])

    copy = copy_of(model, tmp_path / "copy", str(tmp_path / "graph"))
    outcome = evaluate(model=str(copy.parent), examples=write_examples(columns), eval_config=MENDED)
    assert outcome.blessed, outcome.crash
    assert "loss" in outcome.metrics


def test_what_is_no_model_or_no_graph_is_refused(tmp_path):
    with pytest.raises(CannotMend, match="holds no SavedModel"):
        copy_of(tmp_path, tmp_path)
    with pytest.raises(CannotMend, match="holds no TransformGraph"):
        copy_of(echo(3), tmp_path, str(tmp_path))
