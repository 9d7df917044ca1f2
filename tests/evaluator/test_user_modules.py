"""The Evaluator's module: TFX's own for scikit-learn, the layouts of extracts, and imports that can't be repeated."""

import importlib.util
import pickle
import uuid

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from tests.support.commands import check_command, run_cli
from tests.support.configs import at_least, config
from tests.support.data import FLAGS, ROWS, SIGMOID, spoil
from tests.support.evaluator import RELABEL, evaluate
from tests.support.folders import new_folder
from tests.support.inputs import check_arguments
from tests.support.reports import codes, only_message
from tfx_dtype_guard import UsageError, check

SKLEARN_EXAMPLE = "tfx.examples.penguin.experimental.sklearn_predict_extractor"
SKLEARN_MODULE = importlib.util.find_spec(SKLEARN_EXAMPLE).origin


def sklearn_model(classes, label, file="model.pkl"):
    model = DecisionTreeClassifier().fit(SIGMOID[:, None], classes)
    model.feature_keys, model.label_key = ["s"], label
    folder = new_folder() / "Format-Serving"
    folder.mkdir()
    (folder / file).write_bytes(pickle.dumps(model))
    return str(folder.parent)


def sklearn_arguments(metric, classes=FLAGS, label="flag", **more):
    return check_arguments(
        model=sklearn_model(classes, label),
        eval_config=config(metric, label=label, metric_config=at_least(0.5)),
        module_file=SKLEARN_MODULE,
        **more,
    )


def test_tfxs_scikit_learn_module_works_with_a_baseline():
    arguments = sklearn_arguments("Accuracy", baseline_model=sklearn_model(FLAGS, "flag"))
    report = check(**arguments)
    assert codes(report) == []
    assert report.examples_checked == ROWS
    assert evaluate(**arguments).blessed


def test_it_works_where_nothing_else_has_imported_tfx(tmp_path):
    """It uses `tfma.EvalConfig`, which in TFX 1.21 is there only once TFX's components are imported."""
    result = run_cli(*check_command(tmp_path, **sklearn_arguments("Accuracy")))
    assert result.returncode == 0, result.stdout + result.stderr


def test_it_still_has_its_labels_checked():
    arguments = sklearn_arguments("AUC", baseline_model=sklearn_model(FLAGS, "flag"), data=spoil("flag", 2))
    assert codes(check(**arguments)) == ["label-outside-0-1", "class-ids-as-scores"]
    assert evaluate(**arguments).crash


@pytest.mark.parametrize(
    ("file", "module", "saying"),
    [
        ("model.pkl", None, "`module_file`"),
        ("model.joblib", None, "`module_file`"),
        ("model.joblib", "def custom_eval_model(**_): ...", "defines `custom_eval_shared_model`"),
        pytest.param("model.joblib", f"from {SKLEARN_EXAMPLE} import *", "model.pkl", marks=pytest.mark.slow),
        ("model.pkl", "import os; os.paht", "no attribute 'paht'"),
    ],
    ids=["forgotten", "forgotten for joblib", "a misnamed function", "its loader fails", "its import fails"],
)
def test_a_pickle_that_does_not_load_points_at_the_module(tmp_path, file, module, saying):
    arguments = check_arguments(model=sklearn_model(FLAGS, "flag", file), eval_config=config("Accuracy", label="flag"))
    if module:
        (tmp_path / "module.py").write_text(module)
        arguments["module_file"] = str(tmp_path / "module.py")
    message = only_message(check(**arguments), "model-unloadable")
    assert saying in message
    assert "export a SavedModel" not in message
    assert evaluate(**arguments).crash


WORDS = np.array(["nej", "jå"])[FLAGS]


def test_class_names_as_numpy_strings_can_be_counted():
    arguments = sklearn_arguments("ExampleCount", WORDS, "word", data={"word": WORDS})
    assert codes(check(**arguments)) == []
    assert evaluate(**arguments).blessed


def test_they_are_no_numbers():
    arguments = sklearn_arguments("AUC", WORDS)
    assert codes(check(**arguments)) == ["string-prediction"]
    assert evaluate(**arguments).crash


def test_they_never_equal_a_features_bytes():
    arguments = sklearn_arguments("ExactMatch", WORDS, "word", data={"word": WORDS})
    assert codes(check(**arguments)) == ["exact-match-types"]
    assert evaluate(**arguments).metrics["exact_match"] == 0


# Its step gives each batch the extracts `CHANGES`, made of the features `y`, `p`, `flag` and `name`.
LAYOUT = """
import apache_beam as beam
import numpy as np
import pandas as pd
import tensorflow as tf
import tensorflow_model_analysis as tfma


def change(batch):
    y, p, flag, name = (batch["features"][key] for key in ("y", "p", "flag", "name"))
    return {**batch, **CHANGES}


def custom_extractors(**arguments):
    step = tfma.extractors.Extractor("Change", beam.Map(change))
    return tfma.default_extractors(**arguments, custom_predict_extractor=step)
"""
ACCURACY = "SparseCategoricalAccuracy"
LAYOUTS = {
    "Python lists": (ACCURACY, "dict(predictions=p.tolist(), labels=y.ravel().tolist())"),
    "a list of dicts": (ACCURACY, "dict(predictions=[{'probabilities': row, 'note': 'x'} for row in p])"),
    "a dict of lists, a tensor and a Series": (
        ACCURACY,
        "dict(predictions={'logits': tf.constant(p), 'id': tuple(y), 'all': p.tolist()}, labels=pd.Series(y.ravel()))",
    ),
    "features by row": (ACCURACY, "dict(predictions=list(p), features=[{'name': row} for row in name.astype('U')])"),
    "class names": (
        ACCURACY,
        "dict(labels=name.astype('U'), predictions={'scores': p, 'classes': np.array([list('abc')] * len(p))})",
    ),
    "sequences of several lengths": (
        "ExactMatch",
        "dict(labels=[np.full((1 + i, 2), i) for i in y[:, 0]], predictions=[np.full((1 + i, 2), i) for i in y[:, 0]])",
    ),
    "objects": ("ExampleCount", "dict(predictions=[{1, 2} for _ in p])"),
    "bools": ("BinaryAccuracy", "dict(predictions=flag.ravel() == 1, labels=flag == 1)"),
    "str": ("ExactMatch", "dict(predictions=[row[0].decode() for row in name], labels=name.astype('U'))"),
    "bytes": ("ExactMatch", "dict(predictions=[row[0] for row in name], labels=name.astype('S'))"),
}


def layout_arguments(folder, metric, changes):
    (folder / "module.py").write_text(LAYOUT.replace("CHANGES", changes))
    slices = 'slicing_specs { feature_values { key: "name" value: "a" } }'
    eval_config = config(metric, metric_config=at_least(0.9), top_level=slices)
    return check_arguments(eval_config=eval_config, module_file=folder / "module.py")


@pytest.mark.parametrize(("metric", "changes"), LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.slow_after(3)
def test_each_layout_that_the_evaluator_takes_passes(metric, changes, tmp_path):
    arguments = layout_arguments(tmp_path, metric, changes)
    assert codes(check(**arguments)) == []
    assert evaluate(**arguments).blessed


@pytest.mark.parametrize(
    "changes",
    ["dict(predictions=list(p) * 2)", "dict(predictions=p, features=[{'name': row[0]} for row in name])"],
    ids=["a list that is too long", "a bare value to slice by"],
)
@pytest.mark.slow_after(1)
def test_a_layout_that_it_refuses_is_the_extractors_fault(changes, tmp_path):
    arguments = layout_arguments(tmp_path, ACCURACY, changes)
    assert codes(check(**arguments)) == ["model-raises"]
    assert evaluate(**arguments).crash


def test_an_extractor_may_filter_rows_into_new_extracts(tmp_path):
    arguments = layout_arguments(
        tmp_path, ACCURACY, "dict(features={'name': name[kept]}, labels=y[kept], predictions=p[kept])"
    )
    module = tmp_path / "module.py"
    module.write_text(module.read_text().replace("return {**batch, ", "kept = y[:, 0] < 2\n    return {"))
    assert codes(check(**arguments)) == []
    assert evaluate(**arguments).blessed


def write_once_only(folder, error="ValueError", more=""):
    """A module that registers something under a name, which can be done only once in a process."""
    name = f"registered_{uuid.uuid4().hex}"
    (folder / f"{name}.py").write_text(
        f"import builtins\nif hasattr(builtins, {name!r}):\n    raise {error}('already registered')\n"
        f"builtins.{name} = True\n{more}"
    )
    return folder / f"{name}.py"


def test_a_module_that_cannot_be_imported_twice_passes_in_every_check(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for module in ({"module_file": write_once_only(tmp_path)}, {"module_path": write_once_only(tmp_path).stem}):
        arguments = check_arguments(**module)
        assert [codes(check(**arguments)) for _ in range(2)] == [[], []]
    assert not evaluate(**check_arguments(module_file=write_once_only(tmp_path))).crash


def test_its_loader_is_used_in_every_check(tmp_path):
    loader = (
        "import tensorflow_model_analysis as tfma\ndef custom_eval_shared_model(eval_saved_model_path, **more):\n"
        f"    return tfma.default_eval_shared_model({check_arguments()['model'] + '/Format-Serving'!r}, **more)\n"
    )
    arguments = check_arguments(model=tmp_path, module_file=write_once_only(tmp_path, more=loader))
    assert [codes(check(**arguments)) for _ in range(2)] == [[], []]


def test_its_extractors_are_lost_as_in_the_evaluator(tmp_path):
    def arguments():
        return check_arguments(eval_config=config(label="name"), module_file=write_once_only(tmp_path, more=RELABEL))

    assert codes(check(**arguments())) == ["string-label"]
    assert evaluate(**arguments()).crash


def test_another_error_on_the_second_import_stops_the_evaluator_too(tmp_path):
    with pytest.raises(UsageError, match="twice"):
        check(**check_arguments(module_file=write_once_only(tmp_path, "KeyError")))
    assert evaluate(**check_arguments(module_file=write_once_only(tmp_path, "KeyError"))).crash


def test_a_module_that_never_imports_is_refused_each_time(tmp_path):
    (tmp_path / "module.py").write_text("raise ValueError('no')")
    for _ in range(2):
        with pytest.raises(UsageError, match="cannot be imported"):
            check(**check_arguments(module_file=tmp_path / "module.py"))
