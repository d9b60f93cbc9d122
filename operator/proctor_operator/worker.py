"""One loop for each resource. Events only wake it, and every pass ends in the same status writer."""

import asyncio
import contextlib
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from proctor_api import kube
from proctor_api.errors import ProctorError, shorten
from proctor_api.kube import Cluster, Json, KubeError
from proctor_api.resources.rules import Spec
from proctor_api.store import Bucket, StoreError
from proctor_operator.resource import Directory, Resource
from proctor_operator.settings import Settings
from proctor_operator.states import Health, NotReadyError, State, conditions_for, timestamp

PASS_SECONDS = 5.0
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


class Worker[S: Spec](ABC):
    def __init__(self, context: Context, resource: Resource[S]) -> None:
        self.context = context
        self.resource = resource
        # As last written or read, since the watch may lag behind our own writes.
        self.status = resource.status
        self._woken = asyncio.Event()
        self._pause = PASS_SECONDS
        self._look_again_at = context.now() + LIVE_READ_INTERVAL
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

    def wake(self) -> None:
        self._woken.set()

    def wake_within(self, seconds: float) -> None:
        self._pause = max(0.05, min(self._pause, seconds))

    async def work(self) -> None:
        while True:
            self._woken.clear()
            self._pause = PASS_SECONDS
            try:
                if self.context.now() >= self._look_again_at:
                    await self._notice_deletion()
                await self.run_pass()
            except KubeError as error:
                logger.warning("%s: %s", self.resource, error)
                await asyncio.sleep(1)
            if not self.is_needed:
                return
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), self._pause)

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
            logger.exception("%s: a pass failed", self.resource)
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
        try:
            written = await kube.set_status(self.context.cluster, self.resource.path, self.resource.uid, changes)
        except KubeError:
            await self._notice_deletion()
            raise
        self.status, self._written_at = written["status"], now
        if is_news:
            await self.emit(state.reason, state.message, is_warning=state.health is Health.STALLED)

    async def _notice_deletion(self) -> None:
        live = await kube.get(self.context.cluster, self.resource.path)
        self._look_again_at = self.context.now() + LIVE_READ_INTERVAL
        if live is None or live["metadata"]["uid"] != self.resource.uid:
            self.resource = Resource(self.resource.kind, self.resource.body, is_gone=True)
            self.context.directory.see(self.resource)

    async def emit(self, reason: str, message: str, *, is_warning: bool) -> None:
        resource, now = self.resource, timestamp(self.context.now())
        logger.info("%s: %s: %s", resource, reason, message)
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
            await kube.create(self.context.cluster, f"/api/v1/namespaces/{resource.namespace}/events", event)
        except KubeError as error:
            logger.warning("%s: an Event was lost: %s", resource, error)
