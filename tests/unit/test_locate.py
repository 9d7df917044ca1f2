"""Finding the examples, the model and the TransformGraph that a user names."""

from pathlib import Path

import pytest

from tfx_dtype_guard import UsageError
from tfx_dtype_guard.examples.locate import ExamplesArtifact, locate_examples
from tfx_dtype_guard.prepare import locate_model, locate_transform_graph


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def absolute(*paths):
    return tuple(str(Path.cwd() / path) for path in paths)


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (["new"], ["new/Split-eval/a", "new/Split-eval/b"]),
        (["old"], ["old/eval/a"]),
        (["new/Split-train"], ["new/Split-train/a"]),
        (["new/Split-eval/b"], ["new/Split-eval/b"]),
        (["new/*/a"], ["new/Split-eval/a", "new/Split-train/a"]),
        (["loose"], ["loose/a"]),
        (["old", "loose"], ["old/eval/a", "loose/a"]),
    ],
    ids=["artifact", "old-artifact", "split", "file", "pattern", "files-beside-a-folder", "several"],
)
def test_each_way_to_name_examples(sources, expected):
    create("new/Split-eval/b", "new/Split-eval/a", "new/Split-train/a", "old/eval/a", "old/train/a")
    create("loose/a", "loose/logs/b")
    assert locate_examples(sources, ["eval"]).files == absolute(*expected)


@pytest.mark.parametrize("split_folder", ["Split-train", "train"])
def test_an_absent_split_comes_with_those_that_are_there(split_folder):
    create(f"examples/{split_folder}/a")
    assert locate_examples(["examples"], ["eval"]).absent_splits == {"eval": ("train",)}


def test_a_split_that_the_artifact_does_not_declare_is_absent():
    create("examples/Split-eval/a", "examples/Split-train/a")
    located = locate_examples([ExamplesArtifact("examples", {"train": "examples/Split-train"})], ["eval", "train"])
    assert located.files == absolute("examples/Split-train/a")
    assert located.absent_splits == {"eval": ("train",)}


def test_a_folder_without_the_prefix_is_no_split_beside_one_with_it():
    create("examples/Split-train/a", "examples/train/b", "examples/eval/c")
    located = locate_examples(["examples"], ["train", "eval"])
    assert located.files == absolute("examples/Split-train/a")
    assert located.absent_splits == {"eval": ("train",)}


def test_a_split_with_no_file_is_named_beside_a_full_one():
    create("one/Split-eval/a", "two/Split-eval/nested/a")
    assert locate_examples(["one", "two"], ["eval"]).empty_splits == ("two/Split-eval",)


def test_an_empty_folder_has_no_files_and_lacks_no_split():
    located = locate_examples(["."], ["eval"])
    assert located.files == ()
    assert located.absent_splits == {}


def test_a_pattern_that_matches_nothing_is_refused():
    with pytest.raises(UsageError, match=r"examples: there is nothing at data-\*"):
        locate_examples(["data-*"], ["eval"])


def test_a_folder_of_artifacts_is_refused():
    create("examples/1/Split-eval/a", "examples/2/Split-eval/a")
    with pytest.raises(UsageError, match="holds artifacts; name one of them, such as examples/2"):
        locate_examples(["examples"], ["eval"])


@pytest.mark.parametrize(
    "folder", ["model", "model/Format-Serving", "model/serving_model_dir", "model/Format-Serving/export/taxi/17"]
)
def test_the_saved_model_is_found_in_each_layout(folder):
    create(f"{folder}/saved_model.pb")
    assert Path(locate_model("model", "model")) == Path.cwd() / folder


def test_several_exports_are_refused():
    create("model/export/taxi/17/saved_model.pb", "model/export/taxi/18/saved_model.pb")
    with pytest.raises(UsageError, match=r"several exports; name one of them, such as .*taxi/18"):
        locate_model("model", "model")


def test_a_model_in_one_file_is_refused_with_the_way_to_export_it():
    create("model.keras")
    with pytest.raises(UsageError, match=r"baseline_model: .* is a file; export the model"):
        locate_model("model.keras", "baseline_model")


def test_a_transform_graph_needs_its_transform_fn():
    create("graph/transform_fn/saved_model.pb")
    assert Path(locate_transform_graph("graph")) == Path.cwd() / "graph"
    with pytest.raises(UsageError, match="has no `transform_fn`"):
        locate_transform_graph("graph/transform_fn")
