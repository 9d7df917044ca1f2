"""The Beam job: files, one DoFn, one combine, one file. It is the shape that every runner gets right."""

import pickle
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import apache_beam as beam
from apache_beam.options.pipeline_options import GoogleCloudOptions

from tfx_dtype_guard import files
from tfx_dtype_guard.evaluator import beam_runner
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.models import load_models
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.examples.decode import Kinds
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.scan.batch import Scanner

Progress = Callable[[int], None]

_sessions: dict[str, tuple[BatchExtractor, Progress]] = {}  # by job: a process loads each model once
_loading = threading.Lock()


@dataclass(frozen=True)
class _Task:
    job: CheckRequest
    plan: Plan
    types: Mapping[str, str]
    kinds: Kinds
    unseen: set[str]
    batch_rows: int


def _no_progress(rows: int) -> None:
    pass


def _session(task: _Task) -> tuple[BatchExtractor, Progress]:
    with _loading:
        if task.job.token not in _sessions:
            for token in [token for token, (_, progress) in _sessions.items() if progress is _no_progress]:
                del _sessions[token]  # a worker that outlives its job lets go of that job's models
            models = load_models(task.job, task.types)
            if errors := [model.error for model in models.values() if model.error]:
                raise RuntimeError(f"a Beam worker cannot load the model: {errors[0]}")
            session = BatchExtractor(task.job, task.plan, models, task.kinds)
            session.unseen = task.unseen
            _sessions[task.job.token] = session, _no_progress
        return _sessions[task.job.token]


class _ScanFile(beam.DoFn):
    def __init__(self, task: _Task) -> None:
        self._task = pickle.dumps(task)

    def process(self, index: int) -> Iterator[Scan]:
        task = pickle.loads(self._task)
        session, progress = _session(task)
        yield Scanner(session, task.batch_rows).scan_file(index, progress)


def _total(scans: Iterable[Scan]) -> Scan:
    return sum(scans, Scan())


def _write(scan: Scan, path: str) -> None:
    files.write(path, pickle.dumps(scan))


def scan_all(
    session: BatchExtractor, batch_rows: int, arguments: Sequence[str], scratch: str | None, progress: Progress
) -> Scan:
    """`scratch` is a folder that the workers can write to. Without one, they are taken to be on this machine."""
    job = session.job
    types = {name: model.type for name, model in session.models.items()}
    task = _Task(replace(job, progress=None), session.plan, types, session.decoder.kinds, session.unseen, batch_rows)
    pipeline = beam_runner.pipeline(arguments)
    with tempfile.TemporaryDirectory() as local:
        folder = pipeline.options.view_as(GoogleCloudOptions).temp_location or scratch or local
        path = files.join(folder, f"dtype-guard-{job.token}.pickle")
        _sessions[job.token] = session, progress
        try:
            with pipeline:
                _ = (
                    pipeline
                    | "Files" >> beam.Create(range(len(job.files)))
                    | "Scan" >> beam.ParDo(_ScanFile(task))
                    | "Combine" >> beam.CombineGlobally(_total)
                    | "Write" >> beam.Map(_write, path)
                )
            scan = pickle.loads(files.read(path)) if files.exists(path) else Scan()
        finally:
            _sessions.pop(job.token, None)
            files.remove(path)
    if scan.files != tuple(range(len(job.files))):
        raise RuntimeError(
            f"the Beam job reported on {len(scan.files)} of {len(job.files)} files; "
            f"its workers must be able to write to {folder}, which --temp_location changes"
        )
    return scan
