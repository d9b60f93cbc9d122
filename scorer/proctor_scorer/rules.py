"""Turns a try into a score from 0 to 1."""

from typing import NamedTuple

from proctor_api.records import Outcome, valid_reward
from proctor_api.resources.suite import ScoringRule
from proctor_scorer.evidence import Try

NO_RUBRIC = "NoRubric"
NO_TRACKED_FILE_CHECK = "NoTrackedFileCheck"
_CAUSE_OF_ENDING = {"TimedOut": "AgentTimedOut", "Crashed": "AgentCrashed"}


class Verdict(NamedTuple):
    score: float
    outcome: Outcome
    cause: str  # why it scored 0, if it did


def verdict_of(deciding: Try, rule: ScoringRule) -> Verdict:
    if deciding.outcome != Outcome.GRADED:
        return Verdict(0, deciding.outcome, deciding.cause or "Unknown")
    reward = valid_reward({"reward": deciding.reward})
    if reward is None:
        return _verifier_error("InvalidReward")
    if rule == ScoringRule.BINARY:
        return _graded(deciding, float(reward == 1))
    if rule == ScoringRule.REWARD:
        return _graded(deciding, reward)
    return _by_rubric(deciding, rule)


def _by_rubric(deciding: Try, rule: ScoringRule) -> Verdict:
    rubric = deciding.seen.rubric
    if rubric is None and deciding.unanswered and deciding.reward == 0:
        return _graded(deciding, 0)
    if rubric is None:
        return _verifier_error(NO_RUBRIC)
    if rubric.items < 1 or min(rubric.met, rubric.unscored) < 0 or rubric.met + rubric.unscored > rubric.items:
        return _verifier_error("InvalidRubric")
    if rubric.unscored:
        return _verifier_error("UnscoredRubricItems")
    if rule == ScoringRule.RUBRIC_MEAN:
        return _graded(deciding, rubric.met / rubric.items)
    if rubric.met < rubric.items:
        return _graded(deciding, 0)
    if rule == ScoringRule.RESOLVE_RATE and deciding.seen.tracked_files_changed is None:
        return _verifier_error(NO_TRACKED_FILE_CHECK)
    if rule == ScoringRule.RESOLVE_RATE and deciding.seen.tracked_files_changed:
        return Verdict(0, Outcome.GRADED, "TrackedFilesChanged")
    return _graded(deciding, 1)


def _graded(deciding: Try, score: float) -> Verdict:
    cause = deciding.cause or _CAUSE_OF_ENDING.get(deciding.seen.agent_ending or "", "Failed")
    return Verdict(score, Outcome.INFRASTRUCTURE_ERROR if deciding.disrupted and not score else Outcome.GRADED, cause)


def _verifier_error(cause: str) -> Verdict:
    return Verdict(0, Outcome.VERIFIER_ERROR, cause)
