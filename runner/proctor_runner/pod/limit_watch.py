"""Reads the sandboxes' cgroups, since a limit can kill or starve a process and leave no sign in the Pod's status."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from proctor_api.ledger.imposed_limits import CPU, MEMORY, Limits, disclosure, fault_of, imposed, raised
from proctor_api.pods.pod_layout import MAIN
from proctor_runner.pod.attempt_pod import AttemptPod
from proctor_runner.sandbox.container import Container
from proctor_runner.sandbox.supervisor import SandboxGoneError

# Those of cgroup v2, and then those of v1.
_READ = (
    "cd /sys/fs/cgroup && grep -H . memory.max memory.events memory.oom.group cpu.max cpu.stat "
    "memory/memory.limit_in_bytes memory/memory.oom_control cpu/cpu.cfs_quota_us cpu/cpu.cfs_period_us cpu/cpu.stat; "
    "true"
)
_READ_SECONDS = 60
_UNLIMITED_BYTES = 1 << 62  # v1 has a huge number for it
# Held back for this much of its life, a sandbox may have run out of time for that reason.
_STARVED_SHARE = 0.1


@dataclass(frozen=True)
class Cgroup:
    limits: Limits
    oom_kills: int
    throttled_seconds: float
    oom_kills_all: bool | None

    @classmethod
    def parse(cls, text: str) -> Self:
        def number(before: str) -> int:
            found = re.search(rf"(?:{before})(\d+)", text)
            return int(found[1]) if found else 0

        memory = number(r"memory\.max:|limit_in_bytes:")
        quota, period = number(r"cpu\.max:|cfs_quota_us:"), number(r"cpu\.max:\w+ |cfs_period_us:")
        limits = {MEMORY: memory if memory < _UNLIMITED_BYTES else 0, CPU: quota / period if period else 0}
        throttled = number(":nr_throttled ") * period / 1e6
        kills_all = bool(number(r"oom\.group:")) if text else None
        given = {name: amount for name, amount in limits.items() if amount}
        return cls(given, number(":oom_kill "), throttled, kills_all)


async def _cgroup_of(container: Container) -> Cgroup:
    """With nothing in it if the container has stopped, or its runtime shows none."""
    try:
        return Cgroup.parse(await container.tool(_READ, seconds=_READ_SECONDS))
    except (OSError, SandboxGoneError):
        return Cgroup.parse("")


class LimitWatch:
    def __init__(self, pod: AttemptPod, planned: Mapping[str, Limits]) -> None:
        self._pod, self._planned = pod, planned
        self._imposed: dict[str, Limits] = {}
        self._starved: set[str] = set()
        self._began = time.monotonic()

    async def begin(self) -> None:
        for name in sorted(self._pod.containers.keys() & self._planned.keys()):
            cgroup = await _cgroup_of(self._pod.containers[name])
            if name == MAIN:
                self._pod.oom_kills_sandbox = cgroup.oom_kills_all
            # No cgroup shows a disk limit.
            got = {**self._pod.given_limits.get(name, {}), **cgroup.limits}
            if limits := imposed(self._planned[name], got):
                self._imposed[name] = limits
            for resource, amount in (limits | raised(self._planned[name], got)).items():
                self._pod.warn(disclosure(name, resource, amount))

    async def look(self) -> None:
        """Call before a sandbox is stopped. The reward plays no part, or a repeated try would be best-of-N."""
        for name, limits in self._imposed.items():
            if self._pod.cut_short:
                return
            cgroup = await _cgroup_of(self._pod.containers[name])
            if CPU in limits and cgroup.throttled_seconds > _STARVED_SHARE * (time.monotonic() - self._began):
                self._starved.add(name)
            if MEMORY in limits and cgroup.oom_kills:
                self._pod.faults.append(fault_of(name, MEMORY, limits[MEMORY]))
            elif name in self._starved and self._pod.agent_ending == "TimedOut":
                self._pod.faults.append(fault_of(name, CPU, limits[CPU]))
