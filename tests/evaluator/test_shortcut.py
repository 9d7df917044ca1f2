"""Signatures that are given parsed features, and so don't parse the records again."""

import gc

import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from tensorflow.python.eager import context
from tensorflow_metadata.proto.v0 import schema_pb2

from benchmarks.building import RECORDS, example, records
from tests.support import configs, models
from tests.support.data import COLUMNS, ROWS
from tests.support.examples import write_examples
from tests.support.exporting import export, parsing
from tests.support.folders import new_folder
from tests.support.inputs import run_check
from tests.support.transformed import RAW_COLUMNS, behind_transform
from tfx_dtype_guard import check
from tfx_dtype_guard.engine import sample
from tfx_dtype_guard.evaluator.shortcut import Pruning, Shortcut
from tfx_dtype_guard.evaluator.shortcut.pruning import prune
from tfx_dtype_guard.evaluator.shortcut.signature_graph import SignatureGraph
from tfx_dtype_guard.examples.parse import ExampleParser
from tfx_dtype_guard.examples.rows import Rows
from tfx_dtype_guard.scan import beam_job

TAGS = [["a", "b", "c"][: row % 4] or None for row in range(ROWS)]
PATCHY = [None, *[0.5] * (ROWS - 1)]
BATCH = records({**COLUMNS, **RAW_COLUMNS, "tags": TAGS, "patchy": PATCHY}) * 3
KINDS = {
    **dict.fromkeys(["y", "user"], "int64"),
    **dict.fromkeys(["p", "x", "size", "patchy"], "float32"),
    **dict.fromkeys(["name", "city", "tags"], "string"),
}
X = {"x": tf.io.FixedLenFeature([1], tf.float32)}


def load(model):
    return tf.saved_model.load(f"{model}/Format-Serving")


def parse(serialized, representations=None):
    rows = Rows(np.zeros((len(serialized), 2), np.int64), tf.constant(serialized))
    return rows.records, ExampleParser(KINDS, representations or {}, keeps_empty=False)(rows, ()).tensors


def bits(outputs):
    """All that tells two results apart."""
    tensors = tf.nest.flatten(outputs, expand_composites=True)
    contents = [tf.io.serialize_tensor(tensor).numpy() for tensor in tensors]
    return {name: type(output) for name, output in outputs.items()}, contents


def signature_of(body):
    return tf.function(body, input_signature=RECORDS)


def echoing(**features):
    return export(serving_default=parsing(lambda **parsed: parsed, **features))


def keras3():
    import keras

    return behind_transform(library=keras)


def keras3_archive():
    import keras

    model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(3, "softmax")])
    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", parsing(lambda p: {"outputs": model(p)}, p=models.P3), input_signature=RECORDS)
    folder = new_folder()
    archive.write_out(str(folder / "Format-Serving"))
    return folder


def module_with_state():
    module = tf.Module()
    module.scale = tf.Variable(3.0)
    module.table = models.city_table()

    def body(x, city):
        return {"scaled": x * module.scale, "city": module.table.lookup(city)}

    return export(module, serving_default=parsing(body, x=models.P1, city=([], tf.string)))


def nested_calls():
    inner = tf.function(lambda _, examples: tf.io.parse_example(tf.identity(examples), X))
    return export(
        serving_default=signature_of(
            lambda examples: {**inner(tf.size(examples), tf.identity(examples)), "bytes": tf.strings.length(examples)}
        )
    )


def every_layout():
    return echoing(
        p=([3, 1], tf.float32),
        y=tf.io.FixedLenFeature([], tf.int64, default_value=7),
        tags=tf.io.VarLenFeature(tf.string),
        user=tf.io.VarLenFeature(tf.int64),
        name=tf.io.RaggedFeature(tf.string, row_splits_dtype=tf.int32),
        size=tf.io.RaggedFeature(tf.float32, row_splits_dtype=tf.int64),
    )


def tensorflow1():
    folder = new_folder()
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        examples = tf.compat.v1.placeholder(tf.string, [None])
        scaled = tf.io.parse_example(examples, X)["x"] * tf.compat.v1.Variable(3.0)
        session.run(tf.compat.v1.global_variables_initializer())
        path = str(folder / "Format-Serving")
        tf.compat.v1.saved_model.simple_save(session, path, {"examples": examples}, {"z": scaled, "a": -scaled})
    return folder


@pytest.mark.parametrize(
    "build",
    [
        pytest.param(lambda: behind_transform(library=tf_keras), id="keras2"),
        keras3,
        keras3_archive,
        module_with_state,
        nested_calls,
        every_layout,
        tensorflow1,
    ],
)
def test_it_is_taken_and_gives_the_bits_that_the_signature_gives(build):
    model = load(build())
    serialized, parsed = parse(BATCH)
    for signature in model.signatures.values():
        assert bits(Shortcut(signature)(serialized, parsed)) == bits(signature(serialized))


def test_it_takes_a_feature_whose_length_the_schema_fixes():
    model = load(echoing(p=models.P3))
    signature = model.signatures["serving_default"]
    fixed = schema_pb2.TensorRepresentation(dense_tensor={"column_name": "p", "shape": {"dim": [{"size": 3}]}})
    serialized, parsed = parse(BATCH, {"p": fixed})
    assert bits(Shortcut(signature)(serialized, parsed)) == bits(signature(serialized))


def from_body(body):
    return export(serving_default=signature_of(body))


DOUBTS = {
    "records that are changed first": lambda: from_body(lambda examples: tf.io.parse_example(examples[::-1], X)),
    "two parses": lambda: from_body(
        lambda examples: {name: tf.io.parse_example(examples, X)["x"] for name in ("one", "two")}
    ),
    "named records": lambda: from_body(lambda examples: tf.io.parse_example(examples, X, example_names=["one"])),
    "a fixed batch size": lambda: echoing(batch=len(BATCH), x=models.P1),
    "padding": lambda: echoing(p=tf.io.FixedLenSequenceFeature([], tf.float32, allow_missing=True)),
    "another type": lambda: echoing(y=models.P1),
    "another length": lambda: echoing(p=models.P1),
    "a row that it would refuse": lambda: echoing(patchy=models.P1),
    "a row that would get a default": lambda: echoing(patchy=tf.io.FixedLenFeature([1], tf.float32, [7.0])),
    "uneven lengths": lambda: echoing(tags=tf.io.FixedLenFeature([1], tf.string, default_value=[""])),
    "a feature that no row has": lambda: echoing(absent=tf.io.VarLenFeature(tf.int64)),
    "a failing op": lambda: export(
        serving_default=parsing(lambda name: {"outputs": tf.strings.to_number(name)}, name=([1], tf.string))
    ),
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_it_gives_way_to_the_signature_on(doubt):
    model = load(DOUBTS[doubt]())
    assert Shortcut(model.signatures["serving_default"])(*parse(BATCH)) is None


def test_side_effects_still_happen():
    module = tf.Module()
    module.calls = tf.Variable(0)

    def counting(examples):
        with tf.control_dependencies([module.calls.assign_add(1)]):
            return tf.io.parse_example(examples, X)

    model = load(export(module, serving_default=signature_of(counting)))
    assert Shortcut(model.signatures["serving_default"])(*parse(BATCH))
    assert model.calls.numpy() == 1


def test_it_frees_the_functions_that_it_registered():
    model = load(nested_calls())
    shortcut = Shortcut(model.signatures["serving_default"])
    before = context.context().list_function_names()
    shortcut(*parse(BATCH))
    added = context.context().list_function_names() - before
    added = {name for name in added if not name.startswith("__wrapped__")}  # TensorFlow keeps one for each eager op
    del shortcut
    gc.collect()
    assert added
    assert added.isdisjoint(context.context().list_function_names())


@models.once
def asserting():
    def body(p, x):
        tf.debugging.assert_non_negative(x, "x is a share")
        return {"outputs": p}

    return export(serving_default=parsing(body, p=models.P3, x=models.P1))


@pytest.fixture
def taken(monkeypatch):
    """A list that grows by the rows of each batch for which a shortcut gave a result."""
    sizes, call = [], Shortcut.__call__

    def watched(self, serialized, parsed):
        outputs = call(self, serialized, parsed)
        if outputs is not None:
            sizes.append(len(serialized))
        return outputs

    monkeypatch.setattr(Shortcut, "__call__", watched)
    monkeypatch.setattr(sample, "MAX_BATCH_ROWS", 1000)
    return sizes


def write_rows(**last):
    """4,000 distinct rows. The last five get the features in `last`; the sample holds a quarter of the rows."""
    rows = [{"y": 0, "p": [0.8 - row / 10_000, 0.1 + row / 10_000, 0.1], "x": 0.5} for row in range(4000)]
    for row in rows[::2]:
        row.update(y=1, p=np.roll(row["p"], 1))
    for row in rows[-5:]:
        row.update(last)
    return write_examples([example(row) for row in rows])


def test_little_data_goes_through_the_real_signature(taken):
    assert run_check(model=asserting, examples=write_rows()).passed
    assert taken == []


def test_the_full_scan_of_much_data_takes_it_for_every_row_and_the_sample_does_not(taken, monkeypatch):
    monkeypatch.setattr(beam_job, "_MIN_BYTES_FOR_SHORTCUTS", 0)
    assert run_check(model=asserting, examples=write_rows()).passed
    assert taken == [1000] * 4


@pytest.mark.parametrize(
    "last",
    [
        pytest.param({"x": None}, id="a missing feature"),
        pytest.param({"x": [0.5, 0.5]}, id="another length"),
        pytest.param({"x": 1}, id="another type"),
        pytest.param({"x": -0.5}, id="a failing assertion"),
    ],
)
def test_late_bad_rows_get_the_finding_that_they_get_without_it(taken, monkeypatch, last):
    examples = write_rows(**last)
    (expected,) = run_check(model=asserting, examples=examples).findings
    monkeypatch.setattr(beam_job, "_MIN_BYTES_FOR_SHORTCUTS", 0)
    (finding,) = run_check(model=asserting, examples=examples).findings
    assert taken == [1000] * 3
    assert finding.rows == 5
    assert finding == expected


def pruned(model, *keys):
    pruning = Pruning(keys, model.signatures["serving_default"])
    return Shortcut(model.signatures["transform_features"], pruning)


@pytest.mark.parametrize("build", [lambda: behind_transform(library=tf_keras), keras3], ids=["keras2", "keras3"])
def test_the_preprocessing_leaves_out_what_the_model_is_fed(build):
    model = load(build())
    serialized, parsed = parse(BATCH)
    whole = model.signatures["transform_features"](serialized)
    del whole["size_xf"]  # the model's only input
    assert bits(pruned(model, "name_xf")(serialized, parsed)) == bits(whole)


def with_both(preprocess, serve):
    features = {"x": models.P1, "name": ([1], tf.string), "tags": tf.io.VarLenFeature(tf.string)}
    return load(export(transform_features=parsing(preprocess, **features), serving_default=parsing(serve, **features)))


def test_only_what_both_compute_in_the_same_way_is_left_out():
    def preprocess(x, name, tags):
        return {"same": x * 2, "other_constant": x * 3, "other_op": x + 2, "read": -x, "tags": tags, "shape": x * 5}

    def serve(x, name, tags):
        return {"outputs": x * 2 - x * 4 + tf.zeros_like(x * 5), "read": -x, "tags": tags}

    outputs = pruned(with_both(preprocess, serve), "read")(*parse(BATCH))
    assert outputs.keys() == {"other_constant", "other_op", "read", "tags", "shape"}


def test_an_output_that_may_lose_its_batch_axis_on_other_rows_stays():
    def body(x, name, tags):
        widened = tf.SparseTensor(tags.indices, tags.values, [tags.dense_shape[0], 9])
        return {
            "filled_in": tf.sparse.to_dense(widened),
            "mapped": tf.map_fn(tf.sin, x),
            "cut": tf.strings.split(name[:, 0]).to_tensor(shape=[None, 4]),
            "mapped_values": tf.map_fn(tf.strings.lower, tags.values),
            "values": tf.strings.length(tags.values),
            "flattened": tf.reshape(tf.sparse.to_dense(tags), [-1]),
            "filtered": tf.boolean_mask(x, x[:, 0] > -1e9),
            "words": tf.strings.split(name[:, 0]).values,
        }

    graph = SignatureGraph.of(with_both(body, body).signatures["transform_features"])
    assert prune(graph, (), graph).outputs.keys() == {"mapped_values", "values", "flattened", "filtered", "words"}


def unread_crash(x, name, tags):
    return {"fed": x * 2, "unread": tf.strings.to_number(name)}


def assertion_on_what_is_left_out(x, name, tags):
    tf.debugging.assert_greater(x * 2, 1e9)
    return {"fed": x * 2}


@pytest.mark.parametrize("preprocess", [unread_crash, assertion_on_what_is_left_out])
def test_a_pruned_copy_fails_where_only_the_preprocessing_does(preprocess):
    model = with_both(preprocess, lambda x, name, tags: {"outputs": x * 2 + 1})
    serialized, parsed = parse(BATCH)
    with pytest.raises(tf.errors.InvalidArgumentError):
        model.signatures["transform_features"](serialized)
    assert pruned(model)(serialized, parsed) is None


def test_a_crash_that_was_pruned_is_still_blamed_on_the_preprocessing(taken, monkeypatch):
    def preprocess(y, p, x):
        return {"label": y, "root": tf.debugging.check_numerics(tf.sqrt(x), "a root")}

    def serve(p, x):
        return {"outputs": p + 0.0001 * preprocess(None, p, x)["root"]}

    features = {"p": models.P3, "x": models.P1}
    preprocessing = parsing(preprocess, y=([1], tf.int64), **features)
    model = export(transform_features=preprocessing, serving_default=parsing(serve, **features))
    config = configs.parse_config(
        'model_specs { label_key: "label" preprocessing_function_names: "transform_features" } '
        'metrics_specs { metrics { class_name: "SparseCategoricalAccuracy" } }'
    )
    monkeypatch.setattr(beam_job, "_MIN_BYTES_FOR_SHORTCUTS", 0)
    (finding,) = check(model=model, examples=write_rows(x=-1.0), eval_config=config).findings
    assert finding.rows == 5
    assert "transform_features" in finding.headline
    assert taken.count(1000) == 7  # both signatures on three batches, and the pruned one on the last
