"""The Beam job: units of files, one DoFn, a shuffle if the config needs one, one combine, one write.

It stays one straight line, because tagged outputs and second sinks go silently wrong on some runners.
"""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import apache_beam as beam
from apache_beam.utils.shared import Shared

from tfx_dtype_guard.evaluator import beam_runner
from tfx_dtype_guard.evaluator.extractor import BatchExtractor, Sparing, make_extractor
from tfx_dtype_guard.evaluator.models import load_models
from tfx_dtype_guard.evidence.groups import groupings
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.examples.arrow import KindsByFolder
from tfx_dtype_guard.examples.units import Unit, measure_file_bytes, pack
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.scan.result import ScanResult
from tfx_dtype_guard.scan.result_file import place_result_file
from tfx_dtype_guard.scan.sharing import share_files
from tfx_dtype_guard.scan.shuffle import CountGroups
from tfx_dtype_guard.scan.unit import scan_unit
from tfx_dtype_guard.sealed import SealedFile
from tfx_dtype_guard.trouble import JobError

_MIN_BYTES_FOR_SHORTCUTS = 4 << 20  # of all files; less is parsed in the time that it takes to set them up


@dataclass(frozen=True, kw_only=True)
class ScanSpec:
    """All that a worker in another process needs, in order to scan as this one would."""

    request: CheckRequest
    plan: Plan
    model_types: Mapping[str, str]
    kinds: KindsByFolder
    batch_rows: int
    takes_shortcuts: bool
    sparing: Sparing


@dataclass(frozen=True)
class _Loaded:
    """What the threads of one process share."""

    extractor: BatchExtractor
    progress: Callable[[int], None] | None = None  # only the process that started the job has one


class _ScanUnit(beam.DoFn):
    """Scans each unit that it gets."""

    def __init__(self, spec: ScanSpec, shared: Shared) -> None:
        self.spec = spec
        self._shared = shared

    def setup(self) -> None:
        with beam_runner.marking_bugs():
            self._loaded = self._shared.acquire(lambda: _load(self.spec))

    def process(self, unit: Unit) -> Iterator[ScanResult]:
        with beam_runner.marking_bugs():
            yield from scan_unit(self._loaded.extractor, unit, self.spec.batch_rows, self._loaded.progress)


def _load(spec: ScanSpec) -> _Loaded:
    models = load_models(spec.request, spec.model_types)
    for model in models.values():
        if model.error:
            raise JobError(f"a Beam worker cannot load the model: {model.error}")
    extractor = make_extractor(spec.request, spec.plan, models, spec.kinds)
    return _Loaded(replace(extractor, takes_shortcuts=spec.takes_shortcuts, sparing=spec.sparing))


def scan_few_rows(extractor: BatchExtractor, batch_rows: int) -> ScanResult:
    """Gives what the job gives. It starts none, since that takes longer than the scan: minutes, on a cluster."""
    request = extractor.request
    if not request.make_beam_pipeline_fn:
        beam_runner.verify_arguments(request.beam_pipeline_args)  # so that a test on a few rows shows a mistake in them
    total = ScanResult()
    for unit in pack(request, measure_file_bytes(request)):
        total = sum(scan_unit(extractor, unit, batch_rows, request.progress), total)
    return total.with_groups_counted()


def scan_all_files(extractor: BatchExtractor, batch_rows: int) -> ScanResult:
    """Runs the job. Workers in this process use `extractor`, and each other process loads the models once."""
    request = extractor.request
    file_bytes = measure_file_bytes(request)
    spec = ScanSpec(
        request=replace(request, progress=None, make_beam_pipeline_fn=None),
        plan=extractor.plan,
        model_types={name: model.type for name, model in extractor.models.items()},
        kinds=extractor.decoder.kinds_by_folder,
        batch_rows=batch_rows,
        takes_shortcuts=file_bytes * len(request.files) >= _MIN_BYTES_FOR_SHORTCUTS,
        sparing=extractor.sparing,
    )
    shared = Shared()
    loaded = shared.acquire(lambda: _Loaded(replace(extractor, takes_shortcuts=spec.takes_shortcuts), request.progress))
    try:
        pipeline = _make_pipeline(request)
        workers = beam_runner.count_workers(pipeline)
        units = share_files(
            extractor, pack(request, file_bytes), workers=workers, file_bytes=file_bytes, batch_rows=batch_rows
        )
        return _run(request, pipeline, _ScanUnit(spec, shared), units)
    finally:
        del loaded  # the handle's own reference is weak


def _has_own_beam(request: CheckRequest) -> bool:
    return bool(request.beam_pipeline_args or request.make_beam_pipeline_fn)


def _make_pipeline(request: CheckRequest) -> beam.Pipeline:
    if request.make_beam_pipeline_fn:
        return beam_runner.pipeline_from(request.make_beam_pipeline_fn)
    return beam_runner.pipeline(request.beam_pipeline_args)


def _run(request: CheckRequest, pipeline: beam.Pipeline, scan: _ScanUnit, units: list[Unit]) -> ScanResult:
    file_indices = tuple(range(len(request.files)))
    with tempfile.TemporaryDirectory() as local:
        if beam_runner.has_remote_workers(pipeline):
            beam_runner.ship_package(pipeline, local)
        output = request.output if _has_own_beam(request) else None
        result_file = place_result_file(pipeline, f"dtype-guard-{request.token}.sealed", otherwise=output or local)
        try:
            results = pipeline | "Files" >> beam.Create(units) | "Scan" >> beam.ParDo(scan)
            if groupings(scan.spec.plan):
                results |= CountGroups()
            total = results | "Combine" >> beam.CombineGlobally(_total).without_defaults()  # which take more stages
            _ = total | "Write" >> beam.Map(_write, result_file)
            beam_runner.run(pipeline)
            result = result_file.read(default=ScanResult())
        finally:
            result_file.remove()
    if result.scan.files != file_indices:
        raise JobError(
            f"the Beam job reported on {len(result.scan.files)} of {len(file_indices)} files; "
            f"its workers must be able to write {result_file.path}, whose folder --temp_location changes"
        )
    return result


def _total(results: Iterable[ScanResult]) -> ScanResult:
    with beam_runner.marking_bugs():
        return sum(results, ScanResult())


def _write(result: ScanResult, result_file: SealedFile) -> None:
    with beam_runner.marking_bugs():
        result_file.write(result)
