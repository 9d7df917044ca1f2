"""Applying an edit to a config."""

import pytest

from tests.unit.engine.made_up import config, fields_of
from tfx_dtype_guard.engine.config_edits import edited
from tfx_dtype_guard.rules.core.edits import Change, Edit

LABEL_KEY = ("model_specs", 0, "label_key")


def after(given, *changes, both_models=True):
    return fields_of(edited(given, Edit("edit it", changes), both_models=both_models))


def test_the_given_config_stays_as_it_was():
    given = config(model_specs=[{"label_key": "old"}])
    assert after(given, Change(LABEL_KEY, "new")) == {"model_specs": [{"label_key": "new"}]}
    assert fields_of(given) == {"model_specs": [{"label_key": "old"}]}


def test_a_config_with_no_model_spec_gets_the_one_that_tfma_adds():
    assert after(config(), Change(LABEL_KEY, "new")) == {"model_specs": [{"label_key": "new"}]}


def test_missing_messages_are_made_and_false_is_a_value():
    assert after(config(), Change(("options", "include_default_metrics"), False))["options"] == {
        "include_default_metrics": False
    }


def test_a_change_with_no_value_clears_the_field_if_it_is_set():
    given = config(model_specs=[{"name": "a", "label_key": "old"}])
    assert after(given, Change(LABEL_KEY), Change(("model_specs", 0, "model_type"))) == {"model_specs": [{"name": "a"}]}


def test_a_source_is_read_from_the_config_as_it_was_given():
    old, new = ("options", "old"), ("options", "new")
    assert after(config(options={"old": "x"}), Change(old), Change(new, source=old))["options"] == {"new": "x"}


@pytest.mark.parametrize(
    ("baseline_key", "both_models", "becomes"),
    [("old", True, "new"), ("its own", True, "its own"), ("old", False, "old")],
)
def test_the_other_model_follows_only_where_it_had_the_same_value(baseline_key, both_models, becomes):
    given = config(model_specs=[{"label_key": "old"}, {"label_key": baseline_key}])
    specs = after(given, Change(LABEL_KEY, "new"), both_models=both_models)["model_specs"]
    assert specs == [{"label_key": "new"}, {"label_key": becomes}]


def test_the_other_model_follows_where_neither_had_the_map():
    specs = after(config(model_specs=[{}, {}]), Change(("model_specs", 0, "label_keys", "price"), "new"))["model_specs"]
    assert specs == [{"label_keys": {"price": "new"}}] * 2
