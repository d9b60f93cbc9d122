"""Copies of a scored run's final tries, task by task, so that reusing them takes one request and not one each.

A final try's record never changes, so no repair can outdate a copy.
"""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from proctor_api.base import Document
from proctor_api.clients.store import Objects, read_if_sound
from proctor_api.ledger import layout
from proctor_api.ledger.records import Record
from proctor_api.plans.plan import AttemptId, Plan

# With fewer attempts at a task, the copy would cost about as many requests as it saves.
_WORTH_GATHERING = 8
_WRITERS = 8


class FinalTries(Document):
    records: list[Record]


def _is_gathered(plan: Plan) -> bool:
    return plan.may_reuse and len(plan.variants) * plan.attempts_per_task >= _WORTH_GATHERING


def write_final_tries(store: Objects, plan: Plan, tries: Iterable[Record]) -> None:
    by_task: dict[str, list[Record]] = defaultdict(list)
    for record in tries if _is_gathered(plan) else ():
        if record.outcome.is_final and record.origin is None:
            by_task[record.task].append(record)

    def write(task: str) -> None:
        store.put(layout.final_tries(plan.run, task), FinalTries(records=by_task[task]).encode())

    with ThreadPoolExecutor(_WRITERS) as pool:
        list(pool.map(write, by_task))


def read_final_tries(store: Objects, plan: Plan, task: str) -> dict[AttemptId, Record]:
    """What is not among them may still be in the ledger."""
    found = read_if_sound(store, layout.final_tries(plan.run, task), FinalTries) if _is_gathered(plan) else None
    return {record.try_id.attempt: record for record in found.records} if found else {}
