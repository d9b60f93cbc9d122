"""Records as large as those of a real agent."""

from proctor_api.ledger.records import Conduct, PodId, Timing, Usage
from tests.support.builders import a_record


def a_realistic_record(attempt, draw, **fields):
    reward, cost = draw.choice((0, 1)), draw.uniform(0, 5)
    counts = {name: draw.randrange(10**6) for name in Usage.model_fields}
    return a_record(
        attempt,
        reward=reward,
        rewards={"reward": reward, "partial": draw.random()},
        agent_ending="Finished",
        usage=Usage(**counts | {"cost_usd": cost}),
        usage_source="Gateway",
        spend_usd=cost,
        timing=Timing(**{name: draw.uniform(1, 900) for name in Timing.model_fields}),
        has_trajectory=True,
        conduct=Conduct(
            prompt_digest=attempt.task.rjust(64, "0"),
            tool_version="1.2.3",
            read_relevant_files=True,
            produced_reviewable_diff=True,
            ran_tests=bool(reward),
        ),
        pod=PodId(name=f"bench-{draw.randbytes(8).hex()}", uid=draw.randbytes(18).hex(), node="node"),
        **fields,
    )
