"""The models, as the Evaluator would load them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tfx_dtype_guard.evidence.plan import Metric, ModelPlan, Plan
from tfx_dtype_guard.evidence.text_enum import TextEnum

SERVING = "serving_default"
SERVING_FOLDER = "Format-Serving"  # where a Model artifact has its SavedModel
TFMA_FUNCTIONS = ("whitespace_tokenization",)  # a config calls one as `function@feature`


class ModelType(TextEnum):
    """TFMA's names. An Evaluator's module can bring others."""

    KERAS = "tf_keras"
    GENERIC = "tf_generic"
    LITE = "tf_lite"
    JS = "tf_js"
    STORED = "materialized_prediction"  # no model: a feature holds the predictions


class UnnamedFunction(TextEnum):
    """What stands in place of a function's name, where the thing that is called has none."""

    KERAS_MODEL = "the Keras model"
    TRANSFORM_GRAPH = "the TransformGraph"


class FolderContent(TextEnum):
    """What a model's folder holds in place of a SavedModel."""

    NESTED_MODELS = "models in folders of their own"
    KERAS_FILE = "a Keras file"
    CHECKPOINT = "a checkpoint"
    LITE_MODEL = "a TFLite model"
    FOREIGN_MODEL = "a pickle, or a model of another library"
    NO_MODEL = "no model"
    NO_FOLDER = "no such folder"


def quoted(function: str) -> str:
    """A function, for a message."""
    return str(function) if isinstance(function, UnnamedFunction) else f"`{function}`"


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    """What one model offers, and which of that the config makes the Evaluator call."""

    path: str = ""  # empty for stored predictions
    type: str = ""
    untrained: bool = False  # a rehearsal's: its predictions have their final form, and values that mean nothing
    linear_outputs: frozenset[str] = frozenset()  # of an untrained model: those with no activation; "" is a sole one
    load_error: str = ""
    folder_content: FolderContent | None = None  # where it doesn't load, and is no SavedModel
    has_own_loader: bool = False  # the `custom_eval_shared_model` of the Evaluator's module
    module_error: str = ""  # where it doesn't load: what the module's import raised, and the Evaluator ignores
    needs_keras_2: bool = False  # it is a Keras 2 export, and `tf.keras` is Keras 3, so it loads as a plain SavedModel
    signatures: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # with their outputs
    layers: tuple[str, ...] = ()  # attributes of a Keras model that the Evaluator can call, such as tft_layer
    compiled_metrics: tuple[Metric, ...] = ()  # which the Evaluator adds to the config's
    predicts_with: str = ""
    transformed: Mapping[str, str] = field(default_factory=dict)  # each transformed feature, with its function
    missing_functions: tuple[str, ...] = ()  # the config names them, and the Evaluator finds none
    uncallable_attributes: tuple[str, ...] = ()  # those of them that the model has as attributes all the same
    unfed_inputs: tuple[str, ...] = ()  # of a TFLite model: those that are named like no feature

    @property
    def functions(self) -> tuple[str, ...]:
        """All that a config can name as a preprocessing function."""
        return (*self.signatures, *self.layers)

    def signatures_returning(self, key: str) -> list[str]:
        return [name for name, outputs in self.signatures.items() if key in outputs]

    def other_predictors(self, model_plan: ModelPlan) -> list[str]:
        """The signatures that might give the predictions instead. One that preprocesses or returns a label does not."""
        taken = {self.predicts_with, *model_plan.functions, *self.transformed.values()}
        labels = model_plan.all_keys("label")
        return [name for name, outputs in self.signatures.items() if name not in taken and labels.isdisjoint(outputs)]


Models = Mapping[str, ModelInfo]  # by the name of the ModelSpec


def all_metrics(plan: Plan, models: Models | None) -> tuple[Metric, ...]:
    """The config's metrics, then those that are compiled into the models."""
    compiled = [metric for model in (models or {}).values() for metric in model.compiled_metrics]
    return (*plan.metrics, *compiled)
