"""What is known of each attempt's score. A gate must hold wherever in those bounds the truth lies."""

from collections import defaultdict

from proctor_api.ledger.grading import Bounds
from proctor_scorer.scoring.scores import Scored, TaskKey


def bounds_of(scored: Scored) -> dict[TaskKey, list[Bounds]]:
    by_task: dict[TaskKey, list[Bounds]] = defaultdict(list)
    for attempt, bounds in zip(scored.variant.attempts, scored.bounds(), strict=True):
        by_task[attempt.benchmark, attempt.task].append(bounds)
    return dict(by_task)
