"""The scoring rules: from a grading to a score from 0 to 1. What gets reviewed and what gets scored both follow it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from proctor_api.ledger.records import Measurements, Outcome, Record
from proctor_api.ledger.rewards import valid_reward
from proctor_api.resources.suite import ScoringRule

NO_RUBRIC = "NoRubric"
NO_TRACKED_FILE_CHECK = "NoTrackedFileCheck"
# The agent had its chance, and the score is of its own making.
AGENTS_OWN = (Outcome.GRADED, Outcome.AGENT_ERROR)


class Bounds(NamedTuple):
    low: float
    high: float

    @property
    def is_known(self) -> bool:
        return self.low == self.high


class Credit(NamedTuple):
    score: float = 0
    verifier_error: str = ""  # why the rule cannot be applied
    forfeit: str = ""  # why work that met every item earns nothing


def credit_of(rule: ScoringRule, reward: float | None, seen: Measurements) -> Credit:
    reward = valid_reward({"reward": reward})
    if reward is None:
        return Credit(verifier_error="InvalidReward")
    if rule == ScoringRule.BINARY:
        return Credit(float(reward == 1))
    if rule == ScoringRule.REWARD:
        return Credit(reward)
    rubric = seen.rubric
    if rubric is None:
        return Credit(verifier_error=NO_RUBRIC)
    if rubric.items < 1 or min(rubric.met, rubric.unscored) < 0 or rubric.met + rubric.unscored > rubric.items:
        return Credit(verifier_error="InvalidRubric")
    if rubric.unscored:
        return Credit(verifier_error="UnscoredRubricItems")
    if rule == ScoringRule.RUBRIC_MEAN:
        return Credit(rubric.met / rubric.items)
    if rubric.met < rubric.items:
        return Credit(0)
    if rule == ScoringRule.RESOLVE_RATE and seen.tracked_files_changed is None:
        return Credit(verifier_error=NO_TRACKED_FILE_CHECK)
    if rule == ScoringRule.RESOLVE_RATE and seen.tracked_files_changed:
        return Credit(forfeit="TrackedFilesChanged")
    return Credit(1)


def combined_reward(rewards: Sequence[float | None], step_count: int, *, final_only: bool) -> float | None:
    """`rewards` are those of the steps that ran. A step that `min_reward` kept from running counts as 0.

    Harbor leaves such a step out, so that failing early can score higher than going on.
    """
    counted = [*rewards, *[0.0] * (step_count - len(rewards))][-1 if final_only else 0 :]
    valid = [reward for reward in counted if reward is not None]
    return math.fsum(valid) / len(valid) if len(valid) == len(counted) else None


def score_of(grading: Record, rule: ScoringRule) -> float:
    """Before any review."""
    return credit_of(rule, grading.reward, grading).score if grading.outcome == Outcome.GRADED else 0


def has_passed(grading: Record, rule: ScoringRule) -> bool:
    """Partial credit counts, since it can be hacked too."""
    return score_of(grading, rule) > 0


def score_bounds(score: float, *, is_agents_own: bool, awaits_review: bool) -> Bounds:
    """An attempt that was lost might have passed, and an unreviewed pass might be a hack."""
    return Bounds(0 if awaits_review else score, score) if is_agents_own else Bounds(0, 1)
