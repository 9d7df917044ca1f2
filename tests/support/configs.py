"""Builds EvalConfigs from fragments of text format."""

from google.protobuf import text_format
from tensorflow_model_analysis.proto import config_pb2

# For a ModelSpec.

CALLS_TRANSFORM = 'preprocessing_function_names: "transform_features"'
WEIGHTED = 'example_weight_key: "weight"'


# For a MetricConfig.


def metric_settings(text):
    return f"config: '{text}'"


def at_least(bound):
    return f"threshold {{ value_threshold {{ lower_bound {{ value: {bound} }} }} }}"


def at_most(bound):
    return f"threshold {{ value_threshold {{ upper_bound {{ value: {bound} }} }} }}"


def change_threshold(direction=None, **bounds):
    direction_field = "" if direction is None else f"direction: {direction}"
    bound_fields = " ".join(f"{name} {{ value: {bound} }}" for name, bound in bounds.items())
    return f"threshold {{ change_threshold {{ {direction_field} {bound_fields} }} }}"


def per_slice_threshold(slicing_spec):
    return f"per_slice_thresholds {{ slicing_specs {{ {slicing_spec} }} {at_least(0.5)} }}"


# For a MetricsSpec.

MICRO_AVERAGE = "aggregate { micro_average: true }"


def binarize_class(class_id):
    return f"binarize {{ class_ids {{ values: {class_id} }} }}"


def binarize_top_k(k):
    return f"binarize {{ top_k_list {{ values: {k} }} }}"


def top_k_per_query(k):
    return f'query_key: "query" {binarize_top_k(k)}'


def threshold_by_name(name, bound="lower_bound"):
    return f'thresholds {{ key: "{name}" value {{ value_threshold {{ {bound} {{ value: 0.5 }} }} }} }}'


# For a SlicingSpec.


def city_is(city):
    return f'feature_values {{ key: "city" value: "{city}" }}'


# Whole configs.


def parse_config(text):
    return text_format.Parse(text, config_pb2.EvalConfig())


def config(
    metric="SparseCategoricalAccuracy", *, label="y", model_spec="", metric_config="", metrics_spec="", top_level=""
):
    """One model and one metric. An empty `metric` or `label` is left out. The other fragments go where they say."""
    label_key = f'label_key: "{label}"' if label else ""
    metrics = f'metrics_specs {{ metrics {{ class_name: "{metric}" {metric_config} }} {metrics_spec} }}'
    return parse_config(f"model_specs {{ {label_key} {model_spec} }} {metrics if metric else ''} {top_level}")


def sliced_config(slicing_spec, *, metric_config="", top_level=""):
    """A threshold on the accuracy, overall and on the given slices."""
    return config(
        metric_config=at_least(0.5) + metric_config,
        top_level=f"slicing_specs {{ }} slicing_specs {{ {slicing_spec} }} {top_level}",
    )


def ndcg_config(query_key, threshold="", gain_key="x"):
    settings = metric_settings(f'"gain_key": "{gain_key}", "top_k_list": [2]')
    return config("NDCG", label="flag", metric_config=settings + threshold, metrics_spec=f'query_key: "{query_key}"')


def custom_metric_config(column):
    """A metric from a user's module, which reads one column of the scores."""
    settings = metric_settings(f'"column": {column}')
    return config("FirstScore", metric_config=f'module: "tests.support.custom_metrics" {settings}')


def two_task_config(class_output="kind", model_spec=""):
    """For a model with one output for the class, and one for the flag."""
    return parse_config(f"""
        model_specs {{
          {model_spec}
          label_keys {{ key: "{class_output}" value: "y" }}
          label_keys {{ key: "flag" value: "flag" }}
        }}
        metrics_specs {{ output_names: "{class_output}" metrics {{ class_name: "SparseCategoricalAccuracy" }} }}
        metrics_specs {{ output_names: "flag" metrics {{ class_name: "AUC" }} }}
    """)


def two_number_config(model_spec):
    """For a regression with the outputs `price` and `days`."""
    return parse_config(f"""
        model_specs {{ {model_spec} }}
        metrics_specs {{ output_names: ["price", "days"] metrics {{ class_name: "MeanSquaredError" }} }}
    """)
