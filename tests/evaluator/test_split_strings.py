"""A string in place of a list gives one error, and the list as its fix."""

import pytest

from tests.support import models
from tests.support.configs import at_least, config, parse_config, per_slice_threshold, sliced_config, two_task_config
from tests.support.data import COLUMNS, FLAGS
from tests.support.evaluator import evaluate
from tests.support.inputs import WITH_BASELINE, Inputs, check_arguments, run_check
from tests.support.reports import codes

BY_CITY = 'feature_keys: "city"'
CROSSED = f"cross_slicing_specs {{ baseline_spec {{ }} slicing_specs {{ {BY_CITY} }} }}"
TWO_TASKS = Inputs(model=models.two_tasks, eval_config=two_task_config())


def split(eval_config, field, word):
    """The config as Python builds it from `field=word`."""
    return parse_config(str(eval_config).replace(f'{field}: "{word}"', f"{field}: {list(word)}"))


def with_threshold(eval_config):
    eval_config.metrics_specs[0].metrics[0].threshold.value_threshold.lower_bound.value = 0.5
    return eval_config


@pytest.mark.parametrize(
    ("field", "word", "sound"),
    [
        ("feature_keys", "city", Inputs(eval_config=sliced_config(BY_CITY))),
        (
            "feature_keys",
            "city",
            Inputs(eval_config=sliced_config(BY_CITY, metric_config=per_slice_threshold(BY_CITY))),
        ),
        ("feature_keys", "city", Inputs(eval_config=config(top_level=CROSSED))),
        ("feature_keys", "os", Inputs(eval_config=sliced_config('feature_keys: "os"'), data={"os": COLUMNS["city"]})),
        ("output_names", "kind", TWO_TASKS),
        (
            "output_names",
            "kind",
            TWO_TASKS | Inputs(baseline_model=models.two_tasks, eval_config=with_threshold(two_task_config())),
        ),
        ("output_names", "flag", TWO_TASKS | Inputs(model=lambda: models.keras_two_outputs(as_dict=True))),
        (
            "model_names",
            "candidate",
            WITH_BASELINE | Inputs(eval_config=config(metrics_spec='model_names: "candidate"')),
        ),
        ("values", "plots", Inputs(eval_config=config(top_level='options { disabled_outputs { values: "plots" } }'))),
    ],
    ids=["slices", "a threshold's too", "crossed", "short", "outputs", "both models'", "Keras's", "models", "options"],
)
def test_the_one_finding_restores_the_sound_config(field, word, sound):
    report = run_check(**sound | Inputs(eval_config=split(sound["eval_config"], field, word)))
    assert codes(report) == ["split-string"]
    assert parse_config(report.suggested_eval_config) == sound["eval_config"]


def test_the_evaluator_drops_the_slices():
    eval_config = split(sliced_config(BY_CITY), "feature_keys", "city")
    assert evaluate(**check_arguments(eval_config=eval_config)).slices == 1


def test_features_may_be_named_by_letters():
    eval_config = config(metric_config=at_least(0.5), top_level=f"slicing_specs {{ feature_keys: {list('age')} }}")
    assert codes(run_check(eval_config=eval_config, data=dict.fromkeys("age", FLAGS))) == []
