"""Reads a run's records from the store."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import batched, count

from proctor_api import layout
from proctor_api.plan import AttemptId, Plan, TryId
from proctor_api.records import Record
from proctor_api.store import Objects, read

_READERS = 16
_ATTEMPTS_HELD = 512


def read_tries(store: Objects, plan: Plan, attempt: AttemptId) -> list[Record]:
    records: list[Record] = []
    for number in count(1):
        record = read(store, layout.record(plan.run, TryId(attempt, number)), Record)
        if record is None:
            break
        records.append(record)
        if record.outcome.is_final:
            break
    return records


def read_attempts(store: Objects, plan: Plan) -> Iterator[tuple[AttemptId, list[Record]]]:
    """Every planned attempt with its records, in the order of their tries.

    Tries are numbered without gaps, so the plan tells every key. Listing would also walk all of the evidence.
    """
    with ThreadPoolExecutor(_READERS) as pool:
        for attempts in batched(plan.attempts(), _ATTEMPTS_HELD):
            yield from zip(attempts, pool.map(lambda attempt: read_tries(store, plan, attempt), attempts), strict=True)
