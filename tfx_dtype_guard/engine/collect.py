"""Collects the evidence, one phase at a time. `run.py` decides which phases a check needs."""

from dataclasses import dataclass, replace

from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

from tfx_dtype_guard.diagnose import export
from tfx_dtype_guard.diagnose.label_candidates import find_label_candidates
from tfx_dtype_guard.diagnose.sample_info import describe_sample
from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs
from tfx_dtype_guard.diagnose.transform_graph import TransformGraph
from tfx_dtype_guard.engine.sample import Sample, SampleScan, draw_sample, fit_batch, scan_sample
from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.config import plan_for
from tfx_dtype_guard.evaluator.extractor import BatchExtractor, make_extractor
from tfx_dtype_guard.evaluator.model_info import describe_models
from tfx_dtype_guard.evaluator.models import load_models
from tfx_dtype_guard.evaluator.replay import replay
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.examples import ExamplesInfo
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.evidence.replay import Replay
from tfx_dtype_guard.evidence.sample import TransformGraphInfo
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.scan.alone import name_missing_features, with_failures_alone
from tfx_dtype_guard.scan.beam_job import scan_all_files
from tfx_dtype_guard.scan.result import Records, ScanResult

# The sample's first rows join the witnesses, so that the metrics see some ordinary ones.
_ORDINARY_ROWS = 4
_ORDINARY_QUERY_ROWS = 64  # a ranking metric needs whole queries


@dataclass(frozen=True, kw_only=True)
class Inspection:
    """The evidence so far, with the models and rows that it came from. Each phase returns a new one."""

    evidence: Evidence
    extractor: BatchExtractor
    batch_rows: int
    sample: Sample
    sample_outputs: SampleOutputs
    sample_batch: ExtractedBatch | None  # what the extractor makes of the rows behind `sample_outputs`
    scanned: ScanResult

    def with_full_scan(self) -> "Inspection":
        """Replaces the sample's counts with those of every row."""
        extractor = self.extractor
        scanned = with_failures_alone(extractor, scan_all_files(extractor, self.batch_rows))
        scanned = scanned.with_failures_of(self.scanned)  # only the first look has a batch of one row

        replayed = self.evidence.replay
        if scanned.witnesses.keys() != self.scanned.witnesses.keys() or not self.sample.is_everything:
            replayed = _replay(extractor, self.sample, scanned.witnesses, self.batch_rows, scanned.scan.rows)
        evidence = replace(self.evidence, scan=name_missing_features(extractor, scanned), replay=replayed)
        return replace(self, evidence=evidence, extractor=extractor, scanned=scanned)

    def with_label_candidates(self) -> "Inspection":
        """Adds the columns that could be each output's label."""
        candidates = find_label_candidates(self.extractor, self.sample_outputs, self.sample_batch)
        return replace(self, evidence=replace(self.evidence, label_candidates=candidates))

    def trial(self, config: EvalConfig) -> Evidence:
        """The evidence for another config, from the sample and the witnesses. The models and their export stay."""
        request = replace(self.extractor.request, config=config.SerializeToString())
        plan = plan_for(request)
        if not plan.usable:
            return Evidence(plan=plan)
        extractor = make_extractor(request, plan, self.extractor.models, self.sample.kinds)
        scan = scan_sample(extractor, self.sample.joined_by(self.scanned.witnesses), self.batch_rows)

        outputs = self.sample_outputs
        if len(outputs.rows):
            batch = extractor.extract_most(outputs.rows)
        else:  # the user's config failed on every row
            batch, outputs = _call_on_good_rows(extractor, scan, outputs.graph)
        trial = _inspect(extractor, self.sample, scan, batch, outputs).with_label_candidates()
        return replace(
            trial.evidence,
            export_files=self.evidence.export_files,
            export_run=self.evidence.export_run,
            targets=self.evidence.targets,
        )


def first_look(request: CheckRequest, plan: Plan) -> Inspection:
    """Loads the models, and collects all that the sample and the export's files can show."""
    sample = draw_sample(request)
    extractor = make_extractor(request, plan, load_models(request), sample.kinds)
    batch_rows = fit_batch(extractor, sample.rows)
    sample = sample.cut_for(batch_rows)
    scan = scan_sample(extractor, sample.rows, batch_rows)

    graph = TransformGraph.load(request.transform_graph) if request.transform_graph else None
    batch, outputs = _call_on_good_rows(extractor, scan, graph)
    inspection = _inspect(extractor, sample, scan, batch, outputs)
    return replace(inspection, evidence=export.inspect(request, outputs, inspection.evidence))


def _call_on_good_rows(
    extractor: BatchExtractor, scan: SampleScan, graph: TransformGraph | None
) -> tuple[ExtractedBatch | None, SampleOutputs]:
    batch = extractor.extract_most(scan.good_rows)
    rows = batch.rows if batch else scan.good_rows.first(0)
    return batch, SampleOutputs(extractor, rows, graph, scan.batch_rows)


def _inspect(
    extractor: BatchExtractor, sample: Sample, scan: SampleScan, batch: ExtractedBatch | None, outputs: SampleOutputs
) -> Inspection:
    """The parts of the evidence that depend on the config."""
    request = extractor.request
    models = describe_models(extractor, batch)
    finished_files = tuple(range(len(request.files))) if sample.is_everything else ()
    total_rows = len(sample.rows) if sample.is_everything else None
    evidence = Evidence(
        plan=extractor.plan,
        examples=ExamplesInfo(
            description=request.examples,
            files=request.files,
            absent_splits=request.absent_splits,
            empty_splits=request.empty_splits,
            features=extractor.raw_features,
            outside_schema=frozenset().union(*sample.kinds.values()) - extractor.raw_features,
        ),
        models=models,
        scan=replace(name_missing_features(extractor, scan.result), files=finished_files),
        sample=describe_sample(extractor, outputs, batch, models[outputs.name]),
        transform_graph=TransformGraphInfo(outputs.graph.outputs) if outputs.graph else None,
        replay=_replay(extractor, sample, scan.result.witnesses, scan.batch_rows, total_rows),
    )
    return Inspection(
        evidence=evidence,
        extractor=extractor,
        batch_rows=scan.batch_rows,
        sample=sample,
        sample_outputs=outputs,
        sample_batch=batch,
        scanned=scan.result,
    )


def _replay(
    extractor: BatchExtractor, sample: Sample, witnesses: Records, batch_rows: int, total_rows: int | None
) -> Replay | None:
    """`total_rows` is the count of all examples, where it is known. It decides which batches the metrics get."""
    ordinary_rows = _ORDINARY_QUERY_ROWS if extractor.plan.query_keys else _ORDINARY_ROWS
    few_rows = sample.joined_by(witnesses, first=ordinary_rows)
    return replay(extractor, few_rows, sample.rows, batch_rows=batch_rows, total_rows=total_rows)
