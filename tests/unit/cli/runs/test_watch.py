import io
from datetime import timedelta

import pytest

from proctor_cli.cluster import target
from proctor_cli.runs.evalruns import EvalRun
from proctor_cli.runs.progress import Pace, remarks, state_of
from proctor_cli.runs.progress_display import Lines, screen
from proctor_cli.runs.waiting import Patience, cause_to_give_up, exit_code_of, print_outcome
from tests.support.builders import NOW


def a_run(phase="Running", finished=30, reason=None, message="Under way.", names=("agent",), generation=1, **status):
    said = {"reason": reason or phase, "message": message, "observedGeneration": 1, "lastTransitionTime": NOW}
    conditions = [{"type": "Ready", "status": "False"} | said]
    conditions += [{"type": "Stalled", "status": "True"} | said] * (phase == "Stalled")
    tries = [{"outcome": "InfrastructureError", "cause": "Evicted", "count": 2}]
    counts = {"planned": 10_000, "finished": finished, "active": 4, "provisionalIndex": 0.9999, "tries": tries}
    usual = {"observedGeneration": 1, "phase": phase, "conditions": conditions, "startedAt": NOW, "spendUsd": 1234.5}
    usual["variants"] = [{"name": name, "spendUsd": 1234.5} | counts for name in names]
    metadata = {"name": "nightly", "namespace": "team", "generation": generation}
    return EvalRun({"metadata": metadata, "spec": {"budget": {"usd": 2000}}, "status": usual | status})


def later(seconds):
    return NOW + timedelta(seconds=seconds)


@pytest.mark.parametrize("width", [64, 80, 200])
def test_the_table_fits_and_long_names_stay_apart(width):
    run = a_run(finished=9_999, names=["a" * 58 + "-high", "a" * 58 + "-low", "b"])
    lines = [line.plain for line in screen(run, later(60), 7200, width, "#-")]
    assert lines[1] == "29,997/30,000 attempts, $1,234.50 spent of $2,000.00, about 2 h 0 min left"
    header, high, low, _ = table = lines[-4:]
    assert {len(line) for line in table} == {len(header)}
    assert len(header + "^C") < width
    assert "provisional" in header
    assert high != low
    assert "#-  9999/10000" in high
    assert "99.9%" in high


def test_what_is_stuck_is_said_as_text():
    run = a_run("Stalled", reason="WrongKey", message="[red]said\x1b[2J\nthis")
    lines = [line.plain for line in screen(run, later(60), None, 80, "#-")]
    assert lines[2:4] == ["WrongKey: [red]said\\x1b[2J this", "Tries lost: 2 Evicted"]


def test_the_command_that_it_suggests_goes_to_the_same_place(monkeypatch):
    monkeypatch.setattr(target, "_given", {"context": "far"})
    said = state_of(a_run("Stalled", reason="BudgetExhausted"))
    assert said.endswith("proctor resume nightly --context far -n team --budget USD")


def test_an_error_that_was_regraded_is_not_said_to_score_0():
    tries = [{"outcome": "VerifierError", "cause": "NoReward", "count": 3}]
    variants = [{"name": "agent", "planned": 9, "active": 0, "finished": 9, "tries": tries}]
    counts = {"planned": 9, "active": 0, "graded": 7, "agentErrors": 0, "discardedTries": 2}
    run = a_run(variants=variants, attempts=counts | {"verifierErrors": 1, "infrastructureErrors": 1})
    assert remarks(run.status) == ["Tries that erred: 3 NoReward", "Attempts that score 0 for an error: 2"]


@pytest.mark.parametrize(("unknown", "is_a_bound"), [(0, False), (2, True)])
def test_a_spend_that_is_known_only_in_part_says_so(capsys, unknown, is_a_bound):
    entry = {"name": "agent", "index": {}, "publishable": False, "spend": {"totalUsd": 4, "triesWithoutCost": unknown}}
    print_outcome(a_run("Complete", results=[entry]))
    said = capsys.readouterr().out
    assert "$4.00" in said
    assert ("at least $4.00" in said) == is_a_bound


def test_a_pipe_gets_each_new_state_at_once_and_progress_now_and_then():
    stream, states = io.StringIO(), {0: a_run(), 1: a_run(finished=31), 11: a_run(finished=32), 60: a_run(finished=32)}
    states[61] = a_run("Suspended", finished=32)
    lines = Lines(stream, map(later, states).__next__)
    for run in states.values():
        lines.show(run)
    said = stream.getvalue().splitlines()
    assert [line.split(",")[0] for line in said] == [
        "00:00:00Z nightly Running",
        "00:00:11Z nightly Running",
        "00:01:01Z nightly Suspended",
    ]
    assert "provisional agent=99.9%" in said[0]


def test_the_time_left_follows_the_pace_that_was_seen():
    pace = Pace()
    assert pace.seconds_left(a_run(finished=2), later(100)) is None
    assert Pace().seconds_left(a_run(finished=1000), later(1000)) == 9000
    assert pace.seconds_left(a_run("Suspended", finished=1000), later(50_000)) is None
    pace.seconds_left(a_run(finished=1000), later(90_000))
    assert pace.seconds_left(a_run(finished=1100), later(90_200)) == 8900 * 2


@pytest.mark.parametrize(
    ("phase", "verdict", "code"),
    [
        ("Complete", None, 0),
        ("Complete", "Passed", 0),
        ("Complete", "Regressed", 3),
        ("Skipped", "Regressed", 3),
        ("Complete", "Inconclusive", 4),
        ("Cancelled", "Inconclusive", 5),
        ("Failed", None, 5),
    ],
)
def test_exit_codes(phase, verdict, code):
    assert exit_code_of(a_run(phase, gate=verdict and {"verdict": verdict, "message": ""})) == code


def test_an_ending_from_before_the_last_edit_is_no_ending():
    assert a_run("Complete").has_ended
    assert not a_run("Complete", generation=2).has_ended


def test_waiting_ends_on_a_long_or_hopeless_stall():
    patience, stalled = Patience(in_all=1000, stalled=600), a_run("Stalled", reason="WrongKey")
    assert cause_to_give_up(stalled, patience, waited=900, stalled=599) is None
    assert "WrongKey" in cause_to_give_up(stalled, patience, waited=900, stalled=600)
    assert cause_to_give_up(a_run("Stalled", reason="InvalidRun"), patience, waited=1, stalled=0)
    assert "--timeout" in cause_to_give_up(a_run(), patience, waited=1000, stalled=0)
    assert cause_to_give_up(stalled, Patience(), waited=1e9, stalled=1e9) is None
