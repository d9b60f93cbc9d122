"""Turns a try into a score from 0 to 1."""

from typing import NamedTuple

from proctor_api.records import Outcome, valid_reward
from proctor_api.resources.suite import ScoringRule
from proctor_scorer.evidence import Try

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
    return _verifier_error("NoRubric")


def _graded(deciding: Try, score: float) -> Verdict:
    return Verdict(score, Outcome.GRADED, _CAUSE_OF_ENDING.get(deciding.seen.agent_ending or "", "Failed"))


def _verifier_error(cause: str) -> Verdict:
    return Verdict(0, Outcome.VERIFIER_ERROR, cause)
