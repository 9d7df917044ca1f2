"""Slicing specs, and the thresholds on them."""

from tests.evaluator.cases.case import Case, Evaluator
from tests.support.configs import city_is, config, per_slice_threshold, sliced_config
from tests.support.data import spoil
from tests.support.inputs import Inputs

CASES = [
    Case(
        code="slice-key-not-found",
        name="a misspelt feature",
        bad=Inputs(eval_config=sliced_config('feature_keys: "citty"')),
        near_miss=Inputs(eval_config=sliced_config('feature_keys: "city"')),
        evaluator=Evaluator.BLESSES,
        suggests_config=True,
    ),
    Case(
        code="empty-slice",
        name="a value in the wrong case",
        bad=Inputs(eval_config=sliced_config(city_is("oslo"))),
        near_miss=Inputs(eval_config=sliced_config(city_is("Oslo"))),
        evaluator=Evaluator.BLESSES,
        severity="warning",
    ),
    Case(
        code="empty-slice",
        name="with a threshold on it",
        bad=Inputs(
            eval_config=sliced_config('feature_keys: "city"', metric_config=per_slice_threshold(city_is("Rome")))
        ),
        near_miss=Inputs(
            eval_config=sliced_config('feature_keys: "city"', metric_config=per_slice_threshold(city_is("Lima")))
        ),
        evaluator=Evaluator.REJECTS,
    ),
    Case(
        code="threshold-slice-not-computed",
        name="no slicing spec gives the slice",
        bad=Inputs(eval_config=config(metric_config=per_slice_threshold('feature_keys: "city"'))),
        near_miss=Inputs(
            eval_config=sliced_config('feature_keys: "city"', metric_config=per_slice_threshold('feature_keys: "city"'))
        ),
        evaluator=Evaluator.REJECTS,
    ),
    Case(
        code="small-slice",
        name="under min_slice_size",
        bad=Inputs(
            eval_config=sliced_config(
                'feature_keys: ["city", "flag"]', top_level="options { min_slice_size { value: 31 } }"
            )
        ),
        near_miss=Inputs(
            eval_config=sliced_config(
                'feature_keys: ["city", "flag"]', top_level="options { min_slice_size { value: 30 } }"
            )
        ),
        evaluator=Evaluator.REJECTS,
    ),
    Case(
        code="slice-not-utf8",
        name="a Latin-1 value",
        bad=Inputs(
            eval_config=config(top_level='slicing_specs { feature_keys: "city" }'), data=spoil("city", b"K\xf6ln")
        ),
        near_miss=Inputs(data=spoil("city", "Köln")),
        evaluator=Evaluator.CRASHES,
        crash_says="Found non-UTF8 feature value",
        rows=1,
    ),
]
