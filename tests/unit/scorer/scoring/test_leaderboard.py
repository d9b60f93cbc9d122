"""Several variants side by side, from one run or from several."""

import pytest

from proctor_api.errors import ProctorError
from proctor_api.ledger.records import Timing, Usage
from proctor_api.plans.plan import RunId
from proctor_api.plans.prepared import Sandbox
from proctor_api.resources.run import Fit
from proctor_api.resources.suite import Scoring, VerifierSettings
from proctor_scorer.scoring.comparison import compare
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.sources.naming import distinctly_named
from tests.support.builders import IMAGE, a_benchmark, a_plan, a_task, a_variant
from tests.unit.scorer.samples import variants_of

TASKS = [f"{number:02}" for number in range(40)]


def a_run(solved, tasks=TASKS, run="nightly", uid="1", benchmark=None, expenses=None, **fields):
    """Each variant solves that many of the first tasks, at its cost and time."""
    benchmarks = [a_benchmark(tasks=tasks, **benchmark or {})]
    plan = a_plan(benchmarks, solved, run=RunId(namespace="evals", name=run, uid=uid), **fields)

    def record(attempt):
        cost, seconds = (expenses or {}).get(attempt.variant, (None, None))
        reward = int(int(attempt.task) < solved[attempt.variant])
        return {"reward": reward, "usage": Usage(cost_usd=cost), "timing": Timing(agent_seconds=seconds)}

    return variants_of(plan, record)


def test_ranks_that_the_data_cannot_tell_apart_are_ties():
    results = score(a_run({"weak": 5, "close": 29, "best": 30}))
    assert [(row.name, row.rank, row.tied_with) for row in results.variants] == [
        ("best", 1, ["close"]),
        ("close", 1, ["best"]),
        ("weak", 3, []),
    ]
    assert [(pair.variant, pair.baseline, pair.index.value, pair.distinguishable) for pair in results.differences] == [
        ("best", "close", 0.025, False),
        ("best", "weak", 0.625, True),
        ("close", "weak", 0.6, True),
    ]
    best, _, weak = results.variants
    assert best.versus_leader is None
    assert weak.versus_leader.index.low == -results.differences[1].index.high
    assert (weak.versus_leader.baseline, weak.versus_leader.index.value) == ("best", -0.625)


def test_pairing_tells_apart_what_overlapping_intervals_cannot():
    upper, lower = score(a_run({"upper": 25, "lower": 19})).variants
    assert upper.index.low < lower.index.value
    assert (upper.rank, lower.rank) == (1, 2)


def test_the_frontiers_hold_what_nothing_beats_on_both_counts():
    expenses = {"best": (9, 10), "cheap": (1, 50), "beaten": (2, 5)}
    results = score(a_run({"best": 30, "cheap": 20, "beaten": 10, "unmeasured": 5}, expenses=expenses))
    assert {row.name: (row.on_cost_frontier, row.on_time_frontier) for row in results.variants} == {
        "best": (True, True),
        "cheap": (True, False),
        "beaten": (False, True),
        "unmeasured": (None, None),
    }


def test_the_cache_hit_rate_is_pooled_over_tokens():
    usages = {
        "a": Usage(input_tokens=10, cache_read_tokens=880, cache_write_tokens=10),
        "b": Usage(input_tokens=100, cache_read_tokens=0),
        "c": Usage(input_tokens=5000),
    }
    (row,) = score(variants_of(a_plan([a_benchmark(tasks="abc")]), lambda at: {"usage": usages[at.task]})).variants
    assert row.efficiency.cache_hit_rate.model_dump() == {"mean": 0.88, "attempts": 2}


def test_a_variant_can_be_added_a_week_later():
    merged = score(a_run({"old": 10}) + a_run({"new": 30}, run="next-week"))
    together = score(a_run({"old": 10, "new": 30}))
    assert [row.model_dump(exclude={"sources"}) for row in merged.variants] == [
        row.model_dump(exclude={"sources"}) for row in together.variants
    ]
    assert (merged.mismatches, merged.shared_tasks, len(merged.sources)) == ([], None, 2)


def test_runs_of_different_tasks_are_not_ranked_but_compared_on_what_they_share():
    tasks = [a_task("00", digest="edited"), *TASKS[1:30], "99"]
    results = score(a_run({"old": 40}) + a_run({"new": 15}, tasks, run="next-week"))
    assert [row.rank for row in results.variants] == [None, None]
    assert results.mismatches == [
        "Against old, new did not run 10 tasks: bench/30, bench/31, bench/32, bench/33, bench/34 and 5 more.",
        "Against old, new also ran 1 task: bench/99.",
        "Against old, new ran another version (the digests differ) of 1 task: bench/00.",
    ]
    assert results.shared_tasks.tasks == results.differences[0].tasks == 29
    assert [(row.name, row.index.value) for row in results.shared_tasks.variants] == [("old", 1), ("new", 14 / 29)]


def test_a_pilot_beside_whole_runs_leaves_their_ranks():
    pilot = a_run({"pilot": 40}, TASKS[:3], run="pilot", benchmark={"suite_tasks": 40})
    results = score(pilot + a_run({"upper": 30, "lower": 10}))
    assert [(row.name, row.rank) for row in results.variants] == [("upper", 1), ("lower", 2), ("pilot", None)]


def test_scores_under_different_rules_are_never_compared():
    other = a_run({"new": 10}, run="other", benchmark={"scoring": Scoring(rule="Reward")})
    results = score(a_run({"old": 30}) + other)
    assert results.mismatches == ["Against old, new scored bench by Reward, not Binary."]
    assert (results.variants[0].rank, results.shared_tasks.tasks, results.differences[0].index.value) == (None, 0, None)
    with pytest.raises(ProctorError, match=r"No task is the same for both\..*by Reward, not Binary"):
        compare(*a_run({"old": 30}), *other)


def test_different_weights_are_named_and_set_aside():
    def run(name, weight):
        plan = a_plan([a_benchmark("x", weight=weight), a_benchmark("y")], [name])
        return variants_of(plan, lambda attempt: {"reward": int(attempt.benchmark == "x")})

    results = score(run("even", 1) + run("skewed", 3))
    assert [(row.index.value, row.rank) for row in results.variants] == [(0.75, None), (0.5, None)]
    assert [row.index.value for row in results.shared_tasks.variants] == [0.5, 0.5]
    assert "weighed the benchmarks differently" in results.mismatches[0]


def test_other_conditions_are_named():
    rebuilt = a_task("00", main=Sandbox(image=IMAGE.model_copy(update={"pinned": "base@sha256:b"})))
    other = a_run({"new": 10}, [rebuilt, *TASKS[1:]], run="other", attempts=2, fit=Fit(request_multiplier=0.5))
    assert score(a_run({"old": 30}) + other).mismatches == [
        "Against old, new differed in the attempts at each task: 2, not 1.",
        "Against old, new differed in the resource policy: requestMultiplier=0.5, not the tasks' own.",
        "Against old, new had other images for 1 task: bench/00.",
    ]


def test_another_judge_is_named():
    def judged(solved, model):
        return a_run(solved, run=min(solved), benchmark={"verifier": VerifierSettings(model={"name": model})})

    assert score(judged({"old": 2}, "openai/strict") + judged({"new": 1}, "openai/lenient")).mismatches == [
        "Against old, new differed in the judge of bench: openai/lenient, not openai/strict."
    ]


def test_one_name_in_several_runs_gives_a_row_for_each():
    variants = a_run({"a": 1, "b": 1}) + a_run({"a": 2}, run="weekly") + a_run({"a": 3}, run="weekly", uid="2")
    assert [variant.name for variant in distinctly_named(variants)] == ["a@nightly", "b", "a@weekly@1", "a@weekly@2"]


def test_a_comparison_covers_only_the_shared_tasks():
    (before,) = a_run({"before": 10}, expenses={"before": (2, 100)})
    (after,) = a_run({"after": 12}, TASKS[:20], expenses={"after": (0.5, None)})
    result = compare(before, after)
    assert (result.baseline_index.value, result.variant_index.value) == (0.5, 0.6)
    assert (result.difference.index.value, result.difference.tasks, result.difference.distinguishable) == (
        0.1,
        20,
        False,
    )
    assert [(task.task, task.baseline, task.variant) for task in result.flipped] == [("10", 0, 1), ("11", 0, 1)]
    assert (result.cost_usd.change, result.cost_usd.baseline.attempts, result.agent_seconds.change) == (-1.5, 20, None)
    assert "did not run 20 tasks" in result.mismatches[0]


def test_a_rounding_error_puts_nothing_on_the_frontier():
    solved = {"dear": {"x": 1, "y": 2}, "cheap": {"x": 3, "y": 0}}
    plan = a_plan([a_benchmark(name, TASKS[:10]) for name in "xy"], solved)

    def record(at):
        cost = 9 if at.variant == "dear" else 1
        return {"reward": int(int(at.task) < solved[at.variant][at.benchmark]), "usage": Usage(cost_usd=cost)}

    rows = score(variants_of(plan, record)).variants
    assert {row.name: row.on_cost_frontier for row in rows} == {"cheap": True, "dear": False}


def test_another_prompt_is_named():
    agent = {"name": "claude-code", "settings": {"append_system_prompt": "Hint"}}
    hinted = a_variant("hinted", agent=agent, model={"name": "anthropic/large"})
    (mismatch,) = score(variants_of(a_plan(variants=["agent", hinted]))).mismatches
    assert "hinted differed in the prompt: changed by append_system_prompt" in mismatch
