"""What a cancelled repair had finished is read as cancelled too, which leaves the run as it was. No I/O.

Half a repair would mix two verifiers or judges, and count the quick retries without the slow ones.
"""

from collections.abc import Sequence

from proctor_api.ledger.failures import CANCELLED
from proctor_api.ledger.follow_ups import History, Repair
from proctor_api.ledger.records import Outcome, Record
from proctor_api.plans.plan import AttemptId
from proctor_api.resources.run import RepairAction

_AS_CANCELLED: dict[str, object] = {
    "outcome": Outcome.INFRASTRUCTURE_ERROR,
    "cause": CANCELLED,
    "message": "It ended, but does not count, since its repair was cancelled.",
    "reward": None,
    "rewards": {},
    "rubric": None,
    "judgement": None,
}


def without_cancelled_repairs(attempt: AttemptId, history: History, repairs: Sequence[Repair]) -> History:
    aside: set[str] = set()
    for repair in repairs:
        aside.update(repair.set_aside.get(str(attempt), ()))
        # A graded agent is never run again, so the next retry takes up the try that was set aside.
        if repair.action == RepairAction.RETRY and str(attempt) in repair.after:
            aside -= {str(record.work_id) for record in history.tries}
    if not aside:
        return history

    def counted(records: Sequence[Record]) -> list[Record]:
        return [item.model_copy(update=_AS_CANCELLED) if str(item.work_id) in aside else item for item in records]

    return History(counted(history.tries), counted(history.regrades), counted(history.reviews), history.annotations)
