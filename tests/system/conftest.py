import pytest

from tests.support.fixtures import job_for_few_rows, no_runner_download, penguins, quick_garbage_collection  # noqa: F401
from tests.support.parts import Parts


@pytest.fixture
def parts(tmp_path):
    return Parts(tmp_path)
