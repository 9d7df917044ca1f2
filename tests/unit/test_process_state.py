"""Models are freed, however their checks end."""

import gc
import weakref

import pytest

from tfx_dtype_guard.process_state import freeing_models


class Model:
    def __init__(self):
        self.itself = self


@pytest.fixture(autouse=True)
def no_collection_by_chance():
    gc.disable()
    yield
    gc.enable()


def test_a_model_is_freed_while_another_check_goes_on():
    with freeing_models():
        with freeing_models():
            model = weakref.ref(Model())
        assert model() is None


def test_the_model_of_a_check_that_raised_is_freed_before_the_next_one_loads():
    models = []

    def interrupted():
        model = Model()
        models.append(weakref.ref(model))
        raise KeyboardInterrupt

    try:
        with freeing_models():
            interrupted()
    except KeyboardInterrupt:
        assert models[0]() is not None
    with freeing_models():
        assert models[0]() is None
