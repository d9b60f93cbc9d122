"""Each check of `make chaos` can fail, and its schedule holds every fault."""

from dataclasses import replace

import pytest

from tests.chaos import audit, follow_ups, schedule, stopping
from tests.chaos.conditions import CONDITIONS
from tests.chaos.provider import Start
from tests.chaos.strikes import STRIKES
from tests.chaos.workload import MISBEHAVIOURS

LOST = "InfrastructureError"


def record(number, outcome="Graded", reward=1):
    fields = {"outcome": outcome, "reward": reward, "cause": "Cause", "message": ""}
    return {"task": "a", "try": number, "pod": {"name": f"pod-{number}"}} | fields


def start(number, is_interrupted=False):
    return Start("run", "a", f"pod-{number}", is_interrupted=is_interrupted)


@pytest.mark.parametrize(
    ("records", "starts", "lost", "twice", "wasted"),
    [
        pytest.param([record(1, LOST), record(2)], [start(1, True), start(2)], 0, 0, 0, id="a fair second try"),
        pytest.param([], [], 1, 0, 0, id="never run"),
        pytest.param([record(1, LOST)], [start(1, True)], 1, 0, 0, id="never tried again"),
        pytest.param([record(2)], [start(1, True), start(2)], 1, 0, 0, id="a start with no record"),
        pytest.param([record(1, LOST), record(2)], [start(1), start(2)], 0, 1, 1, id="a free second try"),
        pytest.param([record(1)], [start(1, True), start(1)], 0, 1, 0, id="two starts in one try"),
        pytest.param([record(1), record(2)], [start(1, True), start(2)], 0, 1, 0, id="two results"),
        pytest.param([record(1, LOST), record(2)], [start(2)], 0, 0, 1, id="a try given up for nothing"),
        pytest.param([record(1, "ConfigurationError"), record(2)], [start(2)], 0, 0, 0, id="a Pod that used no try"),
        pytest.param([record(1, "ConfigurationError"), record(2)], [start(1), start(2)], 0, 1, 0, id="but money"),
    ],
)
def test_what_the_audit_finds(records, starts, lost, twice, wasted):
    found = audit.lost(["a"], records, starts), audit.graded_twice(records, starts), audit.wasted_tries(records, starts)
    assert tuple(map(len, found)) == (lost, twice, wasted)


def test_scores_differ_by_the_index_or_by_any_task_and_an_unscored_run_has_none():
    def scores(index=1, reward=1, phase="Complete"):
        result = {"index": {"value": index}, "attempts": 1, "benchmarks": [{"passes": 1}]}
        return audit.scores({"phase": phase, "results": [result]}, [record(1, reward=reward)])

    assert scores() == scores() not in (scores(index=0), scores(reward=0))
    assert scores(phase="Running") is None


@pytest.mark.parametrize(
    "change", [{"lost": 1}, {"gradedTwice": 1}, {"leaked": 1}, {"scoreMatches": False}, {"surprises": ["It hung."]}]
)
def test_any_finding_breaks_a_promise(change):
    sound = {"lost": 0, "gradedTwice": 0, "leaked": 0, "scoreMatches": True, "surprises": []}
    assert (len(audit.broken_promises(sound)), len(audit.broken_promises(sound | change))) == (0, 1)


@pytest.mark.parametrize(
    ("struck", "undisturbed", "total", "gaps"),
    [(2, 2, 4, 0), (1, 2, 3, 0), (None, 2, 2, 1), (4, 2, 6, 1), (2, 1, 3, 1), (2, 2, 2, 1)],
)
def test_only_a_struck_agents_spend_may_be_off_and_only_by_one_answer(struck, undisturbed, total, gaps):
    records = [record(1, LOST) | {"spendUsd": struck}, record(2) | {"spendUsd": undisturbed}]
    starts = [replace(start(1, True), answers=2), replace(start(2), answers=2)]
    assert len(audit.spend_gaps(records, starts, total)) == gaps


def test_a_try_that_stalled_its_run_is_counted_exactly_and_one_that_was_never_billed_as_nothing():
    records = [record(1, "ConfigurationError") | {"spendUsd": 2}]
    found = [audit.spend_gaps(records, [replace(start(1, True), answers=billed)], 2) for billed in (2, 3)]
    assert list(map(len, [*found, audit.spend_gaps(records, [], 2)])) == [0, 1, 1]


def test_the_usual_schedule_and_the_later_acts_have_a_hundred_faults():
    drawn = schedule.draw(1, schedule.USUAL_SIZE)
    later = [*follow_ups.REVIEW_ROUNDS, *follow_ups.REGRADE_ROUNDS, *stopping.ROUNDS]
    in_rounds, come_once = sum(1 + bool(round_.condition) for round_ in drawn.rounds + later), 17
    assert in_rounds + len(drawn.misbehaviours) + come_once >= 100
    assert all(fault.is_confined for round_ in later for fault in (round_.strike, round_.condition) if fault)


@pytest.mark.parametrize("size", [schedule.FULL_SIZE, schedule.USUAL_SIZE, 100, 1000])
def test_a_full_schedule_follows_from_its_seed_and_has_every_fault(size):
    for seed in range(3):
        drawn = schedule.draw(seed, size)
        assert drawn == schedule.draw(seed, size) != schedule.draw(seed + 1, size)
        assert {round_.strike.name for round_ in drawn.rounds} == set(STRIKES)
        assert {round_.condition.name for round_ in drawn.rounds if round_.condition} == set(CONDITIONS)
        assert (len(drawn.rounds), set(drawn.misbehaviours)) == (size, set(MISBEHAVIOURS))
