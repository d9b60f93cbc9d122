"""The scoring rules: from a grading to a score from 0 to 1. What gets reviewed and what gets scored both follow it."""

from typing import NamedTuple

from proctor_api.ledger.records import Measurements, Outcome, Record, valid_reward
from proctor_api.resources.suite import ScoringRule

NO_RUBRIC = "NoRubric"
NO_TRACKED_FILE_CHECK = "NoTrackedFileCheck"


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


def score_of(grading: Record, rule: ScoringRule) -> float:
    """Before any review."""
    return credit_of(rule, grading.reward, grading).score if grading.outcome == Outcome.GRADED else 0


def has_passed(grading: Record, rule: ScoringRule) -> bool:
    """Partial credit counts, since it can be hacked too."""
    return score_of(grading, rule) > 0
