import inspect

import tensorflow_model_analysis  # noqa: F401  (registers its metrics)
import tf_keras
from tensorflow_model_analysis.metrics import metric_specs, metric_types

from tests.support import cases
from tests.support.configs import config
from tests.support.evaluator import evaluate
from tests.support.reports import codes
from tfx_dtype_guard import check
from tfx_dtype_guard.evidence.requirements import CRASHES_ONLY, REQUIREMENTS


def test_every_metric_class_is_classified_or_listed_as_checked_for_crashes_only():
    keras = {
        name
        for module in (tf_keras.metrics, tf_keras.losses)
        for name, each in vars(module).items()
        if inspect.isclass(each)
    }
    every = {*metric_types.registered_metrics(), *keras} - {"Loss", "Reduction"}
    assert len(every) > 130 and every - {*REQUIREMENTS, *CRASHES_ONLY} == set()
    assert not CRASHES_ONLY & set(REQUIREMENTS)


def test_an_unclassified_metric_is_reported_as_such():
    assert check(**cases.arguments(**cases.custom(0))).not_checked == ("`FirstScore`: checked for crashes only",)


def with_specs(specs, label):
    eval_config = config("", label)
    eval_config.metrics_specs.extend(specs)
    return eval_config


def test_tfmas_default_specs_get_no_finding_on_sound_classifiers():
    binary = with_specs(metric_specs.default_binary_classification_specs(), "flag")
    by_class = (
        config(spec="binarize { class_ids { values: [0, 1, 2] } top_k_list { values: [1, 2] } }")
        .metrics_specs[0]
        .binarize
    )
    multi_class = with_specs(metric_specs.default_multi_class_classification_specs(binarize=by_class), "y")
    for arguments in (cases.arguments(binary, **cases.BINARY), cases.arguments(multi_class)):
        assert check(**arguments).findings == () and not evaluate(**arguments).crash


def test_tfmas_default_regression_specs_only_warn_of_their_accuracy():
    report = check(
        **cases.arguments(with_specs(metric_specs.default_regression_specs(), "price_scaled"), **cases.PRICED)
    )
    assert report.passed and codes(report) == ["scores-for-class-ids"]
