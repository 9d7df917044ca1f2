"""The judge of the other tests takes only the Evaluator's own errors for its crash."""

import pytest

from tests.support.evaluator import evaluate
from tests.support.inputs import check_arguments, echoing


def test_an_error_of_the_executor_is_a_crash():
    assert "Split does not exist" in evaluate(**check_arguments(example_splits=["test"])).crash


def test_a_bad_keyword_is_no_crash():
    with pytest.raises(KeyError, match="modle"):
        evaluate(**check_arguments(modle=echoing(3)))


def test_a_missing_folder_is_no_crash(tmp_path):
    with pytest.raises(FileNotFoundError, match="model: there is nothing at"):
        evaluate(**check_arguments(model=tmp_path / "absent"))
