"""One loop for each resource. Events only wake it, and every pass ends in the same status writer."""

import asyncio
import contextlib
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from proctor_api.clients import kube
from proctor_api.clients.kube import Cluster, Json, KubeError
from proctor_api.clients.store import Bucket, StoreError
from proctor_api.errors import ProctorError, shorten
from proctor_api.resources.validation import Spec
from proctor_operator.monitoring.instruments import QUEUE_SECONDS, RECONCILE_SECONDS
from proctor_operator.monitoring.liveness import Pulse
from proctor_operator.reconciling.surroundings import Learnt, Surroundings
from proctor_operator.reconciling.throttles import Throttles
from proctor_operator.resource import Directory, Resource, version_of
from proctor_operator.settings import Settings
from proctor_operator.states import Health, NotReadyError, State, conditions_for, timestamp

PASS_SECONDS = 5.0
_GATHER_SECONDS = 0.05
# A watch that was cut never tells of what was deleted meanwhile.
LIVE_READ_INTERVAL = timedelta(seconds=120)
# Counts alone are written no more often, so that status writes do not grow with the run.
_QUIET_STATUS = timedelta(seconds=2)
_EVENT_MESSAGE_LIMIT = 1024

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Context:
    settings: Settings
    cluster: Cluster
    store: Bucket
    directory: Directory = field(default_factory=Directory)
    now: Callable[[], datetime] = lambda: datetime.now(UTC)
    pulse: Pulse = field(default_factory=Pulse)
    throttles: Throttles = field(default_factory=Throttles)
    learnt: Learnt = field(default_factory=Learnt)

    @property
    def surroundings(self) -> Surroundings:
        return Surroundings(self.settings, self.cluster, self.learnt, self.now())


class Worker[S: Spec](ABC):
    def __init__(self, context: Context, resource: Resource[S]) -> None:
        self.context = context
        self.resource = resource
        self.status = resource.status
        self._woken = asyncio.Event()
        self._pause = PASS_SECONDS
        self._woken_at = 0.0
        self._written_at = datetime.min.replace(tzinfo=UTC)

    @abstractmethod
    async def reconcile(self) -> State | None:
        """None leaves the status as it is. May raise NotReadyError."""

    def describe(self, state: State) -> State:
        """Adds what is reported however the pass ended."""
        return state

    @property
    def is_needed(self) -> bool:
        return not self.resource.is_deleted

    @property
    def awaits_others(self) -> bool:
        """Whether a change of any suite or variant should wake it."""
        return False

    @property
    def rest_seconds(self) -> float:
        """The least between two passes, so that a busy worker has one for many events."""
        return _GATHER_SECONDS

    def see_child(self, body: Json, *, is_gone: bool) -> None:  # noqa: B027
        """Is shown each change of a Pod or Job that it owns, before it is woken."""

    def see(self, resource: Resource[S]) -> None:
        """The watch, listings and our own writes overtake each other, so only what is newer counts."""
        if resource.version > self.resource.version:
            self.status = resource.status
        if not self.resource.is_gone and (resource.is_gone or resource.version >= self.resource.version):
            self.resource = resource
            self.context.directory.see(resource)

    def wake(self) -> None:
        if not self._woken.is_set():
            self._woken_at = time.monotonic()
        self._woken.set()

    def wake_within(self, seconds: float) -> None:
        self._pause = max(_GATHER_SECONDS, min(self._pause, seconds))

    async def work(self) -> None:
        kind = self.resource.kind.name
        while True:
            if self._woken.is_set():
                QUEUE_SECONDS.labels(kind).observe(time.monotonic() - self._woken_at)
            self._woken.clear()
            self._pause = PASS_SECONDS
            try:
                with self.context.pulse.in_pass(), RECONCILE_SECONDS.labels(kind).time():
                    await self.run_pass()
            except KubeError as error:
                logger.warning("%s", error)
                await asyncio.sleep(1)
            if not self.is_needed:
                return
            await asyncio.sleep(rest := self.rest_seconds)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), max(0, self._pause - rest))

    async def run_pass(self) -> None:
        generation = self.resource.generation
        try:
            state = await self.reconcile()
        except NotReadyError as error:
            state = error.state
        except StoreError as error:
            state = State(Health.STALLED, "StoreUnavailable", f"{error} Nothing is started or given up meanwhile.")
        except KubeError:
            raise
        except ProctorError as error:
            state = State(Health.STALLED, "StoreDamaged", str(error))
        except Exception as error:
            logger.exception("A pass failed.")
            state = State(Health.STALLED, "InternalError", f"{error!r}. Please report this, with the operator's log.")
        if state and not self.resource.is_deleted:
            await self._report(self.describe(state), generation)

    async def _report(self, state: State, generation: int) -> None:
        now = self.context.now()
        before: list[Json] = self.status.get("conditions", [])
        conditions = conditions_for(state, before, generation, now)
        wanted = state.fields | {"observedGeneration": generation, "conditions": conditions}
        changes = {name: value for name, value in wanted.items() if self.status.get(name) != value}
        if not changes:
            return
        is_news = not before or before[0]["reason"] != state.reason
        is_only_counts = not is_news and "observedGeneration" not in changes
        if is_only_counts and (wait := self._written_at + _QUIET_STATUS - now) > timedelta():
            self.wake_within(wait.total_seconds())
            return
        await self.write_status(changes)
        self._written_at = now
        if is_news:
            await self.emit(state.reason, state.message, is_warning=state.health is Health.STALLED)

    async def write_status(self, fields: Json) -> None:
        try:
            written = await kube.set_status(self.context.cluster, self.resource.path, self.resource.uid, fields)
        except KubeError:
            await self._notice_deletion()
            raise
        if version_of(written):
            self.see(Resource(self.resource.kind, written))
        else:
            self.status = written["status"]

    async def _notice_deletion(self) -> None:
        live = await kube.get(self.context.cluster, self.resource.path)
        if live is None or live["metadata"]["uid"] != self.resource.uid:
            self.see(replace(self.resource, is_gone=True))

    async def emit(self, reason: str, message: str, *, is_warning: bool) -> None:
        resource, now = self.resource, timestamp(self.context.now())
        logger.log(logging.WARNING if is_warning else logging.INFO, "%s: %s", reason, message)
        event = {
            "metadata": {"generateName": f"{resource.name}-"},
            "involvedObject": resource.reference | {"namespace": resource.namespace},
            "type": "Warning" if is_warning else "Normal",
            "reason": reason,
            "message": shorten(message, _EVENT_MESSAGE_LIMIT),
            "source": {"component": "proctor"},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
        try:
            await kube.create(self.context.cluster, kube.path_of("events", resource.namespace), event)
        except KubeError as error:
            logger.warning("An Event was lost: %s", error)
