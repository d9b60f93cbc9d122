import math
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from proctor_api.ledger.records import Measurements, Outcome, Timing, Usage
from proctor_api.resources.suite import Scoring, ScoringRule
from proctor_cli.scoring.sources import read_variants
from proctor_scorer.attempts import Attempt, Benchmark, Try, Variant
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.scoring.rules import verdict_of
from tests.support.builders import a_benchmark, a_plan, a_record
from tests.unit.scorer.samples import variants_of_run, write_trial

seeded = settings(max_examples=50)

REWARDS = st.sampled_from([0, 1]) | st.floats(0, 1, allow_subnormal=False)
AMOUNTS = st.none() | st.floats(0, 1e4, allow_subnormal=False)
MEASUREMENTS = st.builds(
    Measurements,
    usage=st.builds(Usage, cost_usd=AMOUNTS, input_tokens=st.none() | st.integers(0, 10**7)),
    timing=st.builds(Timing, agent_seconds=AMOUNTS),
)
TRIES = st.builds(Try, st.just(Outcome.GRADED), st.none(), REWARDS, MEASUREMENTS) | st.builds(
    Try, st.sampled_from([Outcome.AGENT_ERROR, Outcome.VERIFIER_ERROR]), st.just("Cause"), st.none(), MEASUREMENTS
)
TASKS = st.dictionaries(st.sampled_from("abcd"), st.lists(TRIES, min_size=1, max_size=3), min_size=1)
SUITES = st.dictionaries(st.sampled_from("xyz"), TASKS, min_size=1)


def a_row(suite, weights=None):
    benchmarks = [
        Benchmark(name, dict.fromkeys(tasks, "digest"), len(tasks), (weights or {}).get(name, 1), ScoringRule.REWARD)
        for name, tasks in suite.items()
    ]
    attempts = [
        Attempt(name, task, task, try_) for name, tasks in suite.items() for task in tasks for try_ in tasks[task]
    ]
    return Variant("agent", "digest", "agent", benchmarks, attempts)


def result(variant):
    return score([variant]).variants[0]


@seeded
@given(st.randoms(use_true_random=True))
def test_the_order_of_records_does_not_matter(random):
    benchmarks = [a_benchmark("x", "abc", scoring=Scoring(rule="Reward")), a_benchmark("y", "de")]
    plan = a_plan(benchmarks, ("one", "two", "three"), attempts=3)
    ledger = []
    for attempt in plan.attempts():
        outcomes = [Outcome.INFRASTRUCTURE_ERROR] * random.choice((0, 0, 2)) + [Outcome.GRADED]
        fields = {"reward": random.choice((0, 1, random.random())), "usage": Usage(cost_usd=random.random())}
        ledger.append((attempt, [a_record(attempt, n, outcome, **fields) for n, outcome in enumerate(outcomes, 1)]))

    def shuffled(items):
        return random.sample(items, len(items))

    variants = variants_of_run(plan, shuffled([(attempt, shuffled(records)) for attempt, records in ledger]))
    mixed = shuffled([replace(variant, attempts=shuffled(variant.attempts)) for variant in variants])
    assert score(mixed).encode() == score(variants_of_run(plan, ledger)).encode()


@seeded
@given(SUITES, st.integers(2, 5))
def test_a_tasks_weight_does_not_depend_on_its_number_of_attempts(suite, times):
    name = min(suite)
    task = min(suite[name])
    repeated = suite | {name: suite[name] | {task: suite[name][task] * times}}
    assert result(a_row(repeated)).index.model_dump() == pytest.approx(result(a_row(suite)).index.model_dump())


@seeded
@given(SUITES, REWARDS)
def test_a_missing_value_moves_no_mean(suite, reward):
    name = min(suite)
    unmeasured = suite | {name: suite[name] | {"unmeasured": [Try(Outcome.GRADED, None, reward)]}}
    assert result(a_row(unmeasured)).efficiency == result(a_row(suite)).efficiency


@seeded
@given(SUITES, st.dictionaries(st.sampled_from("xyz"), st.floats(0.01, 100)))
def test_the_index_is_the_mean_of_its_benchmarks(suite, weights):
    def pass_at_1(tasks):
        return sum(sum(try_.reward or 0 for try_ in tries) / len(tries) for tries in tasks.values()) / len(tasks)

    row = result(a_row(suite, weights))
    assert [item.pass_at_1.value for item in row.benchmarks] == pytest.approx([*map(pass_at_1, suite.values())])
    weighted = sum(weights.get(name, 1) * pass_at_1(tasks) for name, tasks in suite.items())
    assert row.index.value == pytest.approx(weighted / sum(weights.get(name, 1) for name in suite))
    assert 0 <= row.index.low <= row.index.value <= row.index.high <= 1
    assert row.index.low < row.index.high


NO_REWARDS = (
    st.sampled_from([math.nan, math.inf, -1, "10", "1abc", "1 0", None, 10, [1, 1]])
    | st.floats(min_value=1, exclude_min=True)
    | st.floats(max_value=-1e-9)
    | st.text(st.characters(codec="utf-8", exclude_categories=["Nd"]))
)


@seeded
@given(st.lists(NO_REWARDS, max_size=2))
def test_what_is_no_reward_never_becomes_a_pass(others):
    rewards = [math.nan, -1, "10", *others]
    with tempfile.TemporaryDirectory() as folder:
        for reward in rewards:
            write_trial(Path(folder), reward=reward)
        row = result(*read_variants([folder]))
    assert (row.index.value, row.attempts) == (0, len(rewards))
    assert sum(tally.count for tally in row.zeros if tally.outcome == Outcome.VERIFIER_ERROR) == len(rewards)
    # A record holds nothing but a number.
    numbers = [reward for reward in rewards if isinstance(reward, int | float)]
    for rule in ScoringRule:
        assert {verdict_of(Try(Outcome.GRADED, None, reward), rule).score for reward in numbers} == {0}


def test_a_reward_next_to_zero_has_no_cost_per_solved_task():
    barely = Try(Outcome.GRADED, None, 1e-308, Measurements(usage=Usage(cost_usd=4)))
    assert result(a_row({"x": {"a": [barely]}})).efficiency.cost_per_solved_task_usd.mean is None
