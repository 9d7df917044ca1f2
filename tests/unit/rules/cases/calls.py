"""Loading and calling the model."""

from tests.unit.builder.columns import (
    IDS,
    MISSING,
    ROWS,
)
from tests.unit.builder.pieces import (
    failure,
    first_rows,
    slicing,
)
from tests.unit.rules.case import NO_RUN, Case, signatures
from tfx_dtype_guard.evidence.failure import FailureKind
from tfx_dtype_guard.evidence.models import FolderContent, ModelType, UnnamedFunction
from tfx_dtype_guard.evidence.sample import ServedPredictions


def unloadable(**model):
    return NO_RUN | {
        "model": {"load_error": "SavedModel file does not exist", "signatures": {}, "predicts_with": "", **model}
    }


def failing(kind, detail="", **fields):
    """Keywords for a model that fails on every row, and has a second signature to try."""
    return NO_RUN | {
        "failures": failure(kind, detail, rows=ROWS, **fields),
        "model": {"signatures": signatures(from_examples=("output_0",))},
    }


def calling(function, **model):
    """Keywords for a config that names a preprocessing function which the model lacks."""
    return {"spec": {"functions": (function,)}, "model": {"missing_functions": (function.partition("@")[0],), **model}}


def correlations(evaluated, served, rows=ROWS):
    return {"sample": {"served": ServedPredictions(evaluated=evaluated, served=served), "rows": rows}}


NO_FAILURES = {"failures": {}}
LITE = {"model": {"type": ModelType.LITE}}
WITH_TRANSFORM = signatures(transform_features=("label_xf",))
REQUIRED = "is required but could not be found"

CASES = [
    Case("model-unloadable", "a damaged SavedModel", bad=unloadable(), near_misses=[{"model": {}}]),
    Case("model-unloadable", "a Keras file", bad=unloadable(folder_content=FolderContent.KERAS_FILE)),
    Case("model-unloadable", "a TFLite model", bad=unloadable(folder_content=FolderContent.LITE_MODEL)),
    Case("model-unloadable", "the folder above the models", bad=unloadable(folder_content=FolderContent.NESTED_MODELS)),
    Case("model-unloadable", "an imported bare SavedModel", bad=unloadable(folder_content=FolderContent.NO_FOLDER)),
    Case("model-unloadable", "the wrong model_type", bad=unloadable() | {"spec": {"model_type": "tf_keras"}}),
    Case("model-unloadable", "a pickle", bad=unloadable(folder_content=FolderContent.FOREIGN_MODEL)),
    Case("model-unloadable", "the module's loader", bad=unloadable(has_own_loader=True, load_error="KeyError")),
    Case("model-unloadable", "the module's import", bad=unloadable(module_error="module 'os' has no attribute 'x'")),
    Case(
        "model-unloadable",
        "tf_keras, under Keras 3",
        bad=unloadable(needs_keras_2=True) | {"spec": {"model_type": "tf_keras"}},
    ),
    Case("model-unloadable", "the baseline", bad=NO_RUN | {"baseline": unloadable()}),
    Case(
        "model-unloadable",
        "TFLite beside another type",
        bad={"baseline": LITE},
        near_misses=[LITE, {"baseline": {"model": {"type": ModelType.KERAS}}}],
    ),
    Case(
        "function-not-found",
        "a misspelled function",
        bad=calling("transform_feature", signatures=WITH_TRANSFORM),
        near_misses=[{"spec": {"functions": ("transform_features",)}, "model": {"signatures": WITH_TRANSFORM}}],
    ),
    Case("function-not-found", "one of TFMA's, misspelled", bad=calling("whitespace_tokenisation@text")),
    Case("function-not-found", "none of TFMA's", bad=calling("lowercase@text")),
    Case(
        "function-not-found",
        "a layer, under Keras 3",
        bad=calling("tft_layer", uncallable_attributes=("tft_layer",), needs_keras_2=True),
    ),
    Case("function-not-found", "a name like no other", bad=calling("prepare", signatures=WITH_TRANSFORM)),
    Case(
        "function-not-found",
        "none is exported, so the label, the weight and a slice are missing too",
        bad=calling("transform_features")
        | {
            "labels": MISSING,
            "label_key": "label_xf",
            "weights": MISSING,
            "plan": {"computed_slices": (slicing("island_xf"),)},
            "scan": {"rows_with_key": {"island_xf": first_rows(0)}},
        },
    ),
    Case(
        "function-not-found",
        "an attribute that the Evaluator can't call",
        bad=calling("tft_layer", uncallable_attributes=("tft_layer",)),
    ),
    Case(
        "function-not-found",
        "a misspelled signature",
        bad=NO_RUN
        | {
            "spec": {"signature": "serving_defualt"},
            "model": {"missing_functions": ("serving_defualt",), "predicts_with": ""},
        },
    ),
    Case(
        "function-not-found",
        "a signature like no other",
        bad=NO_RUN | {"spec": {"signature": "score"}, "model": {"missing_functions": ("score",), "predicts_with": ""}},
    ),
    Case(
        "function-not-found",
        "a signature, with no other to try",
        bad=NO_RUN
        | {
            "spec": {"signature": "score"},
            "model": {"missing_functions": ("score",), "predicts_with": "", "signatures": {}},
        },
    ),
    Case(
        "input-not-a-feature",
        "a misspelled input",
        bad=failing(FailureKind.UNFED_INPUT, features=("bill_len",)),
        near_misses=[NO_FAILURES],
    ),
    Case(
        "input-not-a-feature",
        "an output of Transform",
        bad=failing(FailureKind.UNFED_INPUT, features=("bill_length_xf",)) | {"graph_outputs": ["bill_length_xf"]},
    ),
    Case(
        "input-not-a-feature",
        "of a TFLite model",
        bad={"model": {"type": ModelType.LITE, "predicts_with": "", "unfed_inputs": ("x",)}},
        near_misses=[LITE],
    ),
    Case(
        "input-mismatch",
        "another dtype",
        bad=failing(FailureKind.INPUT_MISMATCH, "takes int64, but the feature is float32", features=("bill_length",)),
        near_misses=[NO_FAILURES],
    ),
    Case(
        "input-mismatch",
        "a feature that some rows lack",
        bad={"failures": failure(FailureKind.UNFED_INPUT, features=("bill_length",))},
    ),
    Case(
        "input-mismatch",
        "the parser requires it",
        bad={"failures": failure(FailureKind.PARSE_ERROR, REQUIRED, features=("bill_length",))},
    ),
    Case(
        "input-mismatch",
        "a raw parser on transformed examples",
        bad=failing(FailureKind.PARSE_ERROR, REQUIRED, features=("raw_length",))
        | {"graph_outputs": ["bill_length", "label"]},
    ),
    Case(
        "input-mismatch",
        "a parser of transformed features on raw examples",
        bad=failing(FailureKind.PARSE_ERROR, REQUIRED, features=("bill_length_xf",))
        | {"graph_outputs": ["bill_length_xf"]},
    ),
    Case("no-raw-records", "for the signature", bad=failing(FailureKind.NO_RECORDS), near_misses=[NO_FAILURES]),
    Case("no-raw-records", "for the default preprocessing", bad=failing(FailureKind.NO_RECORDS, function="")),
    Case("fixed-batch-size", "256 rows", bad=failing(FailureKind.FIXED_BATCH_SIZE, "256"), near_misses=[NO_FAILURES]),
    Case(
        "batch-of-one",
        "an output loses its batch axis",
        bad=failing(FailureKind.BATCH_OF_ONE, "of shape [3]", output="output_0"),
        near_misses=[NO_FAILURES],
    ),
    Case(
        "batch-of-one",
        "a preprocessing function raises",
        bad=failing(FailureKind.BATCH_OF_ONE, "Matrix size-incompatible", function="transform_features"),
    ),
    Case(
        "no-batch-axis",
        "a scalar",
        bad=failing(FailureKind.NO_BATCH_AXIS, "of shape []", output="version"),
        near_misses=[NO_FAILURES],
    ),
    Case(
        "no-batch-axis",
        "a Keras model's list of outputs",
        bad=failing(
            FailureKind.NO_BATCH_AXIS,
            "a list",
            function=UnnamedFunction.KERAS_MODEL,
            output=UnnamedFunction.KERAS_MODEL,
        )
        | {"model": {"predicts_with": UnnamedFunction.KERAS_MODEL}},
    ),
    Case(
        "unknown-rank-input",
        "an input with no shape",
        bad=failing(FailureKind.UNKNOWN_RANK, "In[0] is not a matrix", features=("bill_length",)),
        near_misses=[NO_FAILURES],
    ),
    Case(
        "model-raises",
        "on two rows",
        bad={
            "failures": failure(FailureKind.RAISES, "indices[0] is not in range"),
            "model": {"signatures": signatures(from_examples=("output_0",))},
        },
        near_misses=[NO_FAILURES],
    ),
    Case(
        "model-raises",
        "the baseline",
        bad={"failures": failure(FailureKind.RAISES, "indices[0] is not in range", model="baseline"), "baseline": {}},
    ),
    Case(
        "model-raises",
        "a custom extractor, of neither model",
        bad={"failures": failure(FailureKind.RAISES, "KeyError", function="custom_extractors"), "baseline": {}},
    ),
    Case(
        "model-raises",
        "a custom extractor that groups rows",
        bad={"failures": failure(FailureKind.RAISES_ON_GROUPS, "ValueError", function="custom_extractors")},
    ),
    Case(
        "signature-bypassed",
        "the bare Keras model",
        bad=correlations(0.5, 0.56) | {"model": {"predicts_with": UnnamedFunction.KERAS_MODEL}},
        near_misses=[correlations(0.5, 0.54), correlations(0.5, 0.56, rows=25)],
    ),
    Case(
        "signature-bypassed",
        "`predict`, whose classes then seem out of order",
        bad=correlations(-0.5, 1) | {"model": {"predicts_with": "predict"}, "labels": (IDS + 1) % 3, "baseline": {}},
    ),
]
