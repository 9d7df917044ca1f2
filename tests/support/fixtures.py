"""Fixtures of the two folders that use the frameworks. The `conftest.py` of each imports them."""

import pytest

# Before TFMA, as in a pipeline. The order decides whether TFX 1.21 drops a SQL slice, or crashes on it.
import tfx  # noqa: F401


@pytest.fixture(scope="session")
def penguins(tmp_path_factory):
    """The artifacts of a real run of the penguin pipeline, up to the Trainer."""
    from tests.support import trained

    return trained.penguins(tmp_path_factory)


@pytest.fixture(autouse=True, scope="session")
def no_runner_download():
    """BeamDagRunner and `beam.Pipeline()` use Beam's default runner, which would try to download Prism."""
    from apache_beam.options.pipeline_options import StandardOptions

    from tfx_dtype_guard.evaluator.beam_runner import LOCAL

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(StandardOptions, "DEFAULT_RUNNER", LOCAL)
        yield
