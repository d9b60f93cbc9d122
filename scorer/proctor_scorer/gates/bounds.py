"""What is known of each attempt's score. A gate must hold wherever in those bounds the truth lies."""

from collections import defaultdict
from typing import NamedTuple

from proctor_api.ledger.records import Outcome
from proctor_scorer.scoring.scores import Scored, TaskKey

# The agent had its chance, and the score is of its own making.
AGENTS_OWN = (Outcome.GRADED, Outcome.AGENT_ERROR)


class Bounds(NamedTuple):
    low: float
    high: float

    @property
    def is_known(self) -> bool:
        return self.low == self.high


def bounds_of(scored: Scored) -> dict[TaskKey, list[Bounds]]:
    """An attempt that was lost might have passed, and an unreviewed pass might be a hack."""
    bounds: dict[TaskKey, list[Bounds]] = defaultdict(list)
    for (attempt, verdict), standing in zip(scored.verdicts, scored.standings, strict=True):
        if verdict.outcome not in AGENTS_OWN:
            known = Bounds(0, 1)
        elif standing and standing.ruling is None:
            known = Bounds(0, verdict.score)
        else:
            known = Bounds(verdict.score, verdict.score)
        bounds[attempt.benchmark, attempt.task].append(known)
    return dict(bounds)
