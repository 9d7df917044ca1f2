"""What `make generate` writes is current."""

import pytest

from scripts import generate
from tests.support.kfp_runs import needs_new_kfp


@pytest.mark.parametrize(
    "path", [pytest.param(path, marks=[needs_new_kfp] if path.endswith(".yaml") else []) for path in generate.FILES]
)
def test_generated_files_are_current(path):
    assert (generate.ROOT / path).read_text() == generate.FILES[path](), "run `make generate`"
