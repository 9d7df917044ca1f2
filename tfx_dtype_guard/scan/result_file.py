"""The file in which the Beam job's last step hands its result to the process that started it."""

import contextlib
from collections.abc import Iterator

import apache_beam as beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import GoogleCloudOptions

from tfx_dtype_guard import files
from tfx_dtype_guard.evaluator import beam_runner
from tfx_dtype_guard.scan.result import ScanResult
from tfx_dtype_guard.sealed import SealedFile


def place_result_file(job: beam.Pipeline, name: str, otherwise: str) -> SealedFile[ScanResult]:
    """In `--temp_location`, if the workers are remote and Beam can write there, and else in the folder `otherwise`."""
    folder = (job.options.view_as(GoogleCloudOptions).temp_location or "").removeprefix("file://")
    if folder and beam_runner.has_remote_workers(job) and _is_known_to_beam(folder):
        return _BeamFile(files.join(folder, name))
    return SealedFile(files.join(otherwise, name))


def _is_known_to_beam(folder: str) -> bool:
    try:
        FileSystems.get_filesystem(folder)
    except ValueError:  # a scheme that only the runner's own side reads
        return False
    return True


class _BeamFile(SealedFile[ScanResult]):
    """One in Beam's file layer, which has schemes and credentials that TensorFlow's lacks."""

    def remove(self) -> None:
        with _as_storage_error():
            if FileSystems.exists(self.path):
                FileSystems.delete([self.path])

    def _store(self, content: bytes) -> None:
        with _as_storage_error(), FileSystems.create(self.path) as stream:
            stream.write(content)

    def _fetch(self) -> bytes | None:
        with _as_storage_error():
            if not FileSystems.exists(self.path):
                return None
            with FileSystems.open(self.path) as stream:
                return stream.read()


@contextlib.contextmanager
def _as_storage_error() -> Iterator[None]:
    """Each store's client has errors of its own, which would pass for bugs of ours."""
    try:
        yield
    except Exception as error:
        raise OSError(f"--temp_location: {error}") from error
