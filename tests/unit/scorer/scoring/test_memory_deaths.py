"""A sandbox that ran out of its own memory, on a node that kills as Docker does and on one that does not."""

import pytest

from proctor_api.ledger.records import Outcome
from proctor_scorer.scoring.leaderboard import score
from tests.support.builders import a_benchmark, a_plan
from tests.unit.scorer.samples import variants_of

DEATH = {"outcome": Outcome.AGENT_ERROR, "cause": "OutOfMemory", "reward": None}


@pytest.mark.parametrize(
    ("kills_sandbox", "dead", "is_publishable"), [(True, "a", False), (True, "", True), (False, "a", True)]
)
def test_a_whole_kill_is_disclosed_and_counts_toward_the_error_share(kills_sandbox, dead, is_publishable):
    def fields(attempt):
        return {"oom_kills_sandbox": kills_sandbox} | (DEATH if attempt.task == dead else {})

    (row,) = score(variants_of(a_plan([a_benchmark(tasks="abc")]), fields)).variants
    assert row.publishable is is_publishable
    assert any("3 attempts ran on nodes that kill a whole sandbox" in note for note in row.notes) is kills_sandbox
