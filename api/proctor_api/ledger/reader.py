"""Reads a run's records from the store.

All that is numbered has no gaps, so the plan tells every key. Listing would also walk all of the evidence.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched, count

from proctor_api.base import Document
from proctor_api.clients.store import Objects, read
from proctor_api.ledger import layout
from proctor_api.ledger.annotations import Annotation
from proctor_api.ledger.follow_ups import History, Repair, with_late_reward
from proctor_api.ledger.grading import has_passed
from proctor_api.ledger.records import Record
from proctor_api.ledger.reused import NOT_REGRADED, read_reused, reused_tasks
from proctor_api.ledger.set_aside import without_cancelled_repairs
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


def count_numbered(store: Objects, key_of: Callable[[int], str]) -> int:
    """A few reads find the end, where reading or listing would walk them all."""
    there, missing = 0, 1
    while store.get(key_of(missing)) is not None:
        there, missing = missing, missing * 2
    while missing - there > 1:
        middle = (there + missing) // 2
        there, missing = (there, middle) if store.get(key_of(middle)) is None else (middle, missing)
    return there


def read_annotations(store: Objects, run: RunId) -> list[Annotation]:
    return list(read_numbered(store, lambda number: layout.annotation(run, number), Annotation))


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
    return dict(read_histories(store, plan, repairs, [attempt]))[attempt]


def read_rest(
    store: Objects, plan: Plan, attempt: AttemptId, repairs: Sequence[Repair], reused: History | None
) -> History:
    """All of an attempt's records, those of cancelled repairs too, given those that are known already."""
    as_written = reused.tries if reused else read_tries(store, plan, attempt)
    tries = [with_late_reward(record, repairs) for record in as_written]
    reused = reused or History()
    if not tries or not tries[-1].outcome.is_final:
        return History(tries)

    def follow_ups(kind: FollowUpKind, known: Sequence[Record]) -> list[Record]:
        def key_of(number: int) -> str:
            return layout.record(plan.run, FollowUpId(tries[-1].try_id, kind, len(known) + number))

        return [with_late_reward(record, repairs) for record in (*known, *read_numbered(store, key_of, Record))]

    is_regraded = any(repair.action == RepairAction.REGRADE and str(attempt) in repair.after for repair in repairs)
    is_regraded |= tries[-1].cause == NOT_REGRADED
    regrades = follow_ups(FollowUpKind.REGRADE, reused.regrades) if is_regraded else reused.regrades
    benchmark = plan.benchmark_of(attempt)
    ever_passed = benchmark.review and any(has_passed(item, benchmark.scoring.rule) for item in (tries[-1], *regrades))
    reviews = follow_ups(FollowUpKind.REVIEW, reused.reviews) if ever_passed else reused.reviews
    return History(tries, list(regrades), list(reviews), reused.annotations)


def read_histories(
    store: Objects, plan: Plan, repairs: Sequence[Repair], attempts: Sequence[AttemptId] | None = None
) -> Iterator[tuple[AttemptId, History]]:
    """Of these attempts, or else of every planned one. The reused come first."""
    unread = dict.fromkeys(plan.attempts() if attempts is None else attempts)
    tasks = {attempt.task for attempt in unread}

    def starts() -> Iterator[tuple[AttemptId, History | None]]:
        for task in filter(tasks.__contains__, reused_tasks(store, plan)):
            for attempt, reused in read_reused(store, plan, task):
                if attempt in unread:
                    del unread[attempt]
                    yield attempt, reused
        yield from unread.items()

    def whole(start: tuple[AttemptId, History | None]) -> tuple[AttemptId, History]:
        attempt, reused = start
        return attempt, without_cancelled_repairs(attempt, read_rest(store, plan, attempt, repairs, reused), repairs)

    with ThreadPoolExecutor(_READERS) as pool:
        for batch in batched(starts(), _ATTEMPTS_HELD):
            yield from pool.map(whole, batch)
