"""How a prepare or kit Job gets its question from the operator, and leaves its reply."""

from collections.abc import Callable
from datetime import UTC, datetime

from proctor_api.base import Document
from proctor_api.clients.store import Store, StoreSettings, require
from proctor_api.ledger import layout
from proctor_api.plans.prepared import Reply, Wait
from proctor_api.pods import logs
from proctor_runner.images.patience import LONGEST_PAUSE_SECONDS
from proctor_runner.images.refusals import RateLimitedError


def answer[Q: Document](job_key: str, question: type[Q], prepare: Callable[[Q, Store], Reply]) -> None:
    logs.configure("proctor_runner")
    store = Store(StoreSettings.from_env())
    request = require(store, layout.job_request(job_key), question)
    begun_at = datetime.now(UTC)
    reply = reply_or_wait(lambda: prepare(request, store))
    store.put(layout.job_reply(job_key), reply.model_copy(update={"begun_at": begun_at}).encode())


def reply_or_wait(prepare: Callable[[], Reply]) -> Reply:
    try:
        return prepare()
    except RateLimitedError as error:
        seconds = LONGEST_PAUSE_SECONDS if error.seconds is None else error.seconds
        return Reply(wait=Wait(seconds=seconds, message=f"{error.progress} {error}".strip()))
