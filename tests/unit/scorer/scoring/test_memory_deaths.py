"""A sandbox that ran out of its own memory, on a node that kills as Docker does and on one that does not."""

import pytest

from proctor_api.ledger.records import Outcome
from proctor_operator.runs.progress import Progress
from proctor_scorer.gates.verdicts import Checks
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.scoring.scores import Scored
from tests.support.builders import a_benchmark, a_plan, a_record
from tests.unit.scorer.samples import variants_of

# By whether the node kills a sandbox whole.
DEATHS = {
    False: {"outcome": Outcome.AGENT_ERROR, "cause": "OutOfMemory", "reward": None},
    True: {"outcome": Outcome.INFRASTRUCTURE_ERROR, "cause": "SandboxKilledWhole", "reward": None},
}


@pytest.mark.parametrize(
    ("kills_sandbox", "dead", "is_publishable"), [(True, "a", False), (True, "", True), (False, "a", True)]
)
def test_a_whole_kill_is_disclosed_and_counts_toward_the_error_share(kills_sandbox, dead, is_publishable):
    def fields(attempt):
        return {"oom_kills_sandbox": kills_sandbox} | (DEATHS[kills_sandbox] if attempt.task == dead else {})

    (row,) = score(variants_of(a_plan([a_benchmark(tasks="abc")]), fields)).variants
    assert row.publishable is is_publishable
    assert not any("unfinished" in reason for reason in row.unpublishable_reasons)
    assert any("3 attempts ran on nodes that kill a whole sandbox" in note for note in row.notes) is kills_sandbox


@pytest.mark.parametrize(
    ("kills_sandbox", "bounds", "verdict"), [(True, (0, 1), "Inconclusive"), (False, (0, 0), "Regressed")]
)
def test_gates_and_early_stopping_allow_that_a_whole_kill_might_have_passed(kills_sandbox, bounds, verdict):
    plan, fields = a_plan([a_benchmark(tasks="a")]), DEATHS[kills_sandbox] | {"oom_kills_sandbox": kills_sandbox}
    (attempt,), (variant,) = plan.attempts(), variants_of(plan, lambda _: fields)
    progress, scored = Progress(plan), Scored(variant)
    progress.add(a_record(attempt, **fields))
    assert [progress.standings[attempt].bounds] == scored.bounds() == [bounds]
    assert Checks(scored).min_score(0.5).verdict == verdict
