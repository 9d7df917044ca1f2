"""Collects the evidence from the sample on, one phase at a time. `run.py` decides which phases a check needs."""

from dataclasses import dataclass, replace

from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

from tfx_dtype_guard.diagnose import export
from tfx_dtype_guard.diagnose.export.candidate import Candidate
from tfx_dtype_guard.diagnose.label_candidates import find_label_candidates
from tfx_dtype_guard.diagnose.linear_outputs import find_linear_outputs
from tfx_dtype_guard.diagnose.sample_info import describe_sample
from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs
from tfx_dtype_guard.diagnose.transform_graph import TransformGraph
from tfx_dtype_guard.engine.sample import Sample, count_sample_rows, scan_sample
from tfx_dtype_guard.engine.spared_scan import add_predictions, find_stand_in, scan_labels
from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.config import plan_for
from tfx_dtype_guard.evaluator.extractor import BatchExtractor, make_extractor
from tfx_dtype_guard.evaluator.gate_run import GateSample, try_gate
from tfx_dtype_guard.evaluator.model_info import describe_models
from tfx_dtype_guard.evaluator.models import load_models
from tfx_dtype_guard.evaluator.prediction_memory import PredictionMemory
from tfx_dtype_guard.evaluator.replay import replay
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.examples import ExamplesInfo
from tfx_dtype_guard.evidence.gate import Signal
from tfx_dtype_guard.evidence.models import Models
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.evidence.replay import Replay
from tfx_dtype_guard.evidence.sample import TransformGraphInfo
from tfx_dtype_guard.examples.read import head
from tfx_dtype_guard.examples.rows import MAX_BATCH_ROWS, Rows
from tfx_dtype_guard.rules.core.metric_inputs import inputs_of_metrics
from tfx_dtype_guard.rules.core.signal import gate_signal
from tfx_dtype_guard.scan.alone import name_missing_features, with_failures_alone
from tfx_dtype_guard.scan.beam_job import scan_all_files, scan_few_rows
from tfx_dtype_guard.scan.result import ScanResult

_ORDINARY_ROWS = 4  # of the sample, which join the witnesses so that the metrics see some rows with no peculiarity
_MAX_REPLAYED_ROWS = 50_000  # metrics take one row at a time, as slowly as in the Evaluator
_MAX_REPLAYED_BATCHES = 8  # all their outputs are in memory at once


@dataclass(frozen=True, kw_only=True)
class Inspection:
    """The evidence so far, with the models and rows that it came from. Each phase returns a new one."""

    evidence: Evidence
    extractor: BatchExtractor
    batch_rows: int
    sample: Sample
    sample_outputs: SampleOutputs
    sample_batch: ExtractedBatch | None  # what the extractor makes of the rows behind `sample_outputs`
    result: ScanResult  # behind the evidence's scan
    result_of_all_files: ScanResult | None = None  # where the Beam job has run already, to draw the sample
    candidate: Candidate | None = None  # where its export could be run

    def with_full_scan(self) -> "Inspection":
        """Replaces the sample's counts with those of every row."""
        extractor = self.extractor
        result = self._scan_every_row().with_failures_of(self.result)  # only the sample had a batch of one row
        evidence = self.evidence
        if not self.sample.is_everything:
            result = with_failures_alone(extractor, result)
            evidence = self._with_large_values(result)
        if not self.sample.is_everything or result.scan.witnesses() != self.result.scan.witnesses():
            evidence = replace(evidence, replay=self._replay_after_scan(result))
        evidence = replace(evidence, scan=name_missing_features(extractor, result))
        return replace(self, evidence=evidence, result=result)

    def _scan_every_row(self) -> ScanResult:
        if self.sample.is_everything:
            return scan_few_rows(self.extractor, self.batch_rows)
        extractor, batch_rows = replace(self.extractor, memory=None), self.batch_rows
        if not extractor.spares_models:
            return self.result_of_all_files or scan_all_files(extractor, batch_rows)
        stand_in = find_stand_in(self.extractor, self.sample.rows)
        labelled = self.result_of_all_files or scan_labels(extractor, stand_in, batch_rows)
        return add_predictions(extractor, labelled, self.sample, self.result, batch_rows)

    def _replay_after_scan(self, result: ScanResult) -> Replay | None:
        """A metric that we don't know may crash only because the sample is one. Then all rows decide, if they fit."""
        total_rows = result.scan.rows
        on_sample = _replay(self.extractor, self.sample, result, self.batch_rows, total_rows=total_rows)
        fits = total_rows <= min(_MAX_REPLAYED_ROWS, _MAX_REPLAYED_BATCHES * self.batch_rows)
        fits = fits and result.scan.predicted is None
        if on_sample is None or not on_sample.is_in_doubt or self.sample.is_everything or not fits:
            return on_sample
        rows, is_everything = head(self.extractor.request, _MAX_REPLAYED_ROWS)
        if not is_everything:
            return on_sample
        witnesses = witness_rows(self.sample, result)
        return replay(
            self.extractor, witnesses, rows, result.scan.groups, batch_rows=self.batch_rows, total_rows=len(rows)
        )

    def _with_large_values(self, result: ScanResult) -> Evidence:
        """The rows with the largest integers may show a cast that loses values, where the sample showed none."""
        rows = Rows.of(result.records(result.scan.features.large_rows()))
        batch = self.extractor.extract_most(rows) if self.candidate else None
        if self.candidate is None or batch is None:
            return self.evidence
        outputs = SampleOutputs(self.extractor, batch.rows, self.sample_outputs.graph, self.batch_rows)
        return export.add_narrowings(self.evidence, self.candidate, outputs)

    def with_label_candidates(self) -> "Inspection":
        """Adds the columns that could be each output's label."""
        candidates = find_label_candidates(self.extractor, self.sample_outputs, self.sample_batch)
        return replace(self, evidence=replace(self.evidence, label_candidates=candidates))

    def with_gate(self) -> "Inspection":
        """Adds what the thresholds make of predictions that ignore the input."""
        evidence = self.evidence
        scan = evidence.full_scan
        if scan is None or evidence.sample is None or evidence.replay is None or self.sample_batch is None:
            return self
        signal = Signal.PRESENT  # no doubt, and so only a constant is scored
        if evidence.all_predictions and not evidence.untrained:
            signal = gate_signal(inputs_of_metrics(evidence), evidence.sample)
        rows = self.sample.in_proportion()
        needs_whole_queries = bool(evidence.plan.query_keys) and signal is not Signal.PRESENT
        if needs_whole_queries and len(rows) < scan.rows <= self.batch_rows:
            rows = Sample.of_rows(head(self.extractor.request, self.batch_rows)[0], is_everything=True).rows
        gate = try_gate(self.extractor, GateSample(rows, self.sample_batch, self.batch_rows), scan, signal)
        return replace(self, evidence=replace(evidence, gate=gate))

    def trial(self, config: EvalConfig) -> Evidence:
        """The evidence for another config, from the sample and the witnesses. Only another type reloads a model."""
        request = replace(self.extractor.request, config=config.SerializeToString())
        plan = plan_for(request)
        if not plan.usable:
            return Evidence(plan=plan)
        kinds = self.extractor.decoder.kinds_by_folder
        sample = self.sample.joined_by(self.result.witnesses)
        if _model_types(plan) != _model_types(self.extractor.plan):
            return first_look(make_extractor(request, plan, load_models(request), kinds), sample).evidence
        extractor = make_extractor(request, plan, self.extractor.models, kinds)
        trial = _inspect(extractor, sample, self.batch_rows, self.sample_outputs.graph, self.sample_outputs)
        return replace(
            trial.with_label_candidates().evidence,
            export_files=self.evidence.export_files,
            export_run=self.evidence.export_run,
            targets=self.evidence.targets,
        )


def _model_types(plan: Plan) -> list[str]:
    return [model.model_type for model in plan.models]


def first_look(extractor: BatchExtractor, sample: Sample, result_of_all_files: ScanResult | None = None) -> Inspection:
    """Collects all that the sample and the export's files can show."""
    request = extractor.request
    batch_rows = count_sample_rows(extractor, sample.rows)
    graph = TransformGraph.load(request.transform_graph) if request.transform_graph else None
    if extractor.spares_models and request.max_predictions:
        sample = sample.cut_to(request.max_predictions)
    inspection = _inspect(extractor, sample.cut_for(batch_rows), batch_rows, graph)
    evidence, candidate = export.inspect(request, inspection.sample_outputs, inspection.evidence)
    return replace(inspection, evidence=evidence, candidate=candidate, result_of_all_files=result_of_all_files)


def _inspect(
    extractor: BatchExtractor,
    sample: Sample,
    batch_rows: int,
    graph: TransformGraph | None,
    earlier_outputs: SampleOutputs | None = None,
) -> Inspection:
    """The parts of the evidence that depend on the config. A trial passes the outputs that are known already."""
    may_be_costly = extractor.predictor.can_be_spared and batch_rows < MAX_BATCH_ROWS
    if extractor.spares_models or may_be_costly:
        extractor = replace(extractor, memory=PredictionMemory())
    sample_scan = scan_sample(extractor, sample, batch_rows)
    result = with_failures_alone(extractor, sample_scan.result)
    batch_rows = sample_scan.batch_rows

    if earlier_outputs and len(earlier_outputs.rows):  # it has none where the user's config failed on every row
        outputs = earlier_outputs
        batch = extractor.extract_most(outputs.rows)
    else:
        batch = extractor.extract_most(sample_scan.good_rows)
        outputs = SampleOutputs(extractor, batch.rows if batch else sample.rows.first(0), graph, batch_rows)
        if batch:
            outputs.note_predictions(extractor, batch)

    evidence = basic_evidence(extractor, sample, result, batch)
    evidence = replace(evidence, models=_with_linear_outputs(evidence.models or {}, extractor))
    assert evidence.models is not None
    total_rows = len(sample.rows) if sample.is_everything else None
    sample_info = describe_sample(extractor, outputs, batch, evidence.models[outputs.name])
    evidence = replace(
        evidence,
        sample=sample_info.without_fit_of(outputs.name) if evidence.untrained else sample_info,
        transform_graph=TransformGraphInfo(graph.outputs) if graph else None,
        replay=_replay(extractor, sample, result, batch_rows, total_rows=total_rows),
    )
    return Inspection(
        evidence=evidence,
        extractor=extractor,
        batch_rows=batch_rows,
        sample=sample,
        sample_outputs=outputs,
        sample_batch=batch,
        result=result,
    )


def _with_linear_outputs(models: Models, extractor: BatchExtractor) -> Models:
    """A trained model needs no such look, since its predictions show what they are."""
    untrained = {
        name: replace(info, linear_outputs=find_linear_outputs(extractor.models[name], info.predicts_with))
        for name, info in models.items()
        if info.untrained
    }
    return {**models, **untrained}


def basic_evidence(
    extractor: BatchExtractor, sample: Sample, result: ScanResult, batch: ExtractedBatch | None
) -> Evidence:
    """The parts that the scan of some rows gives with no more work. `batch` holds some that the models accept."""
    request = extractor.request
    seen_features = frozenset().union(*extractor.decoder.kinds_by_folder.values())
    finished_files = tuple(range(len(request.files))) if sample.is_everything else ()
    return Evidence(
        plan=extractor.plan,
        examples=ExamplesInfo(
            description=request.examples,
            files=request.files,
            absent_splits=request.absent_splits,
            empty_splits=request.empty_splits,
            features=extractor.raw_features,
            outside_schema=seen_features - extractor.raw_features,
        ),
        models=describe_models(extractor, batch),
        scan=replace(name_missing_features(extractor, result), files=finished_files),
    )


def witness_rows(sample: Sample, result: ScanResult) -> Rows:
    ordinary = sample.rows.first(_ORDINARY_ROWS).by_record_id()
    return Rows.of({**ordinary, **result.records(result.scan.witnesses())})


def _replay(
    extractor: BatchExtractor, sample: Sample, result: ScanResult, batch_rows: int, *, total_rows: int | None
) -> Replay | None:
    """`total_rows` is the count of all examples, where it is known. It decides which batches the metrics get."""
    witnesses = witness_rows(sample, result)
    groups = {} if total_rows is None else result.scan.groups  # a part of a slice says nothing of the whole
    return replay(extractor, witnesses, sample.in_proportion(), groups, batch_rows=batch_rows, total_rows=total_rows)
