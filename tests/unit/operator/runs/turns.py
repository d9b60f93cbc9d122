"""Runs real asynchronous code one request at a time, in an order that the test chooses."""

import asyncio
import threading
from dataclasses import dataclass, field

from proctor_api.clients.kube import KubeError
from proctor_api.clients.store import StoreError

_STORE_WRITES = ("put", "create", "upload")
_yield_to_loop = asyncio.sleep


@dataclass
class Request:
    process: "Process"
    label: str
    is_write: bool
    perform: object
    error: Exception | None  # what its sender sees if it fails
    answer: asyncio.Future = field(default_factory=asyncio.Future)


class Process:
    """An operator or a runner. It is also its own client of the store and of the API server."""

    secrets = ()

    def __init__(self, name, world):
        self.name, self.task = name, None
        self._world = world

    async def ask(self, label, perform=lambda: None, *, is_write=False, error=None):
        request = Request(self, f"{self.name}: {label}", is_write, perform, error)
        self._world.requests.append(request)
        return await request.answer

    async def request(self, method, path, body=None):
        def perform():
            return self._world.call_api(method, path, body)

        error = KubeError(0, "Unreachable", "No answer.")
        return await self.ask(f"{method} {path}", perform, is_write=method != "GET", error=error)

    def url(self, key):
        return key

    def __getattr__(self, verb):
        def call(key, *arguments):
            def perform():
                return self._world.call_store(verb, key, *arguments)

            # A pool's threads only read, and all at once.
            if threading.current_thread() is not threading.main_thread():
                return perform()
            if _answers:
                return _answers.pop(0)
            raise _UnansweredError(self, f"{verb} {key}", perform, verb in _STORE_WRITES)

        return call


class _UnansweredError(BaseException):
    pass


_answers = []


async def to_thread(function, *arguments):
    """Blocking code cannot wait for its turn, so it is run again from the start with each further answer."""
    answers = []
    while True:
        _answers[:] = answers
        try:
            return function(*arguments)
        except _UnansweredError as unanswered:
            process, label, perform, is_write = unanswered.args
        answers.append(await process.ask(label, perform, is_write=is_write, error=StoreError("No answer.")))


async def no_pause(_seconds):
    await _yield_to_loop(0)


async def let_all_run():
    for _ in range(6):
        await _yield_to_loop(0)


def at_once(coroutine):
    """The result of a coroutine that never waits."""
    try:
        coroutine.send(None)
    except StopIteration as end:
        return end.value
    raise AssertionError("it waited")
