"""Faults inside a SavedModel's graph and files."""

import functools
import os
import shutil
from pathlib import Path

import pytest
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

from tests.support import models
from tests.support.exporting import export, parsing
from tests.support.folders import new_folder
from tests.support.inputs import run_check
from tests.support.reports import codes, only_message


@pytest.mark.parametrize("callback", [tf.py_function, tf.numpy_function], ids=["py_function", "numpy_function"])
def test_a_callback_that_a_signature_reaches_blocks_and_one_that_none_does_is_no_fault(callback):
    def through_python(p):
        return tf.ensure_shape(callback(lambda x: x, [p], tf.float32), [None, 3])

    nested = tf.function(lambda p: tf.cond(tf.size(p) > 0, lambda: through_python(p), lambda: p))
    reached = export(serving_default=parsing(lambda p: {"outputs": nested(p)}, p=models.P3))
    assert "`serving_default`" in only_message(run_check(model=reached), "python-callback")

    root = tf.Module()
    root.debug = tf.function(through_python, input_signature=[tf.TensorSpec([None, 3])])
    unreached = export(root, serving_default=models.scores())
    assert codes(run_check(model=unreached)) == []


@functools.cache
def with_files():
    """A model with a variable and a vocabulary file."""
    root = tf.Module()
    root.scale = tf.Variable(tf.ones([3]))
    root.table = models.city_table()

    def body(p, city):
        return {"outputs": p * root.scale * tf.cast(tf.maximum(root.table.lookup(city), 1), tf.float32)}

    return export(root, serving_default=parsing(body, p=models.P3, city=([1], tf.string)))


def damaged(damage):
    """A copy of `with_files()` after `damage`, which gets the function that holds the Maximum op, and its nodes."""
    folder = Path(shutil.copytree(with_files(), new_folder() / "copy")) / "Format-Serving"
    saved = saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    library = saved.meta_graphs[0].graph_def.library
    function = next(
        function for function in library.function if any(node.op == "Maximum" for node in function.node_def)
    )
    damage(folder, library, function, {node.name: node for node in function.node_def})
    (folder / "saved_model.pb").write_bytes(saved.SerializeToString())
    return str(folder)


def int32_constant(folder, library, function, nodes):
    nodes["Maximum/y"].attr["dtype"].type = tf.int32.as_datatype_enum
    nodes["Maximum/y"].attr["value"].tensor.CopyFrom(tf.make_tensor_proto(1, tf.int32))


def link_out(folder, *_):
    os.replace(folder / "assets/cities.txt", folder.parent / "cities.txt")
    os.symlink(folder.parent / "cities.txt", folder / "assets/cities.txt")


def duplicate_function(folder, library, function, nodes):
    library.function.append(function)


def unregistered_op(folder, library, function, nodes):
    nodes["Maximum"].op = "RegexSplitWithOffsets"


def delete_asset(folder, *_):
    (folder / "assets/cities.txt").unlink()


def truncate_variables(folder, *_):
    os.truncate(next(folder.glob("variables/*.data*")), 4)


@pytest.mark.parametrize(
    ("damage", "code", "words"),
    [
        pytest.param(
            int32_constant,
            "broken-graph",
            "gets int32 from `Maximum/y`, but takes int64",
            id="a constant of another dtype",
        ),
        pytest.param(
            duplicate_function,
            "broken-graph",
            "two of its functions are named `__inference_signature_",
            id="two functions of one name",
        ),
        pytest.param(unregistered_op, "unregistered-op", "`tensorflow_text`", id="an op of another library"),
        pytest.param(delete_asset, "damaged-export", "`assets/cities.txt` is missing", id="a missing asset"),
        pytest.param(truncate_variables, "damaged-export", "`variables/`", id="truncated variables"),
        pytest.param(link_out, "asset-outside-export", "`cities.txt`", id="an asset that links outside"),
    ],
)
def test_a_damaged_export_is_explained(damage, code, words):
    assert words in only_message(run_check(model=damaged(damage)), code)


def test_the_undamaged_export_is_clean():
    assert codes(run_check(model=damaged(lambda *_: None))) == []


def test_a_path_written_into_the_graph_is_outside_the_export():
    path = new_folder() / "scale.txt"
    path.write_text("1")
    model = export(
        serving_default=parsing(
            lambda p: {"outputs": p * tf.strings.to_number(tf.io.read_file(str(path)))}, p=models.P3
        )
    )
    assert str(path) in only_message(run_check(model=model), "asset-outside-export")
