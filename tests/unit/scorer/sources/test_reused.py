"""Reused attempts in results, exports and baselines."""

import random
from dataclasses import replace

import pytest

from proctor_api.ledger import layout
from proctor_api.ledger.records import Usage
from proctor_api.plans.plan import AttemptId, TryId
from proctor_api.resources.gates import GateChecks
from proctor_api.resources.suite import Scoring
from proctor_scorer.export.harbor_folder import export_run
from proctor_scorer.gates.baseline import baselines_of
from proctor_scorer.job.writing import score_run
from proctor_scorer.scoring.comparison import compare
from proctor_scorer.scoring.scores import Scored
from proctor_scorer.sources.runs.folder import RunFolder, trial_name
from proctor_scorer.sources.runs.variants import read_run
from tests.support.reuse import Namespace
from tests.unit.scorer.samples import proctor

PARTIAL = {"scoring": Scoring(rule="Reward")}
GATES = GateChecks.model_validate({"regression": {"lastRuns": 9}})


def costing(usd):
    return lambda attempt: {"usage": Usage(cost_usd=usd), "spend_usd": usd}


def test_cost_per_attempt_includes_them_and_spend_does_not():
    runs = Namespace()
    pilot = runs.run("ab", name="pilot", fields=costing(1), proctor_version="0.0.9")
    full = runs.run("abc", reuse={"from": ["pilot"]}, fields=costing(4))
    (row,) = score_run(runs.store, full.run).results.variants
    assert (row.efficiency.cost_usd.mean, row.spend.total_usd, row.spend.reused_usd) == (2, 4, 2)
    assert [(item.run, item.attempts) for item in row.reused] == [(pilot.run, 2)]
    assert row.notes == [
        "Reused 2 of 3 attempts, from pilot/00000001 (2).",
        "Reused attempts were run and graded by Proctor 0.0.9. See its changelog for what differs.",
    ]


def test_an_export_holds_their_evidence_and_scores_the_same(tmp_path):
    runs = Namespace()
    pilot = runs.run("a", variants=["old-name"], fields=costing(1))
    there = layout.trial_folder(pilot.run, TryId(next(pilot.attempts()), 1))
    runs.store.put(f"{there}/agent/trajectory.json", b"steps")
    full = runs.run("ab")
    export_run(runs.store, full, tmp_path)
    reused = TryId(AttemptId("agent", "bench", "a", 1), 1)
    assert (tmp_path / trial_name(reused) / "agent/trajectory.json").read_bytes() == b"steps"
    assert RunFolder(tmp_path).get(f"{there}/agent/trajectory.json") == b"steps"
    assert proctor("score", tmp_path, "--json").encode() == score_run(runs.store, full.run).results.encode()
    assert "1,nightly/00000001" in (tmp_path / "results.csv").read_text()


@pytest.mark.parametrize("seed", range(20))
def test_a_baseline_counts_each_attempt_once_and_none_of_the_run_that_it_judges(seed):
    draw, runs, rewards = random.Random(seed), Namespace(), {}

    def run():
        reuse = {"policy": draw.choice(("Any", "Any", "Never"))}
        plan = runs.start("a", attempts=draw.randint(1, 4), reuse=reuse, series="nightly", benchmark=PARTIAL)
        runs.finish(plan, lambda attempt: {"reward": draw.uniform(0.1, 1)})
        records = [history.tries[-1] for history in runs.histories(plan).values()]
        return plan, {record.kept_in(plan.run): record.reward for record in records}

    for _ in range(4):
        plan, held = run()
        rewards |= held
        score_run(runs.store, plan.run)
    plan, held = run()
    others = [reward for paid_as, reward in rewards.items() if paid_as not in held]
    judged = {"agent": Scored(read_run(runs.store, plan)[0])}
    baseline = baselines_of(runs.store, plan, GATES.regression, judged).variants["agent"]
    assert baseline.score_of(("bench", "a")) == (pytest.approx(sum(others) / len(others)) if others else None)
    assert baseline.has_other_runs == bool(baseline.runs) == bool(others)


def test_a_comparison_of_runs_that_share_attempts_says_so():
    runs = Namespace()
    (first,), (second,) = (read_run(runs.store, runs.run(tasks)) for tasks in ("ab", "abc"))
    assert "shares 2 attempts through reuse" in " ".join(compare(first, replace(second, name="later")).mismatches)
