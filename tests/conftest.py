"""What all the tests share. It imports no framework, so that `tests/unit` starts at once."""

import sys
from collections import Counter
from pathlib import Path

import hypothesis
import pytest

FRAMEWORKS = ("tensorflow", "tensorflow_model_analysis", "apache_beam", "tfx")
UNIT_TESTS = Path(__file__).resolve().parent / "unit"

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before `-m` picks the tests
def pytest_collection_modifyitems(items):
    """Of a test that is marked `slow_after(n)`, all cases but the first n are slow."""
    seen = Counter()
    for item in items:
        if marker := item.get_closest_marker("slow_after"):
            seen[item.function] += 1
            if seen[item.function] > marker.args[0]:
                item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True, scope="session")
def no_framework_in_unit_tests(pytestconfig):
    """Fails a run of the unit tests alone that loaded a framework. In a wider run, the other folders load them."""
    start = pytestconfig.invocation_params.dir
    paths = [(start / argument).resolve() for argument in pytestconfig.args]
    yield
    if all(path.is_relative_to(UNIT_TESTS) for path in paths):
        imported = [name for name in FRAMEWORKS if name in sys.modules]
        assert not imported, f"the unit tests imported {', '.join(imported)}"
