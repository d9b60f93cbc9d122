"""Puts an earlier attempt's records under the names of the run that takes it. No I/O."""

from collections.abc import Sequence

from proctor_api.ledger.follow_ups import History, judgement_in
from proctor_api.ledger.records import COLLECTION_FAILED, FollowUp, Origin, Outcome, Record
from proctor_api.ledger.reused import NOT_REGRADED, ReusedAttempt
from proctor_api.plans.plan import AttemptId, Plan

_UNGRADED: dict[str, object] = {
    "outcome": Outcome.VERIFIER_ERROR,
    "cause": NOT_REGRADED,
    "message": "Its verifier has changed since, and has not graded its saved work.",
    "reward": None,
    "rewards": {},
    "rubric": None,
}


def copy_of(
    history: History, holder: Plan, attempt: AttemptId, *, needs_regrade: bool, keeps_reviews: bool
) -> ReusedAttempt:
    """Lost tries stay behind, with the run that paid for them. What a person has said of the attempt comes along."""

    def copied(record: Record, follow_up: FollowUp | None) -> Record:
        origin = record.origin or Origin(
            run=holder.run, proctor_version=holder.proctor_version, work=str(record.work_id), spend_usd=record.spend_usd
        )
        names = {"variant": attempt.variant, "benchmark": attempt.benchmark, "attempt": attempt.number, "try_": 1}
        unpaid = {"spend_usd": None, "stand_in_usd": None}
        return record.model_copy(update={**names, **unpaid, "follow_up": follow_up, "origin": origin})

    def numbered(records: Sequence[Record]) -> list[Record]:
        return [
            copied(record, record.follow_up and FollowUp(kind=record.follow_up.kind, number=number))
            for number, record in enumerate(records, 1)
        ]

    deciding = copied(history.tries[-1], None)
    regrades = [record for record in history.regrades if record.outcome.is_final]
    reviews = [record for record in history.reviews if keeps_reviews and judgement_in(record)]
    # Work that never reached a verifier scores 0 under any, and running it again would give failures a second draw.
    if needs_regrade and deciding.outcome != Outcome.AGENT_ERROR and deciding.cause != COLLECTION_FAILED:
        deciding, regrades, reviews = deciding.model_copy(update=_UNGRADED), [], []
    annotations = [item.model_copy(update={"attempt": str(attempt)}) for item in history.annotations]
    return ReusedAttempt(
        deciding=deciding, regrades=numbered(regrades), reviews=numbered(reviews), annotations=annotations
    )
