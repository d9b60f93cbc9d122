"""The Pod as the trial sees it: its sandboxes, its wall, how far the try has come and what has gone wrong."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from enum import StrEnum
from functools import partial
from typing import Self

from proctor_api.ledger.failures import SANDBOX_DIED, Fault, FaultKind
from proctor_api.ledger.imposed_limits import Limits
from proctor_api.ledger.records import AgentEnding
from proctor_api.plans.prepared import PreparedTask
from proctor_api.pods import pod_layout
from proctor_runner.pod.containers import dropped_capabilities, effective_image
from proctor_runner.pod.live_output import LiveOutput
from proctor_runner.pod.services import RunningService, Services
from proctor_runner.sandbox.container import Container
from proctor_runner.sandbox.supervisor import Supervisor
from proctor_runner.sandbox.transfers import Allowance
from proctor_runner.wall.nftables import CLOSED, Policy, WallError
from proctor_runner.wall.wall import Wall

ARTIFACT_BYTES, ARTIFACT_FILES = 2 << 30, 100_000
_WARNINGS_KEPT = 20
_NO_PROXY_NOW = "An allowlist closes the proxy, so of the allowed hosts only those in proxy.noProxy could be reached."


class Stage(StrEnum):
    SETUP = "setup"
    AGENT = "agent"
    COLLECTION = "collection"
    VERIFIER = "verifier"
    STEP_SETUP = "step-setup"  # of each step but the first, so the agent has had its hands on the sandbox


class AttemptPod:
    def __init__(self, task: PreparedTask, containers: dict[str, Container], wall: Wall) -> None:
        self.task = task
        self.containers = containers
        self.wall = wall
        self.stage = Stage.SETUP
        self.agent_ending: AgentEnding | None = None
        self.wanted_policy = CLOSED
        self.holds_wall = False
        self.has_proxy = False
        self.planned_limits: Mapping[str, Limits] = {}  # by container
        self.given_limits: Mapping[str, Limits] = {}
        self.oom_kills_sandbox: bool | None = None
        self.faults: list[Fault] = []
        self.faults_if_failed: list[Fault] = []  # of artifacts that the verifier did not get, and may not have needed
        self.warnings: list[str] = []
        self.waiting: list[str] = []  # what the agent left where a shared verifier's tests and reward belong
        self.own_seconds = 0.0
        self.repeated_seconds = 0.0  # of the latest verifier's earlier runs, in which no test ran
        self.last_exit_code: int | None = None  # of a task's command
        self.changed_tools: set[tuple[str, str]] = set()  # by the agent, of those that a shared verifier uses
        self.live_output: LiveOutput | None = None
        self.artifact_allowance = Allowance(ARTIFACT_BYTES, ARTIFACT_FILES)
        self.cut_short = False
        self.on_cut_short: Callable[[], object] = lambda: None
        self.before_stop: Callable[[], Awaitable[None]] = partial(asyncio.sleep, 0)
        self.on_policy: Callable[[Policy], None] = lambda _: None
        for container in containers.values():
            container.supervisor.on_death = partial(self._lost, container.name)
        sandboxes = pod_layout.sandboxes_of(task)
        self.services = Services(
            {
                service: RunningService(service, containers[name], settings, self.warn)
                for service, name in (pod_layout.service_containers(task) | {pod_layout.MAIN: pod_layout.MAIN}).items()
                if (settings := sandboxes[name].compose)
            }
        )

    @classmethod
    async def connect(cls, task: PreparedTask, wall: Wall, chart_env: Mapping[str, str]) -> Self:
        """Wait for every sandbox. The operator ends a Pod whose images take too long."""
        sandboxes = pod_layout.sandboxes_of(task)
        supervisors = await asyncio.gather(*(Supervisor.accept(pod_layout.socket_of(name)) for name in sandboxes))
        containers = {
            name: Container(name, effective_image(sandbox, chart_env), supervisor)
            for (name, sandbox), supervisor in zip(sandboxes.items(), supervisors, strict=True)
        }
        for name, sandbox in sandboxes.items():
            containers[name].dropped_capabilities = dropped_capabilities(sandbox.compose)
        pod = cls(task, containers, wall)
        pod.has_proxy = "NO_PROXY" in chart_env
        return pod

    @property
    def main(self) -> Container:
        return self.containers[pod_layout.MAIN]

    async def update_wall(self) -> None:
        """Call before each of the task's commands, and only then.

        Harbor goes back to the task's baseline between phases, while the agent's processes may still run.
        """
        if self.stage == Stage.COLLECTION or self.holds_wall:
            return
        if self.has_proxy and self.wanted_policy.mode == "allowlist" and _NO_PROXY_NOW not in self.warnings:
            self.warn(_NO_PROXY_NOW)
        try:
            await asyncio.to_thread(self.wall.apply, self.stage.value, self.wanted_policy)
        except WallError as error:
            self.fault(FaultKind.WORK_LOST, "WallFailed", str(error))
            self.cut_off()
            raise
        self.on_policy(self.wanted_policy)

    @contextmanager
    def off_the_clock(self) -> Iterator[None]:
        """For gathering evidence between the agent's end and the verifier's, which is no part of the task's time."""
        began = time.monotonic()
        try:
            yield
        finally:
            self.own_seconds += time.monotonic() - began

    def fault(self, kind: FaultKind, cause: str, message: str) -> None:
        self.faults.append(Fault(kind=kind, cause=cause, message=message))

    def warn(self, message: str) -> None:
        if len(self.warnings) < _WARNINGS_KEPT:
            self.warnings.append(message)

    def cut_off(self) -> None:
        if not self.cut_short:
            self.cut_short = True
            self.on_cut_short()

    def _lost(self, name: str) -> None:
        if self.cut_short:
            return
        if self.stage == Stage.VERIFIER:
            kind = FaultKind.VERIFIER_FAILED
        elif self.stage == Stage.SETUP or name == pod_layout.VERIFIER:
            kind = FaultKind.DISRUPTED
        else:
            kind = FaultKind.SANDBOX_BROKEN
        self.fault(kind, SANDBOX_DIED, f"The container {name} ended during the {self.stage} stage.")
        self.cut_off()
