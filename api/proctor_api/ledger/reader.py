"""Reads a run's records from the store.

All that is numbered has no gaps, so the plan tells every key. Listing would also walk all of the evidence.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched, count

from proctor_api.base import Document
from proctor_api.clients.store import Objects, read
from proctor_api.ledger import layout
from proctor_api.ledger.follow_ups import History, Repair
from proctor_api.ledger.grading import has_passed
from proctor_api.ledger.records import Record
from proctor_api.ledger.stops import Stop
from proctor_api.plans.plan import AttemptId, FollowUpId, FollowUpKind, Plan, RunId, TryId
from proctor_api.resources.run import RepairAction

_READERS = 16
_ATTEMPTS_HELD = 512


def read_numbered[D: Document](store: Objects, key_of: Callable[[int], str], kind: type[D]) -> Iterator[D]:
    for number in count(1):
        document = read(store, key_of(number), kind)
        if document is None:
            return
        yield document


def read_repairs(store: Objects, run: RunId) -> list[Repair]:
    return list(read_numbered(store, lambda number: layout.repair(run, number), Repair))


def read_stops(store: Objects, plan: Plan) -> list[Stop]:
    return list(read_numbered(store, lambda number: layout.stop(plan.run, number), Stop)) if plan.stop_when else []


def read_tries(store: Objects, plan: Plan, attempt: AttemptId) -> list[Record]:
    records: list[Record] = []
    for record in read_numbered(store, lambda number: layout.record(plan.run, TryId(attempt, number)), Record):
        records.append(record)
        if record.outcome.is_final:
            break
    return records


def read_history(store: Objects, plan: Plan, attempt: AttemptId, repairs: Sequence[Repair]) -> History:
    tries = read_tries(store, plan, attempt)
    if not tries or not tries[-1].outcome.is_final:
        return History(tries)

    def follow_ups(kind: FollowUpKind) -> list[Record]:
        last = tries[-1].try_id
        return list(read_numbered(store, lambda n: layout.record(plan.run, FollowUpId(last, kind, n)), Record))

    is_regraded = any(repair.action == RepairAction.REGRADE and str(attempt) in repair.after for repair in repairs)
    regrades = follow_ups(FollowUpKind.REGRADE) if is_regraded else []
    benchmark = plan.benchmark_of(attempt)
    ever_passed = benchmark.review and any(has_passed(item, benchmark.scoring.rule) for item in (tries[-1], *regrades))
    return History(tries, regrades, follow_ups(FollowUpKind.REVIEW) if ever_passed else [])


def read_histories(store: Objects, plan: Plan, repairs: Sequence[Repair]) -> Iterator[tuple[AttemptId, History]]:
    """Of every planned attempt."""
    with ThreadPoolExecutor(_READERS) as pool:
        for attempts in batched(plan.attempts(), _ATTEMPTS_HELD):
            histories = pool.map(lambda attempt: read_history(store, plan, attempt, repairs), attempts)
            yield from zip(attempts, histories, strict=True)
