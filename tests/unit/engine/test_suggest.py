"""The search for a config that passes, with a fake trial."""

from dataclasses import replace

import pytest

from tests.unit.builder import evidence
from tests.unit.engine.made_up import config, faulting_metrics, fields_of, verdict, verdicts_of
from tfx_dtype_guard.engine.search import MAX_TRIALS, Judged
from tfx_dtype_guard.engine.suggest import Advice, suggest
from tfx_dtype_guard.evidence.plan import OutputKey
from tfx_dtype_guard.rules.core.edits import Change, Edit, setting

GIVEN = config(model_specs=[{}])


def switch(name, **fields):
    """An edit that sets a field of its own, so that a trial can tell which edits were made."""
    return Edit(f"set {name}", (Change(("model_specs", 0, name), True),), **fields)


def fault(*edits, code="fault", **fields):
    return verdict(code, edits=edits, **fields)


def outcome(*verdicts, correlation=0.9, **keywords):
    sample = {"correlations": {OutputKey("", ""): correlation}}
    return Judged(evidence(**{"sample": sample} | keywords), list(verdicts))


PASSES = outcome()
FAILS = outcome(fault(code="hopeless"))


class FakeTrial:
    """Gives the outcome that is named after a config's switches, such as a_b, and `given` for none."""

    def __init__(self, **outcomes):
        self.outcomes = outcomes
        self.tried = []

    def __call__(self, attempt):
        name = switches(attempt) or "given"
        self.tried.append(name)
        return self.outcomes.get(name, FAILS)


def switches(message):
    return "_".join(sorted(fields_of(message)["model_specs"][0]))


def helps(advice):
    return [verdict.problem.help for verdict in advice.verdicts]


@pytest.mark.parametrize(
    "verdicts",
    [
        pytest.param([], id="no fault"),
        pytest.param([fault()], id="no edit"),
        pytest.param([fault(switch("a"), asked="ignore")], id="waived"),
        pytest.param([fault(), fault(switch("a"), severity="warning")], id="a warning's edit, while an error stands"),
    ],
)
def test_nothing_is_tried(verdicts):
    trial = FakeTrial(a=PASSES)
    assert suggest(GIVEN, verdicts, trial) == Advice(verdicts)
    assert trial.tried == []


def test_the_edit_that_passes_becomes_the_help_and_the_config():
    advice = suggest(GIVEN, [fault(switch("a"), switch("b"), snippet=("old code",))], FakeTrial(b=PASSES))
    assert switches(advice.config) == "b"
    assert helps(advice) == ["set b  (checked on 200 examples)"]
    assert advice.verdicts[0].problem.snippet == ()


@pytest.mark.parametrize(
    "result",
    [
        pytest.param(FAILS, id="another error"),
        pytest.param(outcome(fault(severity="warning")), id="the same fault, as a warning"),
        pytest.param(
            outcome(*verdicts_of(faulting_metrics("doubt", "warning", doubts_label=True))), id="a doubt about the label"
        ),
        pytest.param(outcome(scan={"rows": 0}), id="no rows"),
        pytest.param(outcome(config_only=True), id="no scan"),
    ],
)
def test_a_trial_does_not_pass_with(result):
    verdicts = [fault(switch("a"))]
    advice = suggest(GIVEN, verdicts, FakeTrial(a=result))
    assert (advice.config, helps(advice)) == (None, helps(Advice(verdicts)))


def test_the_fault_that_an_edit_would_leave_is_named():
    advice = suggest(GIVEN, [fault(switch("a"))], FakeTrial(a=outcome(fault(code="other"))))
    assert advice.verdicts[0].problem.notes == ("to set a would leave `other`",)


@pytest.mark.parametrize(
    "left", [fault(code="other", severity="warning"), fault(asked="ignore")], ids=["another warning", "a waived error"]
)
def test_a_trial_passes_with(left):
    assert switches(suggest(GIVEN, [fault(switch("a"))], FakeTrial(a=outcome(left))).config) == "a"


def test_a_warning_gets_a_search_where_nothing_blocks():
    assert switches(suggest(GIVEN, [fault(switch("a"), severity="warning")], FakeTrial(a=PASSES)).config) == "a"


def test_a_warning_with_no_edit_does_not_stop_that_search():
    verdicts = [fault(code="other", severity="warning"), fault(switch("a"), severity="warning")]
    assert switches(suggest(GIVEN, verdicts, FakeTrial(a=PASSES)).config) == "a"


def test_a_fault_that_an_edit_uncovers_is_mended_in_turn():
    trial = FakeTrial(a=outcome(fault(switch("b"), code="second")), a_b=PASSES)
    advice = suggest(GIVEN, [fault(switch("a"))], trial)
    assert switches(advice.config) == "a_b"
    assert helps(advice) == ["set a, and set b  (checked on 200 examples)"]


def test_other_errors_that_the_config_mends_say_so_and_warnings_keep_their_help():
    verdicts = [fault(switch("a")), fault(switch("b"), code="second"), fault(code="mild", severity="warning")]
    advice = suggest(GIVEN, verdicts, FakeTrial(a=PASSES))
    assert helps(advice)[1:] == ["the suggested config mends this too", "mend it"]


def test_a_second_warning_is_not_said_to_be_mended():
    verdicts = [fault(switch("a"), severity="warning"), fault(switch("b"), code="second", severity="warning")]
    assert helps(suggest(GIVEN, verdicts, FakeTrial(a=PASSES)))[1] == "mend it"


def test_fewer_edits_beat_a_better_correlation():
    trial = FakeTrial(a=outcome(fault(switch("b"))), a_b=outcome(correlation=1), c=outcome(correlation=0.5))
    assert switches(suggest(GIVEN, [fault(switch("a"), switch("c"))], trial).config) == "c"


def test_fewer_guesses_beat_fewer_edits():
    trial = FakeTrial(a=PASSES, b=outcome(fault(switch("c"))), b_c=PASSES)
    assert switches(suggest(GIVEN, [fault(switch("a", guess=True), switch("b"))], trial).config) == "b_c"


def test_the_guess_on_which_the_model_scores_best_does_not_win():
    trial = FakeTrial(a=outcome(correlation=0.5), b=outcome(correlation=0.9))
    assert suggest(GIVEN, [fault(switch("a", guess=True), switch("b", guess=True))], trial).config is None


@pytest.mark.parametrize(("correlation", "suggested"), [(0.5, "a"), (0.1, None)])
def test_a_far_guess_never_replaces_a_close_one_that_passes(correlation, suggested):
    trial = FakeTrial(a=outcome(correlation=correlation), b=outcome(correlation=0.9))
    advice = suggest(GIVEN, [fault(switch("a", guess=True), switch("b", guess=True, far=True))], trial)
    assert (advice.config and switches(advice.config)) == suggested


def test_a_tie_offers_both_and_suggests_no_config():
    trial = FakeTrial(a=outcome(correlation=0.89), b=outcome(correlation=0.9))
    advice = suggest(GIVEN, [fault(switch("a"), switch("b"), snippet=("code",))], trial)
    assert advice.config is None
    assert helps(advice) == ["either set b; or set a  (both pass, checked on 200 examples)"]
    assert advice.verdicts[0].problem.snippet == ("code",)


def test_a_far_edit_loses_a_tie():
    advice = suggest(GIVEN, [fault(switch("a", far=True), switch("b"))], FakeTrial(a=PASSES, b=PASSES))
    assert switches(advice.config) == "b"


def test_a_far_edit_with_no_rival_is_suggested():
    assert switches(suggest(GIVEN, [fault(switch("a", far=True))], FakeTrial(a=PASSES)).config) == "a"


def test_two_ways_to_one_config_are_no_tie():
    trial = FakeTrial(a=outcome(fault(switch("b"))), b=outcome(fault(switch("a"))), a_b=PASSES)
    assert switches(suggest(GIVEN, [fault(switch("a"), switch("b"))], trial).config) == "a_b"


@pytest.mark.parametrize(
    ("guess", "correlation", "suggested"), [(True, 0.22, True), (True, 0.2, False), (False, 0, True)]
)
def test_only_a_guess_must_beat_chance(guess, correlation, suggested):
    advice = suggest(GIVEN, [fault(switch("a", guess=guess))], FakeTrial(a=outcome(correlation=correlation)))
    assert (advice.config is not None) == suggested


def test_a_guess_that_does_not_convince_becomes_a_note():
    (noted,) = suggest(GIVEN, [fault(switch("a", guess=True))], FakeTrial(a=outcome(correlation=0.1))).verdicts
    assert noted.problem.notes == (
        "to set a would pass, but the predictions don't follow those labels, so it is not offered",
    )
    assert noted.problem.help == "mend it"


@pytest.mark.parametrize(
    ("other_output", "correlation", "suggested"),
    [
        pytest.param(OutputKey("candidate", "days"), 0.1, False, id="a weak output"),
        pytest.param(OutputKey("candidate", "days"), 0, True, id="an output that was not measured"),
        pytest.param(OutputKey("baseline", "price"), 0.1, True, id="a weak baseline"),
    ],
)
def test_a_guess_is_as_good_as_the_candidates_weakest_output(other_output, correlation, suggested):
    correlations = {OutputKey("candidate", "price"): 0.9, other_output: correlation}
    trial = FakeTrial(a=outcome(baseline={}, sample={"correlations": correlations}))
    assert (suggest(GIVEN, [fault(switch("a", guess=True))], trial).config is not None) == suggested


def test_the_trials_are_limited():
    trial = FakeTrial()
    suggest(GIVEN, [fault(*(switch(f"a{number}") for number in range(MAX_TRIALS + 1)))], trial)
    assert len(trial.tried) == MAX_TRIALS


def test_an_endless_chain_stops_at_that_limit():
    tried = []

    def trial(attempt):
        tried.append(attempt)
        return outcome(fault(switch(f"a{len(tried)}")))

    assert suggest(GIVEN, [fault(switch("a"))], trial).config is None
    assert len(tried) == MAX_TRIALS


@pytest.mark.parametrize(
    "again",
    [switch("a"), replace(switch("a", guess=True), says="set a otherwise")],
    ids=["the same edit", "a new guess at its field"],
)
def test_the_search_does_not_go_back(again):
    trial = FakeTrial(a=outcome(fault(again)))
    suggest(GIVEN, [fault(switch("a"))], trial)
    assert trial.tried == ["a"]


def test_no_config_is_suggested_beside_a_fault_that_only_the_full_scan_shows():
    verdicts = [fault(switch("a")), fault(code="in-late-rows")]
    trial = FakeTrial(given=outcome(fault(switch("a"))), a=PASSES)
    assert suggest(GIVEN, verdicts, trial) == Advice(verdicts)


def test_one_is_suggested_where_the_sample_shows_that_fault_too():
    verdicts = [fault(code="in-the-sample"), fault(switch("a"))]
    advice = suggest(GIVEN, verdicts, FakeTrial(given=outcome(*verdicts), a=PASSES))
    assert helps(advice) == ["the suggested config mends this too", "set a  (checked on 200 examples)"]


@pytest.mark.parametrize(
    ("model", "index", "keys"), [("candidate", 0, ["new", "new"]), ("baseline", 1, ["old", "new"])]
)
def test_the_baseline_follows_the_candidates_edit_but_not_the_reverse(model, index, keys):
    given = config(model_specs=[{"label_key": "old"}, {"label_key": "old"}])
    edit = setting(("model_specs", index, "label_key"), "new")
    advice = suggest(given, [fault(edit, model=model)], lambda attempt: PASSES)
    assert [spec["label_key"] for spec in fields_of(advice.config)["model_specs"]] == keys
