"""Collects the evidence, one phase at a time. `run.py` decides which phases a check needs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from tensorflow_model_analysis.proto import config_pb2

from tfx_dtype_guard.diagnose import export
from tfx_dtype_guard.diagnose.label_candidates import find_label_candidates
from tfx_dtype_guard.diagnose.sample_info import describe_sample
from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs, extract_most
from tfx_dtype_guard.diagnose.transform_graph import TransformGraph
from tfx_dtype_guard.engine.sample import Sample, draw_sample, fit_batch
from tfx_dtype_guard.evaluator.config import plan_for
from tfx_dtype_guard.evaluator.extractor import BatchExtractor, ExtractedBatch
from tfx_dtype_guard.evaluator.model_info import describe_models
from tfx_dtype_guard.evaluator.models import load_models
from tfx_dtype_guard.evaluator.replay import replay
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.counts import RecordId
from tfx_dtype_guard.evidence.examples import ExamplesInfo
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.evidence.replay import Replay
from tfx_dtype_guard.evidence.sample import TransformGraphInfo
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.examples.decode import infer_kinds
from tfx_dtype_guard.examples.rows import Rows
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.scan import beam_job
from tfx_dtype_guard.scan.batch import Scanner

Records = Mapping[RecordId, Any]

# The sample's first rows join the witnesses, so that the metrics see some ordinary ones.
_ORDINARY_ROWS = 4
_ORDINARY_QUERY_ROWS = 64  # a ranking metric needs whole queries


@dataclass(frozen=True, kw_only=True)
class Inspection:
    """The evidence so far, with the models and rows that it came from. Each phase returns a new one."""

    evidence: Evidence
    request: CheckRequest
    extractor: BatchExtractor
    batch_rows: int
    sample: Sample
    sample_outputs: SampleOutputs
    sample_batch: ExtractedBatch | None  # what the extractor makes of the rows behind `sample_outputs`
    witnesses: Records
    kinds: Mapping[str, str]

    def with_full_scan(self) -> "Inspection":
        """Replaces the sample's counts with those of every row."""
        evidence, request = self.evidence, self.request
        assert evidence.scan is not None and evidence.examples is not None and evidence.models is not None
        transformed = {key for model in evidence.models.values() for key in model.transformed}
        self.extractor.unseen = self.extractor.keys - evidence.examples.features - transformed
        scratch = request.output if request.beam_pipeline_args else None
        scan = beam_job.scan_all(
            self.extractor,
            self.batch_rows,
            request.beam_pipeline_args,
            scratch,
            request.progress or (lambda rows: None),
        )
        # Only the first look has a batch of one row, so only it shows what fails on one.
        earlier = {failure: rows for failure, rows in evidence.scan.failures.items() if failure not in scan.failures}
        scan += Scan(failures=earlier)

        replayed = evidence.replay
        if scan.records.keys() != self.witnesses.keys():
            replayed = _replay(self.extractor, self.sample, scan.records)
        evidence = replace(evidence, scan=replace(scan, records={}), replay=replayed)
        return replace(self, evidence=evidence, witnesses=scan.records)

    def with_label_candidates(self) -> "Inspection":
        """Adds the columns that could be each output's label."""
        assert self.evidence.models is not None
        predicts_with = self.evidence.models[self.sample_outputs.name].predicts_with
        candidates = find_label_candidates(self.extractor, self.sample_outputs, self.sample_batch, predicts_with)
        return replace(self, evidence=replace(self.evidence, label_candidates=candidates))

    def trial(self, config: config_pb2.EvalConfig) -> Evidence:
        """The evidence for another config, from the sample and the witnesses. The models and their export stay."""
        request = replace(self.request, config=config.SerializeToString())
        plan = plan_for(request)
        if not plan.usable:
            return Evidence(plan=plan)
        extractor = BatchExtractor(request, plan, self.extractor.models, self.kinds)
        extractor.unseen = self.extractor.unseen & extractor.keys
        rows = _in_order({**self.sample.rows.by_place(), **self.witnesses})
        trial = _inspect(
            request,
            extractor,
            self.batch_rows,
            self.sample,
            rows,
            self.sample_outputs.graph,
            self.kinds,
            self.sample_outputs,
        )
        return replace(
            trial.with_label_candidates().evidence,
            export_files=self.evidence.export_files,
            export_run=self.evidence.export_run,
            targets=self.evidence.targets,
        )


def first_look(request: CheckRequest, plan: Plan) -> Inspection:
    """Loads the models, and collects all that the sample and the export's files can show."""
    sample = draw_sample(request)
    kinds = infer_kinds(request, sample.rows)
    extractor = BatchExtractor(request, plan, load_models(request, {}), kinds)
    batch_rows = fit_batch(extractor, sample.rows)
    sample = sample.cut_for(batch_rows)
    graph = TransformGraph.load(request.transform_graph) if request.transform_graph else None
    inspection = _inspect(request, extractor, batch_rows, sample, sample.rows, graph, kinds)
    return replace(inspection, evidence=export.inspect(request, inspection.sample_outputs, inspection.evidence))


def _inspect(
    request: CheckRequest,
    extractor: BatchExtractor,
    batch_rows: int,
    sample: Sample,
    rows: Rows,
    graph: TransformGraph | None,
    kinds: Mapping[str, str],
    earlier: SampleOutputs | None = None,
) -> Inspection:
    scanner = Scanner(extractor, batch_rows)
    scan = sum((scanner.scan(rows.take(at)) for at in np.split(np.arange(len(rows)), [1]) if len(at)), Scan())
    good = [i for i, place in enumerate(map(tuple, rows.record_ids.tolist())) if place not in scanner.bad]
    if scanner.batch_rows < batch_rows:  # the model takes no more at once
        batch_rows = scanner.batch_rows
        del good[batch_rows:]
    if earlier and len(earlier.rows):
        outputs, batch = earlier, extract_most(extractor, earlier.rows)
    else:
        batch = extract_most(extractor, rows.take(good))
        outputs = SampleOutputs(extractor, batch.rows if batch else rows.first(0), graph, batch_rows)

    features = frozenset(extractor.decoder.kinds) | frozenset(extractor.decoder.representations)
    models = describe_models(extractor, batch, features)
    files_read = tuple(range(len(request.files))) if sample.is_everything else ()
    evidence = Evidence(
        plan=extractor.plan,
        examples=ExamplesInfo(
            description=request.examples,
            files=request.files,
            absent_splits=request.absent_splits,
            features=features,
            outside_schema=frozenset(kinds) - features,
        ),
        models=models,
        scan=replace(scan, files=files_read, records={}),
        sample=describe_sample(extractor, outputs, batch, models[outputs.name]),
        transform_graph=TransformGraphInfo(graph.outputs) if graph else None,
        replay=_replay(extractor, sample, scan.records),
    )
    return Inspection(
        evidence=evidence,
        request=request,
        extractor=extractor,
        batch_rows=batch_rows,
        sample=sample,
        sample_outputs=outputs,
        sample_batch=batch,
        witnesses=scan.records,
        kinds=kinds,
    )


def _replay(extractor: BatchExtractor, sample: Sample, witnesses: Records) -> Replay | None:
    ordinary = sample.rows.first(_ORDINARY_QUERY_ROWS if extractor.plan.query_keys else _ORDINARY_ROWS)
    return replay(extractor, _in_order({**ordinary.by_place(), **witnesses}))


def _in_order(records: Records) -> Rows:
    return Rows.of({record_id: records[record_id] for record_id in sorted(records)})
