"""Fixtures of the two folders that use the frameworks. The `conftest.py` of each imports them."""

import gc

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


@pytest.fixture
def job_for_few_rows(monkeypatch):
    """A check that is given Beam's arguments then starts its job, however few the rows."""
    from tfx_dtype_guard.engine import collect
    from tfx_dtype_guard.scan.beam_job import scan_all_files, scan_few_rows

    def scan(extractor, batch_rows):
        request = extractor.request
        has_own_beam = request.beam_pipeline_args or request.make_beam_pipeline_fn
        return (scan_all_files if has_own_beam else scan_few_rows)(extractor, batch_rows)

    monkeypatch.setattr(collect, "scan_few_rows", scan)


@pytest.fixture(autouse=True, scope="module")
def quick_garbage_collection():
    """A full collection of the frameworks' objects takes half a second, and would follow most checks."""
    gc.collect()
    gc.freeze()
