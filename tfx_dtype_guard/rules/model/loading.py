"""Loading the model, and finding its functions"""

import posixpath
from collections.abc import Iterator
from dataclasses import replace

from tfx_dtype_guard.evidence.models import TFMA_FUNCTIONS, FolderContent, ModelInfo, Models, ModelType
from tfx_dtype_guard.evidence.plan import ModelPlan, Path, Plan
from tfx_dtype_guard.rules.core.edits import MAX_EDITS, TYPO_CUTOFF, Change, Edit, setting
from tfx_dtype_guard.rules.core.export_advice import EXPORT_SNIPPET, KERAS_2_HELP, KERAS_2_NOTE
from tfx_dtype_guard.rules.core.facts import config_fact
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule
from tfx_dtype_guard.words import did_you_mean, names, nearest

_LOADER = "custom_eval_shared_model"
_EXPORT_ADVICE = "export a SavedModel to `fn_args.serving_model_dir`"
_CONTENT_ADVICE = {
    FolderContent.LITE_MODEL: f'set model_type="{ModelType.LITE}"',
    FolderContent.NESTED_MODELS: "name one of those folders",
    FolderContent.FOREIGN_MODEL: f"give the Evaluator a `module_file` that defines `{_LOADER}` and `custom_extractors`",
}


@rule("model-unloadable", proved_by_sample=True, waivable=False)
def model_unloadable(plan: Plan, models: Models) -> Iterator[Problem]:
    """The Evaluator cannot load a model.

    It takes a SavedModel, which a Trainer writes to `fn_args.serving_model_dir`. Any other model, such as a pickle,
    needs a `module_file` that loads and calls it.

    Bad: `model.save("model.keras")`, or a checkpoint.
    Good: `tf.saved_model.save(model, fn_args.serving_model_dir, signatures)`
    """
    for model_plan in plan.models:
        model = models[model_plan.name]
        if model.load_error:
            yield _load_problem(model_plan, model)
    types = {model.type for model in models.values()}
    if len(types) > 1 and types & {ModelType.LITE, ModelType.JS}:
        yield Problem(
            headline="the Evaluator cannot compare a TFLite or TF.js model with one of another type",
            help="give both models one `model_type`",
        )


def _load_problem(model_plan: ModelPlan, model: ModelInfo) -> Problem:
    facts = {"model": model.path}
    if model.module_error:
        facts["module"] = f"its import raises, and the Evaluator goes on without it: {model.module_error}"
    return Problem(
        headline=_load_headline(model),
        help=_load_advice(model_plan, model),
        facts=facts,
        model=model_plan.role,
        step="prediction",
        explains=("model-raises",),  # the module's extractors load it too
        edits=_type_edits(model_plan, model),
    )


def _load_headline(model: ModelInfo) -> str:
    if model.folder_content is FolderContent.NO_FOLDER:
        folder = posixpath.basename(model.path)
        return f"the Evaluator loads the model from `{folder}`, and the artifact has no such folder"
    if model.has_own_loader:
        return f"the module's `{_LOADER}` does not load the model: {model.load_error}"
    if model.folder_content:
        return f"expected a SavedModel, but the folder holds {model.folder_content}"
    return f"the model does not load: {model.load_error}"


def _load_advice(model_plan: ModelPlan, model: ModelInfo) -> str:
    if model.folder_content is FolderContent.NO_FOLDER:
        return "export the model to that folder; an Importer's URI names the folder above it"
    if model.has_own_loader:
        return "mend that function, or have the Trainer write the file that it reads"
    if model.module_error:
        return "mend the module, so that it can be imported"
    if model.folder_content:
        return _CONTENT_ADVICE.get(model.folder_content, _EXPORT_ADVICE)
    if model_plan.model_type:
        return KERAS_2_HELP if model.needs_keras_2 else "remove `model_type`, or export that type"
    return _EXPORT_ADVICE


def _type_edits(model_plan: ModelPlan, model: ModelInfo) -> tuple[Edit, ...]:
    path = (*model_plan.path, "model_type")
    if model.folder_content is FolderContent.LITE_MODEL:
        return (setting(path, str(ModelType.LITE)),)
    if model_plan.model_type and not model.folder_content and not model.needs_keras_2:
        return (Edit("remove model_type", (Change(path),)),)
    return ()


@rule("function-not-found", proved_by_sample=True)
def function_not_found(plan: Plan, models: Models) -> Iterator[Problem]:
    """The config names a signature or a preprocessing function that the model doesn't have.

    An attribute such as `tft_layer` counts only where the Evaluator loads the model as Keras 2. A baseline model
    must have the function too.

    Bad: `preprocessing_function_names: "transform_feature"`
    Good: `preprocessing_function_names: "transform_features"`
    """
    for model_plan in plan.models:
        model = models[model_plan.name]
        for name in model.missing_functions:
            yield _missing_function(name, model_plan, model)


def _missing_function(name: str, model_plan: ModelPlan, model: ModelInfo) -> Problem:
    entry = next((entry for entry in model_plan.functions if entry.partition("@")[0] == name), None)
    if entry:
        path = (*model_plan.path, "preprocessing_function_names")
        edits = _preprocessing_edits(entry, path, model_plan, model)
    else:
        path = (*model_plan.path, "signature_name")
        edits = _signature_edits(name, path, model_plan, model)

    advice = "name one of those"
    snippet: tuple[str, ...] = ()
    if entry and entry != name:
        advice = f"before an @, name one of TFMA's own functions: {names(TFMA_FUNCTIONS)}"
    elif not edits:
        advice = "export the function as a signature"
        snippet = EXPORT_SNIPPET if entry else ()
    problem = Problem(
        headline=f"the model has no function `{name}`; it has {names(model.functions)}",
        help=did_you_mean(name, model.functions, advice),
        facts=config_fact(path),
        notes=_attribute_notes(name, model),
        snippet=snippet,
        model=model_plan.role,
        step="function" if entry else "prediction",
        edits=tuple(edits[:MAX_EDITS]),
    )
    if name in model.uncallable_attributes and model.needs_keras_2:
        return replace(problem, help=KERAS_2_HELP, notes=(*problem.notes, KERAS_2_NOTE), snippet=())
    return problem


def _preprocessing_edits(entry: str, path: Path, model_plan: ModelPlan, model: ModelInfo) -> list[Edit]:
    """Edits that mend a typo, or else try each signature that doesn't give the predictions."""
    name, _, feature = entry.partition("@")
    replacements = nearest(name, model.functions, TYPO_CUTOFF)
    if feature:
        replacements += [f"{function}@{feature}" for function in nearest(name, TFMA_FUNCTIONS, TYPO_CUTOFF)]
    spare = [signature for signature in model.signatures if signature != model.predicts_with]
    edits = []
    for replacement in replacements or spare:
        functions = [replacement if function == entry else function for function in model_plan.functions]
        edits.append(setting(path, functions))
    return edits


def _signature_edits(name: str, path: Path, model_plan: ModelPlan, model: ModelInfo) -> list[Edit]:
    """Edits that mend a typo, or else guess at the signature."""
    if similar := nearest(name, model.signatures, TYPO_CUTOFF):
        return [setting(path, signature) for signature in similar]
    return [setting(path, signature, guess=True) for signature in model.other_predictors(model_plan)]


def _attribute_notes(name: str, model: ModelInfo) -> tuple[str, ...]:
    if name not in model.uncallable_attributes:
        return ()
    note = (
        f"`{name}` is an attribute, which the Evaluator can call only on a model that it loads as "
        f"Keras 2, and it loads this one as {model.type}"
    )
    return (note,)
