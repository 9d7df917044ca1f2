"""Looks inside the candidate model's export. All of it works on the sample, so its cost doesn't grow with the rows."""

from dataclasses import replace

from tfx_dtype_guard import files
from tfx_dtype_guard.diagnose import targets
from tfx_dtype_guard.diagnose.export import keras_reload, saved_graph
from tfx_dtype_guard.diagnose.export.look import Look
from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs
from tfx_dtype_guard.evaluator.models import Model
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.export import ExportFiles, ExportRun, GraphFault, GraphFaultKind
from tfx_dtype_guard.request import CheckRequest


def inspect(request: CheckRequest, sample: SampleOutputs, evidence: Evidence) -> Evidence:
    """Adds the parts `export_files`, `export_run` and `targets`, as far as the export allows."""
    model = sample.model
    if not request.targets:
        evidence = replace(evidence, targets=())
    if not model.path:  # stored predictions have no export that could be wrong
        return replace(evidence, export_files=ExportFiles(), export_run=ExportRun())

    faults = _graph_faults(request, model)
    if model.error and faults:  # they say why it doesn't load, and Keras would only fail the same way
        return replace(evidence, export_files=ExportFiles(graph_faults=faults))
    keras, reload_fault = keras_reload.reload(model)
    export_files = ExportFiles(graph_faults=faults, reload_fault=reload_fault)
    evidence = replace(evidence, export_files=export_files)
    if model.loaded is None or not len(sample.rows) or export_files.faults_of(GraphFaultKind.CALLBACK):
        return evidence

    look = Look(request, sample, evidence, keras if getattr(keras, "inputs", None) else None)
    export_run = ExportRun(
        rows=len(sample.rows),
        narrowings=tuple(look.narrowings()),
        skews=tuple(look.skews()),
        reranked=look.reranked(),
        labels_needed_to_serve=look.labels_needed_to_serve(),
        not_checked=tuple(look.not_checked),
    )
    runs = tuple(targets.run(target, name, sample, look.transformed) for target, name in request.targets.items())
    return replace(evidence, export_run=export_run, targets=runs)


def _graph_faults(request: CheckRequest, model: Model) -> tuple[GraphFault, ...]:
    faults = list(saved_graph.latent_faults(model.path, every_function=False))
    if model.error:
        faults += saved_graph.load_faults(model.path)
    if request.transform_graph:
        in_graph = saved_graph.latent_faults(files.join(request.transform_graph, "transform_fn"), every_function=True)
        faults += [replace(fault, in_transform=True) for fault in in_graph if fault.kind is GraphFaultKind.CALLBACK]
    return tuple(faults)
