"""Every run that a namespace has had, in order, so that finding one needs no listing of the bucket."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial

from proctor_api.base import Document, Model
from proctor_api.clients.store import Bucket, read, read_if_sound
from proctor_api.ledger import layout
from proctor_api.ledger.reader import count_numbered
from proctor_api.plans.plan import Plan, RunId
from proctor_api.wording import some_of

# So often an entry repeats all before it, and a reader begins there.
RECAP_EVERY = 64
_READERS = 16
# Of the run behind a `proctor shell`. It is removed whole, which an entry here could not be.
SHELL_PREFIX = "proctor-shell-"


class ListedRun(Model):
    run: RunId
    created_at: datetime


class CatalogEntry(Document):
    runs: list[ListedRun]


def read_catalog(store: Bucket, namespace: str) -> list[ListedRun]:
    """Oldest first."""
    return _read(store, namespace)[1]


def enter_in_catalog(store: Bucket, plan: Plan) -> list[ListedRun]:
    """Gives the runs that came before it. Of two that start together, exactly one sees the other."""
    if plan.run.name.startswith(SHELL_PREFIX):
        return []
    namespace, ours = plan.run.namespace, ListedRun(run=plan.run, created_at=plan.created_at)
    while True:
        length, listed = _read(store, namespace)
        if length and ours in listed:
            return listed[: listed.index(ours)]
        earlier = [item for item in listed if item != ours]
        entry = CatalogEntry(runs=[ours] if length % RECAP_EVERY else [*earlier, ours])
        if store.create(layout.catalog_entry(namespace, length + 1), entry.encode()):
            return earlier


def unknown_runs(names: Iterable[str], namespace: str) -> str:
    return (
        f"spec.reuse.from names {some_of(names)}, and namespace {namespace} has had no such run. "
        "Correct the name: `proctor runs` lists them."
    )


def _read(store: Bucket, namespace: str) -> tuple[int, list[ListedRun]]:
    key_of = partial(layout.catalog_entry, namespace)
    length = count_numbered(store, key_of)
    if not length:
        return 0, sorted(_found_by_listing(store, namespace), key=lambda item: item.created_at)
    numbers = range(length - (length - 1) % RECAP_EVERY, length + 1)
    with ThreadPoolExecutor(_READERS) as pool:
        entries = pool.map(lambda number: read(store, key_of(number), CatalogEntry), numbers)
    return length, list(dict.fromkeys(item for entry in entries if entry for item in entry.runs))


def _found_by_listing(store: Bucket, namespace: str) -> Iterator[ListedRun]:
    """A catalog begins with the runs that were stored before it. Only their folders' names are listed."""

    def runs_named(name: str) -> list[ListedRun]:
        uids = store.folders(f"{layout.runs_of(namespace)}/{name}/")
        keys = (layout.plan(RunId(namespace=namespace, name=name, uid=uid)) for uid in uids)
        plans = (read_if_sound(store, key, Plan) for key in keys)
        return [ListedRun(run=plan.run, created_at=plan.created_at) for plan in plans if plan]

    with ThreadPoolExecutor(_READERS) as pool:
        for runs in pool.map(runs_named, store.folders(f"{layout.runs_of(namespace)}/")):
            yield from runs
