"""Nights of a series, judged from a store as the scorer Job does it."""

from datetime import timedelta

import pytest

from proctor_api.ledger import layout
from proctor_api.ledger.follow_ups import Cancellation
from proctor_api.ledger.records import Usage
from proctor_api.resources.run import TaskSelection
from proctor_api.resources.suite import Review
from proctor_api.results.series import append_to_series, read_series
from tests.support.builders import NOW, a_benchmark, a_task
from tests.unit.scorer.gates.nights import Nights
from tests.unit.scorer.gates.simulation import share_regressed

GOOD, FAIR, BAD, NONE = ("0" * failed + "1" * (10 - failed) for failed in (0, 4, 6, 10))


def verdicts(nights, *scores):
    return [nights.run(score).verdict for score in scores]


def test_a_regression_never_becomes_the_baseline():
    nights = Nights(regression={"lastRuns": 2})
    assert verdicts(nights, GOOD, GOOD, GOOD, BAD, BAD, BAD) == ["Passed"] * 3 + ["Regressed"] * 3
    assert [run.name for run in nights.report.baselines["agent"]] == ["night-2", "night-3"]
    assert nights.report.message.startswith("agent: 40.0% against 100.0% in 2 good runs, on 10 tasks: -60.0 points (")
    worst = nights.report.checks[0]
    assert worst.low < worst.value == -0.6 < worst.high < worst.limit == 0
    assert nights.run(GOOD).verdict == "Passed"


def test_the_first_run_says_that_nothing_was_compared():
    assert "Nothing was compared" in Nights(regression={}).run(GOOD).message


def test_a_new_name_does_not_pass_uncompared_and_starts_its_own_baseline():
    nights = Nights(regression={})
    nights.run(GOOD)
    assert nights.run(FAIR, variants=["renamed"]).verdict == "Inconclusive"
    assert "Nothing was compared" in nights.report.message
    assert nights.run(FAIR, variants=["renamed"]).verdict == "Passed"
    assert "in night-2" in nights.report.message


def test_a_run_that_fails_another_gate_starts_no_baseline():
    nights = Nights(regression={}, minScore=0.5)
    assert verdicts(nights, BAD, BAD, GOOD) == ["Regressed", "Regressed", "Inconclusive"]
    assert [run.name for run in nights.run(GOOD).baselines["agent"]] == ["night-3"]


def test_a_run_of_a_few_tasks_is_held_to_the_baseline_and_does_not_replace_it():
    nights, few = Nights(regression={"lastRuns": 1}), TaskSelection(sample=4)
    nights.run(GOOD)
    assert nights.run("0011", selection=few).verdict == "Passed"
    assert "against 100.0% in night-1" in nights.report.message
    assert (nights.run(BAD).verdict, "in night-1" in nights.report.message) == ("Regressed", True)


def test_a_pilot_does_not_keep_the_whole_suite_from_getting_a_baseline():
    nights = Nights(regression={})
    nights.run("1111", selection=TaskSelection(sample=4))
    assert verdicts(nights, GOOD, GOOD + "1", BAD) == ["Inconclusive", "Passed", "Regressed"]


def test_a_drop_within_chance_or_tolerance_passes():
    assert verdicts(Nights(regression={}), GOOD, "00" + "1" * 8) == ["Passed", "Passed"]
    assert verdicts(Nights(regression={"tolerance": 0.2}), GOOD, BAD) == ["Passed", "Passed"]


def test_a_test_that_could_not_fail_does_not_pass():
    nights = Nights(regression={})
    assert (nights.run("111").verdict, "Run more tasks" in nights.report.message) == ("Inconclusive", True)
    assert verdicts(nights, "1111", "1111", "0000") == ["Inconclusive", "Passed", "Regressed"]


def test_an_agent_that_passes_nothing_never_passes_and_sets_no_bar():
    nights = Nights(regression={})
    assert verdicts(nights, NONE, NONE, NONE) == ["Inconclusive"] * 3
    assert "Check that the agent works" in nights.report.message
    assert verdicts(nights, GOOD, GOOD, NONE) == ["Inconclusive", "Passed", "Regressed"]
    assert [run.name for run in nights.report.baselines["agent"]] == ["night-4", "night-5"]


@pytest.mark.parametrize("ungated", [NONE, "1" + "0" * 9])
def test_a_baseline_from_which_nothing_could_drop_passes_no_run_and_is_outgrown(ungated):
    nights = Nights(regression={"lastRuns": 1})
    nights.run(ungated, gates=None)
    assert verdicts(nights, NONE, ungated, GOOD, GOOD, NONE) == ["Inconclusive"] * 3 + ["Passed", "Regressed"]


def test_a_tolerance_as_large_as_the_score_or_a_minimum_of_nothing_cannot_fail():
    assert verdicts(Nights(regression={"tolerance": 0.6}), FAIR, FAIR) == ["Inconclusive"] * 2
    assert verdicts(Nights(minScore=0), NONE, GOOD) == ["Inconclusive"] * 2


def test_lost_attempts_make_no_regression_hide_none_and_join_no_baseline():
    nights = Nights(regression={})
    found = verdicts(nights, GOOD, "xxxxxx1111", "x111111111", "x000000111")
    assert found == ["Passed", "Inconclusive", "Inconclusive", "Regressed"]
    assert [run.name for run in nights.report.baselines["agent"]] == ["night-1"]


def test_a_loss_that_is_allowed_does_not_lower_the_baseline():
    nights = Nights(regression={}, maxErrorShare=0.2)
    assert verdicts(nights, GOOD, "x111111111", GOOD) == ["Passed"] * 3
    assert "100.0% against 100.0% in 2 good runs" in nights.report.message


def test_a_cancelled_run_is_inconclusive_and_no_baseline():
    nights = Nights(regression={}, minScore=0.1)
    for scores in ("11111-----", "-" * 10):
        plan = nights.record(scores)
        nights.store.put(layout.cancellation(plan.run), Cancellation(cancelled_at=NOW).encode())
        assert nights.judge(plan).verdict == "Inconclusive"
    assert nights.report.message == "agent: The run was cancelled after 0 of 10 attempts."
    assert nights.run(BAD).baselines == {"agent": []}


def test_a_few_changed_tasks_are_left_out_and_many_need_a_new_baseline():
    def changed(count):
        tasks = [a_task(f"t{number}", **{"digest": "new"} if number < count else {}) for number in range(10)]
        return [a_benchmark(tasks=tasks)]

    nights = Nights(regression={})
    nights.run(GOOD)
    for count in (6, 10):
        assert nights.run(BAD, benchmarks=changed(count)).verdict == "Inconclusive"
        assert "set gates.regression.since" in nights.report.message
    assert nights.run("00" + "1" * 8, benchmarks=changed(2)).verdict == "Passed"
    assert "on 8 tasks: +0.0 points" in nights.report.message
    assert "lacks 2 new or changed tasks: bench/t0, bench/t1" in nights.report.message
    nights.gates = {"regression": {"since": NOW + timedelta(days=5)}}
    assert [nights.run(scores, benchmarks=changed(10)).verdict for scores in (GOOD, BAD)] == ["Passed", "Regressed"]


def test_a_baseline_whose_evidence_is_gone_is_not_taken_for_none():
    nights = Nights(regression={})
    nights.run(GOOD)
    nights.store.delete(layout.plan(nights.plans[0].run))
    assert nights.run(BAD).verdict == "Inconclusive"


def test_scoring_again_changes_nothing_whatever_has_happened_to_other_runs():
    nights = Nights(regression={})
    verdicts(nights, GOOD, BAD, GOOD)
    nights.write(nights.plans[0], BAD)
    before = dict(nights.store.objects)
    assert nights.judge(nights.plans[1]).verdict == "Regressed"
    assert nights.store.objects == before


def test_a_repaired_run_is_judged_again_and_keeps_its_place_in_the_series():
    nights = Nights(regression={})
    assert verdicts(nights, GOOD, "xxxxxx1111", GOOD) == ["Passed", "Inconclusive", "Passed"]
    nights.write(nights.plans[1], GOOD)
    assert nights.judge(nights.plans[1]).verdict == "Passed"
    assert [run.name for run in nights.run(GOOD).baselines["agent"]] == ["night-1", "night-2", "night-3"]


def test_a_pinned_baseline_may_be_another_variant_of_an_ungated_run():
    nights = Nights()
    nights.run(GOOD, variants=["release"], series=None)
    evidence = nights.store.url(layout.run_folder(nights.plans[0].run))
    nights.gates = {"regression": {"pinned": {"evidence": evidence, "variant": "release"}}}
    assert verdicts(nights, "00" + "1" * 8, BAD) == ["Passed", "Regressed"]
    assert "against 100.0% in night-1" in nights.report.message


def test_each_variant_has_its_own_verdict_and_baseline():
    nights = Nights(regression={}, variants=["a", "b"])
    nights.run({"a": GOOD, "b": GOOD, "control": GOOD}, variants=["a", "b", "control"])
    assert nights.run({"a": GOOD, "b": BAD, "control": BAD}, variants=["a", "b", "control"]).message.startswith("b:")
    assert nights.run({"a": GOOD, "b": GOOD, "control": BAD}, variants=["a", "b", "control"]).verdict == "Passed"
    assert {name: len(runs) for name, runs in nights.report.baselines.items()} == {"a": 2, "b": 1}


@pytest.mark.parametrize(
    ("gates", "scores", "verdict"),
    [
        ({"minScore": 0.3}, "1110000000", "Passed"),
        ({"minScore": 0.3}, "1100000000", "Regressed"),
        ({"minScore": 0.3}, "11x0000000", "Inconclusive"),
        ({"minScore": 0.3}, "1x00000000", "Regressed"),
        ({"minScore": 0.3}, "111x000000", "Passed"),
        ({"mustPass": ["t0", "bench/t[12]"]}, "1110", "Passed"),
        ({"mustPass": ["t0", "bench/t[12]"]}, "1x01", "Regressed"),
        ({"mustPass": ["t0", "bench/t[12]"]}, "1x11", "Inconclusive"),
    ],
)
def test_a_limit_must_hold_whatever_a_lost_attempt_would_have_scored(gates, scores, verdict):
    assert Nights(maxErrorShare=0.5, **gates).run(scores).verdict == verdict


def test_a_pass_that_awaits_its_review_passes_no_gate():
    benchmarks = [a_benchmark(tasks=["t0"], review=Review(agent_variant="judge"))]
    assert Nights(minScore=0.5).run("1", benchmarks=benchmarks).verdict == "Inconclusive"


@pytest.mark.parametrize(
    ("costs", "verdict"),
    [
        ((1, 3), "Passed"),
        ((1, 3.1), "Regressed"),
        ((1, None), "Inconclusive"),
        ((5, None), "Regressed"),
        ((None, None), "Inconclusive"),
    ],
)
def test_a_missing_cost_is_never_taken_as_zero(costs, verdict):
    nights = Nights(maxCostPerAttemptUsd=2)
    nights.fields = lambda attempt: {"usage": Usage(cost_usd=costs[int(attempt.task[1:])])}
    assert nights.run("11").verdict == verdict


def test_an_entry_that_loses_the_race_for_its_number_takes_the_next():
    nights = Nights()
    for _ in range(5):
        nights.run("1")
    *_, last = read_series(nights.store, "evals", "nightly")
    ours, theirs = (last.model_copy(update={"run": last.run.model_copy(update={"uid": uid})}) for uid in "ab")
    create = nights.store.create

    def overtaken(key, data):
        nights.store.create = create
        create(key, theirs.encode())
        return create(key, data)

    nights.store.create = overtaken
    append_to_series(nights.store, "nightly", ours)
    assert read_series(nights.store, "evals", "nightly", last=3) == [last, theirs, ours]


def test_noise_is_seldom_called_a_regression_and_a_large_drop_nearly_always():
    unchanged, worse = share_regressed(40, 3, 0.4, drops=(0, 0.3), series=5)
    assert (unchanged <= 0.025, worse >= 0.95) == (True, True)
