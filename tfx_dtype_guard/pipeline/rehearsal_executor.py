"""What a DtypeRehearsal runs."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

from tfx import types
from tfx.components import Trainer
from tfx.dsl.io import fileio
from tfx.types import artifact_utils, standard_artifacts

from tfx_dtype_guard import files
from tfx_dtype_guard.api import check_options
from tfx_dtype_guard.pipeline import signature_gen
from tfx_dtype_guard.pipeline.artifact import Artifacts
from tfx_dtype_guard.pipeline.executor import read_options
from tfx_dtype_guard.pipeline.publishing import publish
from tfx_dtype_guard.pipeline.shipping import ShippedBeamExecutor
from tfx_dtype_guard.rehearsal.job import TrainerJob, run_trainer
from tfx_dtype_guard.rehearsal.no_model import report_failure
from tfx_dtype_guard.report import Report

# A Trainer and a guard share some names. `module_file` stays the Trainer's, since TFX's cache reads that file.
TRAINER_PREFIX = "trainer_"  # of the Trainer's inputs
EVALUATOR_PREFIX = "evaluator_"  # of the guard's module
MENDING_GRAPH = "mending_graph"  # the input of a SignatureGen between the Trainer and the Evaluator

_MODULE_PROPERTIES = ("module_file", "module_path")


def rename_guard_property(name: str) -> str:
    """Its name on a rehearsal."""
    return EVALUATOR_PREFIX + name if name in _MODULE_PROPERTIES else name


class Executor(ShippedBeamExecutor):
    """Trains a model for one step, checks it, deletes it and publishes the report."""

    def Do(self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: dict[str, Any]) -> None:
        def check(output: str) -> Report:
            with _temporary_folder(output) as folder:
                return self._rehearse(input_dict, exec_properties, folder, output)

        publish(check, input_dict, output_dict, exec_properties, rehearsal=True)

    def _rehearse(self, inputs: Artifacts, properties: dict[str, Any], folder: str, output: str) -> Report:
        started = time.perf_counter()
        job = _make_job(inputs, properties, folder)
        failure = run_trainer(job, properties["rehearsal_seconds"])

        model = _make_model(job.model)
        if MENDING_GRAPH in inputs and not failure:
            model = _mend(model, inputs[MENDING_GRAPH], files.join(folder, "mended"))

        # Only now, or a file of the Evaluator's module could hide one of the Trainer's.
        modules = {name: properties.get(rename_guard_property(name)) for name in _MODULE_PROPERTIES}
        with read_options(self, inputs | {"model": [model]}, properties | modules, output) as (options, faults):
            if failure:
                return report_failure(failure, options, seconds=time.perf_counter() - started)
            return check_options(options, faults, untrained=True)


@contextlib.contextmanager
def _temporary_folder(parent: str) -> Iterator[str]:
    """It is in the pipeline's own storage, as a trained model is, so Beam's workers can read it."""
    folder = files.join(parent, "temporary")
    fileio.makedirs(folder)
    try:
        yield folder
    finally:
        fileio.rmtree(folder)


def _make_job(inputs: Artifacts, properties: dict[str, Any], folder: str) -> TrainerJob:
    of_trainer = {key.removeprefix(TRAINER_PREFIX): inputs[key] for key in inputs if key.startswith(TRAINER_PREFIX)}
    return TrainerJob(
        inputs=artifact_utils.jsonify_artifact_dict(of_trainer),
        properties={name: properties[name] for name in Trainer.SPEC_CLASS.PARAMETERS if name in properties},
        model=files.join(folder, "model"),
        model_run=files.join(folder, "model_run"),
        trains_elsewhere=bool(properties["trains_elsewhere"]),
    )


def _make_model(uri: str) -> types.Artifact:
    """ML Metadata never sees it."""
    model = standard_artifacts.Model()
    model.uri = uri
    return model


def _mend(model: types.Artifact, graphs: list[types.Artifact], uri: str) -> types.Artifact:
    """What this raises, the real SignatureGen would raise after the training."""
    copy = _make_model(uri)
    signature_gen.Executor().Do({"trained_model": [model], "transform_graph": graphs}, {"model": [copy]}, {})
    return copy
