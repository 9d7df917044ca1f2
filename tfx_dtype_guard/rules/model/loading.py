"""Loading the model, and finding its functions"""

import posixpath
from collections.abc import Iterator

from tfx_dtype_guard.evidence.models import FolderContent, ModelInfo, Models, ModelType
from tfx_dtype_guard.evidence.plan import ModelPlan, Path, Plan
from tfx_dtype_guard.rules.core.edits import MAX_EDITS, TYPO_CUTOFF, Edit, setting
from tfx_dtype_guard.rules.core.export_advice import EXPORT_SNIPPET
from tfx_dtype_guard.rules.core.facts import config_fact
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule
from tfx_dtype_guard.words import did_you_mean, names, nearest


@rule("model-unloadable", proved_by_sample=True, waivable=False)
def model_unloadable(plan: Plan, models: Models) -> Iterator[Problem]:
    """The Evaluator cannot load a model.

    It takes a SavedModel, which a Trainer writes to `fn_args.serving_model_dir`.

    Bad: `model.save("model.keras")`, or a checkpoint.
    Good: `tf.saved_model.save(model, fn_args.serving_model_dir, signatures)`
    """
    for model_plan in plan.models:
        model = models[model_plan.name]
        if model.load_error:
            yield Problem(
                headline=_load_headline(model),
                help=_load_advice(model_plan, model),
                facts={"model": model.path},
                model=model_plan.role,
                step="prediction",
            )
    types = {model.type for model in models.values()}
    if len(types) > 1 and types & {ModelType.LITE, ModelType.JS}:
        yield Problem(
            headline="the Evaluator cannot compare a TFLite or TF.js model with one of another type",
            help="give both models one `model_type`",
        )


def _load_headline(model: ModelInfo) -> str:
    if model.folder_content is FolderContent.NO_FOLDER:
        folder = posixpath.basename(model.path)
        return f"the Evaluator loads the model from `{folder}`, and the artifact has no such folder"
    if model.folder_content:
        return f"expected a SavedModel, but the folder holds {model.folder_content}"
    return f"the model does not load: {model.load_error}"


def _load_advice(model_plan: ModelPlan, model: ModelInfo) -> str:
    if model.folder_content is FolderContent.NO_FOLDER:
        return "export the SavedModel to that folder; an Importer's URI names the folder above it"
    if model.folder_content is FolderContent.LITE_MODEL:
        return f'set model_type="{ModelType.LITE}"'
    if model.folder_content is FolderContent.NESTED_MODELS:
        return "name one of those folders"
    if model_plan.model_type:
        return "remove `model_type`, or export that type"
    return "export a SavedModel to `fn_args.serving_model_dir`"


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
    is_listed = name in model_plan.functions
    # One of TFMA's own functions is listed as function@feature.
    is_listed_with_feature = any(function.partition("@")[0] == name for function in model_plan.functions)
    if is_listed or is_listed_with_feature:
        path = (*model_plan.path, "preprocessing_function_names")
        edits = _preprocessing_edits(name, path, model_plan, model)
    else:
        path = (*model_plan.path, "signature_name")
        edits = _signature_edits(name, path, model_plan, model)
    return Problem(
        headline=f"the model has no function `{name}`; it has {names(model.functions)}",
        help=did_you_mean(
            name, model.functions, "name one of those" if edits else "export the function as a signature"
        ),
        facts=config_fact(path),
        notes=_attribute_notes(name, model),
        snippet=EXPORT_SNIPPET if is_listed and not edits else (),
        model=model_plan.role,
        step="function" if is_listed else "prediction",
        edits=tuple(edits[:MAX_EDITS]),
    )


def _preprocessing_edits(name: str, path: Path, model_plan: ModelPlan, model: ModelInfo) -> list[Edit]:
    """Edits that mend a typo, or else try each signature that doesn't give the predictions."""
    similar = nearest(name, model.functions, TYPO_CUTOFF)
    spare = [signature for signature in model.signatures if signature != model.predicts_with]
    edits = []
    for replacement in similar or spare:
        functions = [replacement if function == name else function for function in model_plan.functions]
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
