"""A verdict that is called certain is the one that the scorer gives the whole run."""

import numpy as np
import pytest

from proctor_api.ledger.follow_ups import History
from proctor_api.ledger.records import Usage
from proctor_api.resources.gates import GateChecks
from proctor_api.results.series import Baseline
from proctor_api.stopping.rule import StoppingRule
from proctor_api.stopping.sample import Seen
from proctor_scorer.gates.recording import report_of
from proctor_scorer.scoring.scores import Scored
from proctor_scorer.sources.runs.ledger import RunLedger
from proctor_scorer.sources.runs.variants import variants_of_ledger
from tests.support.builders import RUN, a_record
from tests.support.races import a_plan_that_asks, findings_of, pass_rates, with_means

TASKS = 60


def a_gated_plan(count=1, **gates):
    return a_plan_that_asks("Gates", count, TASKS, gates=GateChecks.model_validate(gates))


def baseline_of(plan, scores):
    return Baseline(runs=[RUN], scores={"b0": {task: s for (_, task), s in zip(plan.task_order, scores, strict=False)}})


def stops(plan, low, high=None, cost=1.0, baseline=None):
    low = np.array(low, dtype=float)
    seen = Seen(low, low if high is None else np.array(high, dtype=float), np.zeros_like(low) + cost)
    findings, count = findings_of(StoppingRule(plan, baseline and {"v00": baseline}), seen)
    return [finding.reason for finding in findings], count


def in_full(plan, scores, costs, baseline):
    made = zip(plan.attempts(), scores, costs, strict=True)
    records = {each: History([a_record(each, reward=score, usage=Usage(cost_usd=cost))]) for each, score, cost in made}
    (variant,) = variants_of_ledger(plan, RunLedger(records))
    return report_of(plan.gates, {"v00": Scored(variant)}, {"v00": baseline}).verdict


@pytest.mark.parametrize(
    "gates", [{"minScore": 0.5}, {"regression": {}}, {"regression": {"tolerance": 0.05}}, {"maxCostPerAttemptUsd": 2}]
)
def test_an_early_verdict_is_that_of_the_whole_run_also_close_to_the_limit(gates):
    plan, draw, early, wrong = a_gated_plan(**gates), np.random.default_rng(3), [], 0
    for index in np.linspace(0.2, 0.65, 120):
        rates = with_means(pass_rates(draw, 1, TASKS, 0), [0.5])
        baseline = baseline_of(plan, draw.binomial(9, rates[0]) / 9)
        scores = (draw.random((1, 3 * TASKS)) < np.tile(with_means(rates, [index]), 3)).astype(float)
        costs = np.tile(draw.lognormal(0, 0.8, TASKS), 3) * draw.lognormal(0, 0.4, 3 * TASKS) * index * 3
        found, _ = stops(plan, scores, cost=costs, baseline=baseline)
        early += found
        wrong += bool(found) and found != [in_full(plan, scores[0].tolist(), costs.tolist(), baseline)]
    assert wrong <= 1
    assert min(early.count("Passed"), early.count("Regressed")) >= 10


def test_one_failure_of_a_required_task_is_certain_and_an_error_there_is_not():
    passes = np.ones((2, 3 * TASKS))
    plan = a_gated_plan(2, mustPass=[a_gated_plan().task_order[2][1]])
    failed = passes.copy()
    failed[1, 2] = 0
    assert stops(plan, failed) == (["NotNeeded", "Regressed"], 6)
    assert stops(plan, failed, passes)[0] == ["Passed"]
    found, count = stops(plan, passes)
    assert (found, count > 2 * TASKS + 2) == (["Passed", "Passed"], True)


def test_errors_neither_fail_a_gate_nor_let_it_pass():
    passes, plan = np.ones((1, 3 * TASKS)), a_gated_plan(minScore=0.3)
    assert stops(plan, 0 * passes)[0] == ["Regressed"]
    assert stops(plan, 0 * passes, passes)[0] == []
    assert stops(plan, passes)[0] == ["Passed"]
    assert stops(plan, [np.arange(3 * TASKS) % 10 > 0], passes)[0] == []


def test_a_gate_that_the_whole_run_would_leave_inconclusive_never_passes_early():
    passes = np.ones((1, 3 * TASKS))
    plan = a_gated_plan(maxCostPerAttemptUsd=2)
    found, count = stops(plan, passes)
    assert (found, count >= TASKS) == (["Passed"], True)
    assert stops(plan, passes, cost=np.nan)[0] == []
    plan = a_gated_plan(regression={})
    assert stops(plan, passes, baseline=baseline_of(plan, [0.5] * TASKS))[0] == ["Passed"]
    assert stops(plan, passes, baseline=baseline_of(plan, [0.5] * 30))[0] == []
    assert stops(plan, passes, baseline=Baseline(runs=[]))[0] == []
    assert stops(plan, passes, baseline=baseline_of(plan, [0.02] * TASKS))[0] == []
    assert stops(a_gated_plan(minScore=0), passes)[0] == []


def test_a_variant_without_gates_stops_with_the_last_that_has_them():
    plan = a_gated_plan(2, variants=["v01"], minScore=0.3)
    assert stops(plan, [[0] * 3 * TASKS, [1] * 3 * TASKS])[0] == ["NotNeeded", "Passed"]
