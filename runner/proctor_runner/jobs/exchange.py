"""How a prepare or kit Job gets its question from the operator, and leaves its reply."""

from collections.abc import Callable
from datetime import UTC, datetime

from proctor_api.base import Document
from proctor_api.clients.store import Store, StoreSettings, require
from proctor_api.ledger import layout
from proctor_api.plans.prepared import Reply
from proctor_api.pods import logs


def answer[Q: Document](job_key: str, question: type[Q], prepare: Callable[[Q, Store], Reply]) -> None:
    logs.configure("proctor_runner")
    store = Store(StoreSettings.from_env())
    request = require(store, layout.job_request(job_key), question)
    begun_at = datetime.now(UTC)
    store.put(layout.job_reply(job_key), prepare(request, store).model_copy(update={"begun_at": begun_at}).encode())
