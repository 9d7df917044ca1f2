"""Looks inside the candidate's export. All of it works on the sample, so its cost doesn't grow with the rows."""

from dataclasses import replace

from tfx_dtype_guard import files
from tfx_dtype_guard.diagnose import targets
from tfx_dtype_guard.diagnose.export import keras_reload, saved_graph
from tfx_dtype_guard.diagnose.export.look import Look
from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.export import Export, GraphFault
from tfx_dtype_guard.request import CheckRequest


def inspect(job: CheckRequest, survey: SampleOutputs, evidence: Evidence) -> Export:
    model = survey.model
    if not model.path:
        return Export(not_checked=tuple(f"the {target} target: there is no model" for target in job.targets))
    faults = _graph_faults(job, survey)
    if model.error and faults:
        return Export(faults)
    keras, reload_fault = keras_reload.reload(model)
    export = Export(faults, reload_fault, rows=len(survey.rows))
    if model.loaded is None or not len(survey.rows) or any(fault.kind == "callback" for fault in faults):
        return replace(export, not_checked=tuple(f"the {t} target: the model did not run" for t in job.targets))

    look = Look(job, survey, evidence, keras if getattr(keras, "inputs", None) else None)
    return replace(
        export,
        narrowings=tuple(look.narrowings()),
        skews=tuple(look.skews()),
        reranked=look.reranked(),
        labels_needed_to_serve=look.labels_needed_to_serve(),
        targets=tuple(targets.run(target, name, survey, look.transformed) for target, name in job.targets.items()),
        not_checked=tuple(look.not_checked),
    )


def _graph_faults(job: CheckRequest, survey: SampleOutputs) -> tuple[GraphFault, ...]:
    model = survey.model
    faults = list(saved_graph.latent_faults(model.path, every_function=False))
    faults += saved_graph.load_faults(model.path) if model.error else []
    if job.transform_graph:
        in_graph = saved_graph.latent_faults(files.join(job.transform_graph, "transform_fn"), every_function=True)
        faults += [replace(fault, in_transform=True) for fault in in_graph if fault.kind == "callback"]
    return tuple(faults)
