"""The benchmark's workloads, by name."""

from dataclasses import replace
from functools import partial

import keras
import tf_keras

from benchmarks import data, models
from benchmarks.workload import SIGNATURES, Workload, one_metric

_SMALL_SIDE = 64
_MOBILENET_SIDE = 96
_BUDGET = 200


def _several_outputs(sizes: int) -> str:
    names = [f"size_{i}" for i in range(sizes)]
    label_keys = " ".join(f'label_keys {{ key: "{name}" value: "{name}_xf" }}' for name in names)
    output_names = " ".join(f'output_names: "{name}"' for name in names)
    return f"""
        model_specs {{ {SIGNATURES} label_keys {{ key: "kind" value: "label_xf" }} {label_keys} }}
        metrics_specs {{ output_names: "kind" metrics {{ class_name: "SparseCategoricalAccuracy" }} }}
        metrics_specs {{ {output_names} metrics {{ class_name: "MeanSquaredError" }} }}"""


def _full_config() -> str:
    """10 slicing specs and 8 metrics, with thresholds that use the baseline."""
    keys = ["string_0", "string_1", "string_2", "int_0", "int_1", "int_2", "int_3"]
    slices = ["", *(f'feature_keys: "{key}"' for key in keys)]
    slices += ['feature_keys: ["string_0", "string_1"]', 'feature_values { key: "string_2" value: "value_0" }']
    slicing_specs = " ".join(f"slicing_specs {{ {each} }}" for each in slices)
    return f"""
        model_specs {{ label_key: "label_xf" {SIGNATURES} }}
        metrics_specs {{
            metrics {{ class_name: "ExampleCount" }}
            metrics {{ class_name: "SparseCategoricalCrossentropy" }}
            metrics {{ class_name: "MultiClassConfusionMatrixPlot" }}
            metrics {{
                class_name: "SparseCategoricalAccuracy"
                threshold {{
                    value_threshold {{ lower_bound {{ value: 0.6 }} }}
                    change_threshold {{ direction: HIGHER_IS_BETTER absolute {{ value: -0.2 }} }}
                }}
            }}
        }}
        metrics_specs {{
            binarize {{ class_ids {{ values: 0 }} }}
            metrics {{ class_name: "AUC" }}
            metrics {{ class_name: "Precision" }}
            metrics {{ class_name: "Recall" }}
            metrics {{ class_name: "Calibration" }}
        }}
        {slicing_specs}"""


def _sliced_by(keys: int) -> str:
    """Each key has 100 values."""
    specs = " ".join(f'slicing_specs {{ feature_keys: "int_{i}" }}' for i in range(keys))
    bound = "threshold { value_threshold { lower_bound { value: 0.5 } } }"
    metric = f'metrics {{ class_name: "SparseCategoricalAccuracy" {bound} }}'
    return f'model_specs {{ label_key: "label_xf" {SIGNATURES} }} metrics_specs {{ {metric} }} {specs}'


_NARROW = Workload(large=1_000_000, columns=data.table, preprocessing_fn=data.transform_table, model=models.small)
_TEXT = Workload(
    large=300_000,
    columns=data.texts,
    preprocessing_fn=data.transform_texts,
    model=partial(models.small, classes=data.TAGS),
    config=one_metric("BinaryCrossentropy"),
)
_IMAGES = Workload(
    large=30_000,
    columns=partial(data.images, _SMALL_SIDE),
    preprocessing_fn=partial(data.transform_images, side=_SMALL_SIDE),
    model=models.small,
    floor_batch=512,
)
_MOBILENET = Workload(
    large=10_000,
    columns=partial(data.images, _MOBILENET_SIDE),
    preprocessing_fn=partial(data.transform_images, side=_MOBILENET_SIDE),
    model=partial(models.mobilenet, keras=tf_keras),
    floor_batch=16,
    max_predictions=_BUDGET,
)
_TRANSFORMER = replace(
    _TEXT, large=10_000, model=partial(models.transformer, keras=tf_keras), floor_batch=128, max_predictions=_BUDGET
)

WORKLOADS = {
    "narrow": _NARROW,
    "500-features": replace(_NARROW, large=50_000, columns=partial(data.table, floats=499, ints=0, strings=0)),
    "1000-classes": replace(
        _NARROW, large=300_000, columns=partial(data.table, classes=1000), model=partial(models.small, classes=1000)
    ),
    "text": _TEXT,
    "long-tailed-text": replace(
        _TEXT,
        large=100_000,
        columns=partial(data.texts, longest=2000),
        preprocessing_fn=partial(data.transform_texts, ragged=True),
        floor_batch=512,
    ),
    "images": _IMAGES,
    "two-outputs": replace(
        _NARROW, large=300_000, columns=partial(data.table, sizes=1), config=_several_outputs(1), baseline=True
    ),
    "60-outputs": replace(_NARROW, large=20_000, columns=partial(data.table, sizes=59), config=_several_outputs(59)),
    "full-config": replace(_NARROW, large=20_000, config=_full_config(), baseline=True),
    "2000-shards": replace(_NARROW, large=20_000, shards=2000),
    "every-row-bad": replace(_NARROW, spoiled=True),
    "mobilenet-keras-2": _MOBILENET,
    "mobilenet-keras-3": replace(_MOBILENET, model=partial(models.mobilenet, keras=keras)),
    "transformer-keras-2": _TRANSFORMER,
    "transformer-keras-3": replace(_TRANSFORMER, model=partial(models.transformer, keras=keras)),
}

_SLICEABLE = replace(_NARROW, large=100_000, columns=partial(data.table, ints=10))

TENFOLD = [
    {
        "6-outputs": replace(_NARROW, large=20_000, columns=partial(data.table, sizes=5), config=_several_outputs(5)),
        "60-outputs": WORKLOADS["60-outputs"],
    },
    {
        "100-slices": replace(_SLICEABLE, config=_sliced_by(1)),
        "1000-slices": replace(_SLICEABLE, config=_sliced_by(10)),
    },
    {"200-shards": replace(_NARROW, large=2000, shards=200), "2000-shards": WORKLOADS["2000-shards"]},
]

FOR_MEMORY = {
    "narrow": _NARROW,
    "growing-records": replace(_NARROW, large=20_000, notes=data.growing_notes),
    "one-long-row": replace(
        _TEXT,
        large=data.DISTINCT,
        columns=data.short_texts_and_one_long,
        preprocessing_fn=partial(data.transform_texts, ragged=True),
        model=partial(models.transformer, keras=tf_keras),
    ),
}
