import os

os.environ["TF_USE_LEGACY_KERAS"] = "1"  # before TensorFlow loads: the Evaluator then loads Keras 2 exports as Keras
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import hypothesis
import pytest

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def penguins(tmp_path_factory):
    """The artifacts of a real run of the penguin pipeline, up to the Trainer."""
    from tests import trained

    return trained.penguins(tmp_path_factory)


@pytest.fixture(autouse=True, scope="session")
def no_runner_download():
    """BeamDagRunner and `beam.Pipeline()` use Beam's default runner, which would try to download Prism."""
    from apache_beam.options.pipeline_options import StandardOptions

    from tfx_dtype_guard.evaluator.beam_runner import LOCAL

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(StandardOptions, "DEFAULT_RUNNER", LOCAL)
        yield
