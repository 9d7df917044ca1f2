"""The guard knows every stock metric, and TFMA's default specs."""

import inspect

import tensorflow_model_analysis  # noqa: F401  (registers its metrics)
import tf_keras
from tensorflow_model_analysis.metrics import metric_specs, metric_types

from tests.support.configs import config, custom_metric_config
from tests.support.evaluator import evaluate
from tests.support.inputs import ONE_SIGMOID, REGRESSION, check_arguments, run_check
from tests.support.reports import codes
from tfx_dtype_guard import check
from tfx_dtype_guard.evidence.requirements import CRASHES_ONLY, REQUIREMENTS


def test_every_metric_class_is_classified_or_listed_as_checked_for_crashes_only():
    keras = {
        name
        for module in (tf_keras.metrics, tf_keras.losses)
        for name, member in vars(module).items()
        if inspect.isclass(member)
    }
    every = {*metric_types.registered_metrics(), *keras} - {"Loss", "Reduction"}
    assert len(every) > 130
    assert every - {*REQUIREMENTS, *CRASHES_ONLY} == set()
    assert not CRASHES_ONLY & set(REQUIREMENTS)


def test_an_unclassified_metric_is_reported_as_such():
    report = run_check(eval_config=custom_metric_config(column=0))
    assert report.not_checked == ("`FirstScore`: checked for crashes only",)


def with_specs(specs, label):
    eval_config = config(metric="", label=label)
    eval_config.metrics_specs.extend(specs)
    return eval_config


def test_tfmas_default_specs_get_no_finding_on_sound_classifiers():
    binary = with_specs(metric_specs.default_binary_classification_specs(), "flag")
    by_class = (
        config(metrics_spec="binarize { class_ids { values: [0, 1, 2] } top_k_list { values: [1, 2] } }")
        .metrics_specs[0]
        .binarize
    )
    multi_class = with_specs(metric_specs.default_multi_class_classification_specs(binarize=by_class), "y")
    for arguments in (check_arguments(eval_config=binary, **ONE_SIGMOID), check_arguments(eval_config=multi_class)):
        assert check(**arguments).findings == ()
        assert not evaluate(**arguments).crash


def test_tfmas_default_regression_specs_only_warn_of_their_accuracy():
    report = run_check(eval_config=with_specs(metric_specs.default_regression_specs(), "price_scaled"), **REGRESSION)
    assert report.passed
    assert codes(report) == ["scores-for-class-ids"]
