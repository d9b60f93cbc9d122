"""Lets one operator at a time act in a namespace.

Two would not pay twice, but the one that lags could delete a Pod that it does not expect, or write an old status.
"""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Callable
from datetime import UTC, datetime

from proctor_api.clients import kube
from proctor_api.clients.kube import Cluster, Json, KubeError
from proctor_api.errors import ProctorError

NAME = "proctor-operator"
DURATION_SECONDS = 15
# The holder stops acting well before another may begin.
TRUSTED_SECONDS = 10
_RENEW_SECONDS = 3
_RETRY_SECONDS = 1

logger = logging.getLogger(__name__)


class LeaseLostError(ProctorError):
    pass


class Lease:
    """Also a Cluster, which passes requests on only while the Lease is known to be ours."""

    def __init__(
        self, cluster: Cluster, namespace: str, identity: str, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.namespace = namespace
        self._cluster, self._identity, self._clock = cluster, identity, clock
        self._leases = kube.path_of("leases", namespace)
        self._ours: Json | None = None  # as we last wrote it, unless a write has failed since
        self._was_ours = False
        self._trusted_until = -math.inf
        self._theirs, self._unchanged_since = "", 0.0
        self._told = ""
        self._writing = asyncio.Lock()

    @property
    def is_held(self) -> bool:
        return self._clock() < self._trusted_until

    async def request(self, method: str, path: str, body: Json | list[Json] | None = None) -> Json:
        if not self.is_held:
            raise KubeError(0, "Unreachable", f"Waiting until the Lease {NAME} can be renewed.")
        return await self._cluster.request(method, path, body)

    async def acquire(self) -> None:
        while True:
            if await self.try_to_hold():
                return
            await asyncio.sleep(_RETRY_SECONDS)

    async def keep(self) -> None:
        while True:
            await asyncio.sleep(_RENEW_SECONDS)
            await self.acquire()

    async def try_to_hold(self) -> bool:
        """Raises LeaseLostError if another has held it since we did: what we remember of the runs is then stale."""
        began = self._clock()
        async with self._writing:
            ours, self._ours = self._ours, None
            try:
                lease = ours or await kube.get(self._cluster, f"{self._leases}/{NAME}")
                if lease and not self._may_take(lease):
                    return False
                self._ours = await self._write(lease)
            except KubeError as error:
                self._tell(logging.WARNING, f"Cannot hold the Lease {NAME}: {error}")
                return False
        self._was_ours = True
        self._trusted_until = began + TRUSTED_SECONDS
        self._tell(logging.INFO, "Serving the namespace.")
        return True

    async def release(self) -> None:
        """Spares a successor the wait. It is the last thing done with the Lease."""
        await self._writing.acquire()
        self._trusted_until = -math.inf
        if self._ours:
            with contextlib.suppress(KubeError):
                freed = self._ours | {"spec": self._ours["spec"] | {"holderIdentity": ""}}
                await self._cluster.request("PUT", f"{self._leases}/{NAME}", freed)

    def _may_take(self, lease: Json) -> bool:
        holder, version = lease["spec"].get("holderIdentity"), lease["metadata"]["resourceVersion"]
        if holder == self._identity:
            return True
        if self._was_ours:
            self._trusted_until = -math.inf
            raise LeaseLostError(f"Another operator has taken over the namespace {self.namespace}. Starting afresh.")
        # Timed by our own clock, since the holder's may be wrong.
        if version != self._theirs:
            self._theirs, self._unchanged_since = version, self._clock()
        if not holder or self._clock() - self._unchanged_since >= DURATION_SECONDS:
            return True
        self._tell(logging.INFO, f"Standing by while {holder} serves the namespace.")
        return False

    async def _write(self, before: Json | None) -> Json:
        spec = {
            "holderIdentity": self._identity,
            "leaseDurationSeconds": DURATION_SECONDS,
            "renewTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        }
        if before is None:
            return await self._cluster.request("POST", self._leases, {"metadata": {"name": NAME}, "spec": spec})
        # It carries its resourceVersion, so of two who try at once, one is refused.
        return await self._cluster.request("PUT", f"{self._leases}/{NAME}", before | {"spec": spec})

    def _tell(self, level: int, message: str) -> None:
        if message != self._told:
            self._told = message
            logger.log(level, "%s", message)
