"""Whether the store lets exactly one writer have a key. Without that, a try could be paid for and counted twice."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from proctor_api.clients.store import Store, StoreError
from proctor_api.errors import ProctorError

_RIVALS = 8
_REMEDY = (
    "A try could then be counted twice. Use a server that honours If-None-Match on writes, or a later version. "
    "For Google Cloud Storage, give store.endpoint a name in googleapis.com"
)


def examine(store: Store) -> str:
    key = f"doctor/{uuid.uuid4().hex}"
    # Without the right to list, S3 refuses this instead of saying that the object is missing.
    store.get(key)
    try:
        _race_for(store, key)
        if key not in dict(store.sizes(key)):
            raise ProctorError(f"{store.url(key)} was written, but is not listed. Use a strongly consistent store.")
    finally:
        with suppress(StoreError):  # Proctor needs no right to delete
            store.delete(key)
    return f"{store.url('')} can be read, written and listed, and of {_RIVALS} writers of one key, one won."


def _race_for(store: Store, key: str) -> None:
    bodies = [str(number).encode() for number in range(_RIVALS)]
    with ThreadPoolExecutor(_RIVALS) as pool:
        outcomes = list(pool.map(lambda body: store.create(key, body), bodies))
    winners = [body for body, won in zip(bodies, outcomes, strict=True) if won]
    if len(winners) > 1:
        raise ProctorError(f"{len(winners)} writers were each told that they made {store.url(key)}. {_REMEDY}.")
    # There is no winner if the answer to the write that landed was lost.
    if store.create(key, b"late") or store.get(key) not in (winners or bodies):
        raise ProctorError(f"A conditional write replaced {store.url(key)}. {_REMEDY}.")
