"""Looks inside the candidate model's export. All of it works on the sample, so its cost doesn't grow with the rows."""

from dataclasses import replace

from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

from tfx_dtype_guard import files
from tfx_dtype_guard.diagnose import targets
from tfx_dtype_guard.diagnose.export import keras_reload, latent_faults
from tfx_dtype_guard.diagnose.export.candidate import Candidate, describe_candidate
from tfx_dtype_guard.diagnose.export.load_faults import find_load_faults
from tfx_dtype_guard.diagnose.export.narrowing import find_narrowings
from tfx_dtype_guard.diagnose.export.raw_feeds import find_raw_feed
from tfx_dtype_guard.diagnose.export.second_transform import find_second_transform
from tfx_dtype_guard.diagnose.export.serving import Reranking, find_labels_needed, measure_reranking
from tfx_dtype_guard.diagnose.export.skew import find_skews
from tfx_dtype_guard.diagnose.export.stale_assets import find_stale_assets
from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs
from tfx_dtype_guard.evaluator.graphs.saved_graph import read_meta_graph
from tfx_dtype_guard.evaluator.models import Model
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.export import ExportFiles, ExportRun, GraphFault, GraphFaultKind
from tfx_dtype_guard.evidence.models import UnnamedFunction
from tfx_dtype_guard.request import CheckRequest


def inspect(request: CheckRequest, sample: SampleOutputs, evidence: Evidence) -> tuple[Evidence, Candidate | None]:
    """Adds the parts `export_files`, `export_run` and `targets`, as far as the export allows.

    It also returns the candidate model, where that could be run.
    """
    model = sample.model
    if not request.targets:
        evidence = replace(evidence, targets=())
    if not model.path:  # stored predictions have no export that could be wrong
        return replace(evidence, export_files=ExportFiles(), export_run=ExportRun()), None

    meta_graph = model.meta_graph
    faults = (*_find_model_faults(model, meta_graph), *_find_transform_faults(request))
    if model.error and (faults or meta_graph is None):  # Keras would only fail the same way
        return replace(evidence, export_files=ExportFiles(graph_faults=faults)), None

    reloaded = keras_reload.reload(model, meta_graph)
    export_files = ExportFiles(graph_faults=faults, reload_fault=reloaded.fault)
    evidence = replace(evidence, export_files=export_files)
    if model.loaded is None or not len(sample.rows) or export_files.faults_of(GraphFaultKind.CALLBACK):
        return evidence, None

    candidate = describe_candidate(request, sample, evidence, reloaded.keras, meta_graph)
    export_run = _run_export(request, candidate)
    target_runs = tuple(
        targets.run(target, signature, sample, candidate.transformed_features())
        for target, signature in request.targets.items()
    )
    return replace(evidence, export_run=export_run, targets=target_runs), candidate


def add_narrowings(evidence: Evidence, candidate: Candidate, other_rows: SampleOutputs) -> Evidence:
    """Adds the casts that lose values of other rows than the sample's, where they are new or worse."""
    export_run = evidence.export_run
    assert export_run is not None
    graph_outputs = other_rows.outputs(UnnamedFunction.TRANSFORM_GRAPH) if candidate.graph_outputs else {}
    narrowings = {narrowing.feature: narrowing for narrowing in export_run.narrowings}
    for narrowing in find_narrowings(replace(candidate, sample=other_rows, graph_outputs=graph_outputs)):
        known = narrowings.get(narrowing.feature)
        if known is None or (narrowing.collides and not known.collides):
            narrowings[narrowing.feature] = narrowing
    return replace(evidence, export_run=replace(export_run, narrowings=tuple(narrowings.values())))


def _find_model_faults(model: Model, meta_graph: MetaGraphDef | None) -> list[GraphFault]:
    if meta_graph is None:
        return []
    faults = [
        *latent_faults.find_served_callbacks(meta_graph),
        *latent_faults.find_asset_faults(meta_graph, model.path),
    ]
    if model.error:
        faults += find_load_faults(meta_graph, model.path)
    return faults


def _find_transform_faults(request: CheckRequest) -> list[GraphFault]:
    if not request.transform_graph:
        return []
    meta_graph = read_meta_graph(files.join(request.transform_graph, "transform_fn"))
    if meta_graph is None:
        return []
    ops = latent_faults.find_callback_ops(meta_graph)
    return [GraphFault(GraphFaultKind.CALLBACK, op, in_transform=True) for op in ops]


def _run_export(request: CheckRequest, candidate: Candidate) -> ExportRun:
    narrowings = find_narrowings(candidate)
    skews = find_skews(candidate)
    reranking = Reranking() if request.untrained else measure_reranking(candidate)
    return ExportRun(
        rows=len(candidate.sample.rows),
        narrowings=narrowings,
        skews=skews.skews or find_stale_assets(request, candidate),
        reranked=reranking.share,
        raw_feed=None if request.untrained else find_raw_feed(candidate),
        second_transform=find_second_transform(candidate),
        labels_needed_to_serve=find_labels_needed(candidate),
        not_checked=skews.not_checked + reranking.not_checked,
    )
