"""Runs with a question, from the first launch to the scorer's results."""

import numpy as np
import pytest

from proctor_api.ledger import layout
from proctor_api.ledger.annotations import Annotation
from proctor_api.ledger.catalog import CatalogEntry
from proctor_api.ledger.reader import read_stops
from proctor_api.ledger.records import Judgement, Outcome, Usage
from proctor_api.plans.plan import RunId, TryId
from proctor_api.resources.gates import GateChecks, PinnedBaseline
from proctor_api.resources.stopping import StopWhen
from proctor_api.resources.suite import Review
from proctor_api.results.series import GateReport, read_series
from proctor_api.stopping.rule import StoppingRule
from proctor_operator.runs.admission import _pinning_problems
from proctor_scorer.export.harbor_folder import export_run
from proctor_scorer.gates.recording import choose_baselines
from proctor_scorer.job.status import status_of
from proctor_scorer.job.writing import score_run
from proctor_scorer.report.pages import Report
from proctor_scorer.tables.formats import markdown
from proctor_scorer.tables.ranking import sections_of, spreadsheet_rows
from tests.support.builders import NOW, RUN, a_record, a_variant
from tests.support.races import pass_rates, replay, whole_run
from tests.support.reuse import Namespace
from tests.support.story import Story, metered
from tests.unit.scorer.samples import proctor

TASKS = [f"t{number}" for number in range(30)]
SKILL = {"good": 1, "poor": 0, "worse": 0}


def a_race(variants=SKILL, question="Best", margin=None, *, plan=None, parallelism=3, **story):
    race = Story(TASKS, variants, parallelism=parallelism, **story)
    asked = {"stop_when": StopWhen(question=question, margin_points=margin)}
    race.plan = race.plan.model_copy(update=asked | (plan or {}))
    race.store.put(layout.plan(RUN), race.plan.encode())
    race.begun = []
    return race


async def play(race, ending=lambda work: {"reward": SKILL[work.attempt.variant]}, *, restarts=False, passes=200):
    """Until the scoring. `ending` gives a record's fields, or None for a Pod that goes on."""
    for _ in range(passes):
        if restarts:
            race.restart()
        if (reason := await race.step(60)) == "Scoring":
            break
        for name, (work, _) in race._pods().items():
            race.begun += [work] * (work not in race.begun)
            if (fields := ending(work)) is not None:
                race.finish(name, **{"usage": Usage(cost_usd=2)} | fields)
    return reason


def ruled(ruling):
    return {"judgement": Judgement(ruling=ruling, explanation="", rubric_digest="r", judge="judge", judge_digest="j")}


def reviewed(**fields):
    return a_race(benchmark={"review": Review(agent_variant="judge")}, judges=[a_variant("judge")], **fields)


async def test_the_best_is_named_and_no_part_of_the_suite_is_published_as_an_index():
    race = a_race([metered(name) for name in SKILL], plan={"series": "s"})
    assert await play(race) == "Scoring"
    made = len(race.begun)
    assert made <= 24
    assert (race.status["progress"], sum(row["saved"] for row in race.status["variants"])) == (
        f"{made}/{made}",
        90 - made,
    )

    _, variants, results = score_run(race.store, RUN)
    assert results.answer.message == (
        "good is the best, to within 2 points, with 95% confidence. "
        f"Stopping saved {90 - made} of 90 attempts, worth about ${2 * (90 - made)}.00."
    )
    assert [(row.name, row.index.value, row.estimate.value, row.rank, row.publishable) for row in results.variants] == [
        (name, None, skill, None, False) for name, skill in SKILL.items()
    ]
    assert (results.problems, results.mismatches) == ([], [])
    status = status_of(results)
    assert status["indexSummary"] == "good=est. 100.0% poor=est. 0.0% worse=est. 0.0% (stopped early)"
    assert (status["answer"]["best"], status["answer"]["attemptsSaved"]) == ("good", 90 - made)
    assert [spreadsheet_rows(results)[0][column] for column in ("score", "estimate")] == [None, 1]
    for text in (markdown(sections_of(results)), Report(variants, results).first_page().decode()):
        assert "good is the best" in text
        assert "good was ahead or as good" in text
        assert "an estimate from part of the suite" in text

    (entry,) = read_series(race.store, RUN.namespace, "s")
    assert [(row.index.value, row.is_good) for row in entry.variants] == [(None, False)] * 3
    pinned = PinnedBaseline(evidence=f"s3://bucket/{layout.run_folder(RUN)}")
    assert "stopped good early" in _pinning_problems(race.store, pinned, ["good"])[0]


@pytest.mark.parametrize("restarts", [False, True])
async def test_the_operator_decides_as_the_replay_does_however_often_it_restarts(restarts):
    draw, names = np.random.default_rng(5), ["a", "b", "c", "d"]
    race = a_race(names, plan={"attempts_per_task": 3}, parallelism=8)
    scores = whole_run(draw, pass_rates(draw, 4, len(TASKS), 2))
    score_of = dict(zip(race.plan.attempts(), scores.T.flatten().tolist(), strict=True))

    def ending(work):
        return {"reward": score_of[work.attempt]} if draw.random() < (0.3 + 0.7 * score_of[work.attempt]) else None

    assert await play(race, ending, restarts=restarts) == "Scoring"
    stops, expected = read_stops(race.store, race.plan), replay(StoppingRule(race.plan), scores, np.ones_like(scores))
    assert len(stops) > 1
    assert [(stop.after, stop.findings) for stop in stops] == [(stop.after, stop.findings) for stop in expected.stops]
    results = score_run(race.store, RUN).results
    assert (results.problems, results.answer.attempts_saved) == ([], 360 - len(race.begun))


async def test_a_slow_attempt_holds_the_decision_back_and_the_others_do_not_run_far_ahead():
    race = a_race()
    slow = next(race.plan.attempts())
    await play(race, lambda work: None if work.attempt == slow else {"reward": SKILL[work.attempt.variant]}, passes=20)
    assert (len(race.begun), len(race.tries), read_stops(race.store, race.plan)) == (24, 1, [])
    assert "once these show that they are needed" in race.status["conditions"][0]["message"]
    assert await play(race) == "Scoring"
    assert len(race.begun) == 24


async def test_a_lost_try_is_made_again_soon_and_errors_leave_the_question_open():
    race = a_race(["good", "poor"])
    first = TryId(next(race.plan.attempts()), 1)
    lost = {"outcome": Outcome.INFRASTRUCTURE_ERROR}
    await play(race, lambda work: lost if work == first else {"reward": SKILL[work.attempt.variant]})
    assert TryId(first.attempt, 2) in race.begun
    assert len(race.begun) <= 25

    race = a_race(["good", "poor"])
    broken = {"outcome": Outcome.VERIFIER_ERROR}
    await play(
        race, lambda work: broken if work.attempt.variant == "poor" else {"reward": int(work.attempt.task < "t2")}
    )
    answer = score_run(race.store, RUN).results.answer
    assert (len(race.begun), answer.answered, answer.best, answer.confidence) == (60, False, None, None)


async def test_a_whole_run_that_ends_in_a_tie_claims_no_lead():
    race = a_race(["poor", "worse"], margin=0.1)
    await play(
        race, lambda work: {"reward": int(work.attempt.task == {"poor": "t0", "worse": "t1"}[work.attempt.variant])}
    )
    answer = score_run(race.store, RUN).results.answer
    assert answer.message.startswith(f"No variant scores higher than {answer.best} in the whole run.")


async def test_passes_that_the_judge_flags_do_not_win():
    def ending(work):
        if isinstance(work, TryId):
            return {"reward": int(work.attempt.variant != "worse")}
        return ruled("Flagged" if work.attempt.variant == "good" else "Cleared")

    race = reviewed()
    assert await play(race, ending) == "Scoring"
    answer = score_run(race.store, RUN).results.answer
    assert (answer.best, answer.attempts_saved > 45) == ("poor", True)


async def test_a_failing_judge_stalls_the_run_before_all_is_paid_for_and_can_be_repaired():
    def ending(work):
        is_try = isinstance(work, TryId)
        return {"reward": SKILL[work.attempt.variant]} if is_try else {"outcome": Outcome.CONFIGURATION_ERROR}

    race = reviewed()
    await play(race, ending, passes=30)
    assert sum(isinstance(work, TryId) for work in race.begun) == 24
    race.edit(repairs=[{"name": "again", "action": "Review"}])
    await play(race, ending, passes=3)
    assert race.store.exists(layout.repair(RUN, 1))
    assert await play(race, lambda work: ruled("Cleared")) == "Scoring"
    assert score_run(race.store, RUN).results.answer.best == "good"


async def test_cancelling_after_a_repair_in_mid_race_cancels_the_run():
    def ending(work):
        return {"reward": 1} if isinstance(work, TryId) else {"outcome": Outcome.CONFIGURATION_ERROR}

    race = reviewed()
    await play(race, ending, passes=30)
    race.edit(repairs=[{"name": "again", "action": "Review"}])
    await play(race, ending, passes=3)
    race.edit(cancel=True)
    assert await play(race, ending) == "Scoring"
    assert (race.store.exists(layout.cancellation(RUN)), score_run(race.store, RUN).results.problems) == (True, [])


async def test_an_answer_is_withdrawn_when_a_person_overrules_the_passes_that_it_rested_on():
    race = reviewed()
    await play(
        race, lambda work: {"reward": SKILL[work.attempt.variant]} if isinstance(work, TryId) else ruled("Cleared")
    )
    passed = [work.attempt for work in race.begun if isinstance(work, TryId) and work.attempt.variant == "good"]
    for number, attempt in enumerate(passed, 1):
        annotation = Annotation(attempt=str(attempt), made_at=NOW, ruling="Flagged", reason="It read the tests.")
        race.store.put(layout.annotation(RUN, number), annotation.encode())
    answer = score_run(race.store, RUN).results.answer
    assert (answer.answered, answer.best) == (False, None)
    assert "would not have been stopped" in answer.message


async def test_records_that_were_there_from_the_start_count_only_in_their_turn():
    race = a_race()
    late = [attempt for attempt in list(race.plan.attempts())[45:] if attempt.variant == "poor"]
    for attempt in late:
        race.store.put(layout.record(RUN, TryId(attempt, 1)), a_record(attempt, reward=1).encode())
    await play(race)
    results = score_run(race.store, RUN).results
    assert (results.answer.best, results.variants[1].estimate.value) == ("good", 0)
    assert results.answer.attempts_saved == 90 - len(race.begun) - len(late)


async def test_a_close_race_runs_to_the_end_and_is_published():
    race = a_race(["good", "poor"])
    turns = {task: place % 2 for place, (_, task) in enumerate(race.plan.task_order)}
    await play(race, lambda work: {"reward": turns[work.attempt.task] == (work.attempt.variant == "good")})
    results = score_run(race.store, RUN).results
    assert (results.answer.attempts_saved, results.answer.confidence) == (0, 1)
    assert [(row.index.value, row.estimate, row.rank) for row in results.variants] == [(0.5, None, 1)] * 2


async def test_an_export_of_a_stopped_run_holds_what_ran_and_scores_the_same(tmp_path):
    race = a_race()
    await play(race)
    score_run(race.store, RUN)
    export_run(race.store, race.plan, tmp_path)
    assert proctor("score", tmp_path, "--json").encode() == race.store.get(layout.results(RUN))
    assert len(list(tmp_path.glob("*/result.json"))) == len(race.begun)


async def test_a_run_that_is_cancelled_just_as_a_look_is_due_is_not_taken_for_complete():
    race = a_race(["good", "poor"])
    slow = next(race.plan.attempts())
    await play(race, lambda work: None if work.attempt == slow else {"reward": 0}, passes=20)
    race.finish(*race.tries, reward=0)
    race.edit(cancel=True)
    assert await play(race) == "Scoring"
    assert (race.store.exists(layout.cancellation(RUN)), score_run(race.store, RUN).results.problems) == (True, [])


async def test_a_run_that_is_cancelled_has_no_answer():
    race = a_race()
    await play(race, passes=2)
    race.edit(cancel=True)
    assert await play(race) == "Scoring"
    assert not score_run(race.store, RUN).results.answer.answered


@pytest.mark.parametrize(("reward", "verdict"), [(1, "Passed"), (0, "Regressed")])
async def test_a_regression_gate_gets_its_baseline_first_and_a_stopped_run_never_becomes_one(reward, verdict):
    gated = {"gates": GateChecks(regression={"tolerance": 0.1}), "series": "s"}
    race = a_race(["good"], "Gates", plan=gated, parallelism=1)
    first = RunId(namespace=RUN.namespace, name="first", uid="1")
    earlier = race.plan.model_copy(update={"run": first, "created_at": NOW.replace(year=2025)})
    race.store.put(layout.plan(first), earlier.encode())
    for attempt in earlier.attempts():
        race.store.put(layout.record(first, TryId(attempt, 1)), a_record(attempt).encode())
    score_run(race.store, first)

    assert (await race.step(), race.tries) == ("Preparing", [])
    (job,) = race.cluster.objects["jobs"].values()
    assert "baseline" in str(job["spec"]["template"]["spec"]["containers"])
    assert choose_baselines(race.store, race.plan).variants["good"].runs == [first]
    job["status"] = {"conditions": [{"type": "Complete", "status": "True"}]}
    assert await play(race, lambda work: {"reward": reward}) == "Scoring"

    assert score_run(race.store, RUN).results.answer.attempts_saved >= 10
    report = GateReport.decode(race.store.get(layout.gate(RUN)), "gate.json")
    assert (report.verdict, "The whole run would differ" in report.message) == (verdict, True)
    assert [entry.variants[0].is_good for entry in read_series(race.store, RUN.namespace, "s")] == [True, False]


def after_another(race, made):
    """Gives the race an earlier run of its name, without a question, which has made some of the attempts."""
    race.store.put(layout.catalog_entry(RUN.namespace, 1), CatalogEntry(runs=[]).encode())
    return Namespace(race.store).run(TASKS, variants=race.plan.variants, series=race.plan.series, fields=made)


async def test_a_stopped_race_that_is_applied_again_pays_for_nothing_and_answers_the_same():
    variants = [metered(name, env={"NAME": name}) for name in SKILL]
    first = a_race(variants)
    await play(first)
    paid = {work.attempt for work in first.begun}
    race = a_race(variants, plan={"may_reuse": True})
    after_another(race, lambda attempt: {"reward": SKILL[attempt.variant]} if attempt in paid else None)
    assert (await play(race), race.begun) == ("Scoring", [])
    answer = score_run(race.store, RUN).results.answer
    assert (answer.best, answer.attempts_saved) == ("good", 90 - len(paid))


async def test_a_baseline_that_is_chosen_first_leaves_out_the_attempts_that_the_run_has_reused():
    race = a_race(["good"], "Gates", plan={"gates": GateChecks(regression={}), "series": "s", "may_reuse": True})
    score_run(race.store, after_another(race, lambda attempt: {}).run)
    assert await race.step() == "Preparing"
    assert choose_baselines(race.store, race.plan).variants["good"].runs == []


async def test_each_variant_stops_when_its_own_index_is_known():
    race = a_race(["good", "erratic"], "Index", 10)
    await play(race, lambda work: {"reward": int(work.attempt.variant == "good" or work.attempt.task < "t23")})
    results = score_run(race.store, RUN).results
    good, erratic = results.variants
    assert (good.stop_reason, good.estimate.value, good.attempts + 5 < erratic.attempts) == ("Measured", 1, True)
    assert erratic.score.value == pytest.approx(sum(task < "t23" for task in TASKS) / 30, abs=0.1)
    assert results.answer.message.startswith("Each score is the whole run's index, to within 10 points, with 95%")
