"""Puts the probe's parts together: the first look, the full scan, and trials of other configs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tfx_dtype_guard.diagnose import export
from tfx_dtype_guard.diagnose.export.saved_graph import widest_row
from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs, extract_most
from tfx_dtype_guard.diagnose.transform_graph import TransformGraph
from tfx_dtype_guard.evaluator.extractor import BatchExtractor, ExtractedBatch, load_models
from tfx_dtype_guard.evaluator.functions import KERAS_CALL
from tfx_dtype_guard.evaluator.models import LITE
from tfx_dtype_guard.evaluator.replay import replay
from tfx_dtype_guard.evidence import Evidence, ModelInfo
from tfx_dtype_guard.evidence.counts import RecordId
from tfx_dtype_guard.evidence.failure import FailureKind
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.examples.decode import infer_kinds
from tfx_dtype_guard.examples.rows import MAX_BATCH_BYTES, MAX_BATCH_ROWS, Rows, head
from tfx_dtype_guard.profiling.pairing import correlation
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.scan import beam_job
from tfx_dtype_guard.scan.batch import Scanner

SAMPLE_ROWS = 1000
_FIRST_WITNESSES = 4
_QUERY_WITNESSES = 64  # a ranking metric needs whole queries


class Probe:
    def __init__(self, job: CheckRequest, plan: Plan) -> None:
        self._job = job
        sample, self._whole = head(job, SAMPLE_ROWS)
        self._kinds = infer_kinds(job, sample)
        self._session = BatchExtractor(job, plan, load_models(job, {}), self._kinds)
        self._batch_rows = self._fit_batch(sample)
        if len(sample) > (most := max(self._batch_rows, min(64, 2 * self._batch_rows))):
            sample, self._whole = sample.first(most), False
        self._sample = sample
        self._failing: dict[RecordId, Any] = {}  # witnesses of the full scan, which trials see too

        scan, good = self._scan(self._session, sample)
        done = extract_most(self._session, good)
        graph = TransformGraph(job.transform_graph) if job.transform_graph else None
        self._survey = SampleOutputs(self._session, done.rows if done else good.first(0), graph, self._batch_rows)
        evidence = self._evidence(self._session, self._survey, scan, done)
        self.first_look = replace(evidence, export=export.inspect(job, self._survey, evidence))

    def _fit_batch(self, sample: Rows) -> int:
        """Rows in a batch, so that its records, its outputs and the model's widest layer stay within the bound."""
        first = extract_most(self._session, sample.first(1)) if len(sample) else None
        layers = [widest_row(model.path) // 4 for model in self._session.models.values() if model.loaded is not None]
        row_bytes = max(1, int(sample.sizes.mean()) if len(sample) else 0, first.output_bytes if first else 0, *layers)
        return max(1, min(MAX_BATCH_ROWS, MAX_BATCH_BYTES // row_bytes))

    def _scan(self, session: BatchExtractor, rows: Rows) -> tuple[Scan, Rows]:
        """The Evaluator's first batch is one row, so ours is too."""
        scanner = Scanner(session, self._batch_rows)
        parts = [rows.take(at) for at in np.split(np.arange(len(rows)), [1]) if len(at)]
        scan = sum(map(scanner.scan, parts), Scan())
        good = [i for i, place in enumerate(map(tuple, rows.record_ids.tolist())) if place not in scanner.bad]
        if scanner.batch_rows < self._batch_rows:  # the model takes no more at once
            self._batch_rows = scanner.batch_rows
            del good[scanner.batch_rows :]
        return scan, rows.take(good)

    def full_scan(self, arguments: Sequence[str], scratch: str | None, progress: beam_job.Progress) -> Evidence:
        session, first = self._session, self.first_look
        transformed = {key for model in first.models.values() for key in model.transformed}
        session.unseen = session.keys - first.features - transformed
        scan = beam_job.scan_all(session, self._batch_rows, arguments, scratch, progress)
        alone = {cause: tally for cause, tally in first.scan.failures.items() if cause not in scan.failures}
        scan += Scan(failures=alone)  # what only a batch of one shows
        self._failing = dict(scan.records)
        same_rows = scan.records.keys() == first.scan.records.keys()
        complete = not scan.skipped and not any(cause.kind == FailureKind.UNREADABLE_FILE for cause in scan.failures)
        replayed = first.replay if same_rows else replay(session, self._witnesses(session, scan))
        return replace(first, scan=replace(scan, records={}), complete=complete, replay=replayed)

    def trial(self, config: Any, plan: Plan) -> Evidence:
        """Another config, on the sample and the rows that the full scan singled out."""
        job = replace(self._job, config=config.SerializeToString())
        session = BatchExtractor(job, plan, self._session.models, self._kinds)
        session.unseen = self._session.unseen & session.keys
        scan, good = self._scan(session, Rows.of(dict(sorted((self._sample.by_place() | self._failing).items()))))
        survey = self._survey
        done = extract_most(session, survey.rows if len(survey.rows) else good)
        if done and not len(survey.rows):  # the given config failed on every row
            survey = SampleOutputs(session, done.rows, survey.graph, self._batch_rows)
        evidence = replace(self._evidence(session, survey, scan, done), export=self.first_look.export)
        return self._explain(session, survey, done, evidence)

    def explained(self, evidence: Evidence) -> Evidence:
        """Adds what it takes to name a better label. It is worth the time only where there is a finding."""
        return self._explain(self._session, self._survey, extract_most(self._session, self._survey.rows), evidence)

    def _explain(
        self, session: BatchExtractor, survey: SampleOutputs, done: ExtractedBatch | None, evidence: Evidence
    ) -> Evidence:
        predicts_with = evidence.models[survey.name].predicts_with
        pairs = [key for key in session.pairs if key[0] == survey.name]
        options = {key: survey.options(session, done, key, predicts_with) for key in pairs} if done else {}
        if survey.graph is None:
            return replace(evidence, options=options)
        return replace(
            evidence, options=options, graph_inputs=frozenset(survey.graph.inputs), graph_outputs=survey.graph.outputs
        )

    def _witnesses(self, session: BatchExtractor, scan: Scan) -> Rows:
        first = _QUERY_WITNESSES if any(metric.query_key for metric in session.plan.metrics) else _FIRST_WITNESSES
        records = self._sample.first(first).by_place() | dict(scan.records)
        return Rows.of(dict(sorted(records.items())))

    def _evidence(
        self, session: BatchExtractor, survey: SampleOutputs, scan: Scan, done: ExtractedBatch | None
    ) -> Evidence:
        job = self._job
        features = frozenset(session.decoder.kinds) | frozenset(session.decoder.representations)
        columns = {key: session.columns(done, key) for key in session.pairs} if done else {}
        agreements = {key: correlation(label, scores) for key, (label, scores, *_) in columns.items()}
        models = {name: self._loaded(session, name, done, set(features)) for name in session.models}

        candidate = models[survey.name]
        labels = [
            (candidate.transformed[key], key)
            for key in session.plan.model(survey.name).all_keys("label")
            if key in candidate.transformed
        ]
        labels = [(function, key) for function, key in labels if function in (*candidate.signatures, *candidate.layers)]
        inputs = survey.inputs_of(candidate.predicts_with) if labels else frozenset()
        sources = {key: tuple(sorted(survey.sources(f).get(key, frozenset()) - inputs)) for f, key in labels}
        if own := [key for key in columns if key[0] == survey.name and columns[key][1].dense is not None]:
            unasked = (
                candidate.predicts_with in (KERAS_CALL, "predict") and not session.plan.model(survey.name).signature
            )
            served = survey.served_correlation(own[0][1], *columns[own[0]][:2]) if unasked else None
            models[survey.name] = replace(candidate, correlation=agreements[own[0]], served_correlation=served)
        return Evidence(
            plan=session.plan,
            examples=job.examples,
            has_module=bool(job.module_file or job.module_path),
            files=job.files,
            absent_splits=job.absent_splits,
            features=features,
            outside_schema=frozenset(self._kinds) - features,
            models=models,
            compiled=session.compiled_metrics,
            scan=scan,
            complete=self._whole and not scan.skipped,
            sample_rows=len(survey.rows),
            replay=replay(session, self._witnesses(session, scan)),
            correlation=agreements,
            label_sources=sources,
            raw_labels={name: survey.raw_profile(name) for each in sources.values() for name in each[:1]},
            class_names={key: survey.class_names(function, key) for function, key in labels},
        )

    def _loaded(self, session: BatchExtractor, name: str, done: ExtractedBatch | None, features: set[str]) -> ModelInfo:
        model, function = session.models[name], session.prediction.get(name)
        declared = {
            key: f.name for f in session.preprocessing.get(name, ()) for key in model.signatures.get(f.name, ())
        }
        absent = tuple(session.absent[name])
        lite_inputs = session.lite.inputs(name) if session.lite and model.type == LITE else ()
        return ModelInfo(
            path=model.path,
            type=model.type,
            error=model.error,
            holds=model.holds,
            signatures=model.signatures,
            layers=model.layers,
            absent=absent,
            uncallable=tuple(each for each in absent if hasattr(model.loaded, each)),
            predicts_with=function.target(features) if function else "",
            transformed=(done.origins.get(name) or dict.fromkeys(done.transformed(name), "custom_extractors"))
            if done
            else declared,
            unfed=tuple(each for each in lite_inputs if each not in features),
        )
