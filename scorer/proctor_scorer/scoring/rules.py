"""Gives a try its score, and says whose doing a 0 was."""

from typing import NamedTuple

from proctor_api.ledger.grading import NO_RUBRIC, credit_of
from proctor_api.ledger.records import Outcome
from proctor_api.resources.suite import ScoringRule
from proctor_scorer.attempts import Try

_CAUSE_OF_ENDING = {"TimedOut": "AgentTimedOut", "Crashed": "AgentCrashed"}


class Verdict(NamedTuple):
    score: float
    outcome: Outcome
    cause: str  # why it scored 0, if it did


def verdict_of(deciding: Try, rule: ScoringRule) -> Verdict:
    if deciding.outcome != Outcome.GRADED:
        return Verdict(0, deciding.outcome, deciding.cause or "Unknown")
    score, verifier_error, forfeit = credit_of(rule, deciding.reward, deciding.seen)
    had_nothing_to_judge = verifier_error == NO_RUBRIC and deciding.unanswered and deciding.reward == 0
    if verifier_error and not had_nothing_to_judge:
        return Verdict(0, Outcome.VERIFIER_ERROR, verifier_error)
    if forfeit:
        return Verdict(0, Outcome.GRADED, forfeit)
    cause = deciding.cause or _CAUSE_OF_ENDING.get(deciding.seen.agent_ending or "", "Failed")
    return Verdict(score, Outcome.INFRASTRUCTURE_ERROR if deciding.disrupted and not score else Outcome.GRADED, cause)
