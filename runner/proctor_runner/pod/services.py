"""Runs a compose task's commands as `docker compose up --wait` would: in order, checked, and restarted."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

from proctor_api.plans.prepared import ComposeSettings, HealthCheck
from proctor_api.pods import pod_layout
from proctor_runner.sandbox.container import Container
from proctor_runner.sandbox.output import Capture
from proctor_runner.sandbox.supervisor import SandboxGoneError
from proctor_runner.sandbox.users import UnknownUserError

OUTPUT_FOLDER = "services"
OUTPUT_BYTES = 1 << 20
_QUOTED_CHARACTERS = 600
# Docker's pauses before a restart, and how long a command must last for them to start afresh.
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS, _STABLE_SECONDS = 0.1, 60, 10
_EVERY_PROCESS = -1


class ServiceError(RuntimeError):
    """A service did not come up."""


async def becomes_healthy(check: HealthCheck, passes: Callable[[], Awaitable[bool]]) -> bool:
    """With Docker's timing. An earlier check could catch a database that is about to restart after its set-up."""
    clock = asyncio.get_running_loop().time
    grace_ends, failures = clock() + check.start_period_seconds, 0
    while failures < check.retries:
        await asyncio.sleep(check.start_interval_seconds if clock() < grace_ends else check.interval_seconds)
        counts = clock() >= grace_ends
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(check.timeout_seconds):
                if await passes():
                    return True
        failures += counts
    return False


class RunningService:
    def __init__(self, name: str, container: Container, settings: ComposeSettings, warn: Callable[[str], None]) -> None:
        self.name = name
        self.container = container
        self.settings = settings
        self.output = Capture(OUTPUT_BYTES)
        self._warn = warn
        self._check_output = Capture()
        self._started, self._healthy, self._ended = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._exit_code: int | None = None
        self._life: asyncio.Task[None] | None = None

    async def reach(self, condition: str) -> None:
        """Whatever keeps it from getting there ends the start of them all, and this wait with it."""
        await {"started": self._started, "healthy": self._healthy, "completed": self._ended}[condition].wait()
        if condition == "completed":
            self.check_exit()

    async def come_up(self) -> None:
        try:
            await self.container.tool('mkdir -p "$1"', self.container.workdir)
            if self.container.image.entrypoint:
                exited = await self._launch()
                self._life = asyncio.create_task(self._live(exited))
            self._started.set()
            if check := self.settings.health_check:
                await self._wait_for_health(check)
        except (OSError, UnknownUserError) as error:
            raise self._error(f"could not be started: {error}") from None

    def check_exit(self) -> None:
        if self._exit_code:
            raise self._error(f"exited with {self._exit_code}")

    async def stop(self) -> None:
        if self._life:
            self._life.cancel()
        await self.container.supervisor.stop()

    async def _launch(self) -> Awaitable[int]:
        command = await self.container.command(self.container.image.entrypoint)
        return self.container.start(command, self.output).wait()

    async def _live(self, exited: Awaitable[int]) -> None:
        clock, pause, has_warned = asyncio.get_running_loop().time, _FIRST_PAUSE_SECONDS, False
        while True:
            began = clock()
            try:
                code = await exited
                # A container ends with its command. Not so main, where the agent can kill what it could not in Docker.
                if self.name != pod_layout.MAIN:
                    await self.container.supervisor.kill(_EVERY_PROCESS)
                again = self.settings.restart == "always" or (self.settings.restart == "onFailure" and code != 0)
                self.output(f"\n[exited with {code}{', to be restarted' if again else ''}]\n".encode())
                if code and not has_warned:
                    self._warn(f"The service {self.name} exited with {code}. See {OUTPUT_FOLDER}/{self.name}.log.")
                    has_warned = True
                if not again:
                    break
                pause = _FIRST_PAUSE_SECONDS if clock() - began > _STABLE_SECONDS else pause
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
                exited = await self._launch()
            except SandboxGoneError:
                return
            except (OSError, UnknownUserError) as error:
                self._warn(f"The service {self.name} could not be run: {error}")
                code = 1
                break
        self._exit_code = code
        self._ended.set()

    async def _wait_for_health(self, check: HealthCheck) -> None:
        async def passes() -> bool:
            self.check_exit()
            output = self._check_output = Capture(_QUOTED_CHARACTERS)
            return await self.container.run(await self.container.command(check.command), output, output) == 0

        if not await becomes_healthy(check, passes):
            raise self._error(f"failed its health check {check.retries} times ({self._check_output.text.strip()})")
        self._healthy.set()

    def _error(self, what: str) -> ServiceError:
        said = self.output.text.strip()[-_QUOTED_CHARACTERS:]
        return ServiceError(f"The service {self.name} {what}." + (f" Its output ends: {said}" if said else ""))


class Services:
    """By their names in the compose file, main included. A task with no such file has none."""

    def __init__(self, services: Mapping[str, RunningService]) -> None:
        self.by_name = services

    async def start(self) -> None:
        async def in_turn(service: RunningService) -> None:
            for other, condition in service.settings.depends_on.items():
                await self.by_name[other].reach(condition)
            await service.come_up()

        starts = [asyncio.create_task(in_turn(service)) for service in self.by_name.values()]
        try:
            await asyncio.gather(*starts)
        finally:
            for start in starts:
                start.cancel()
        self.check_exits()

    def check_exits(self) -> None:
        for service in self.by_name.values():
            service.check_exit()

    async def stop(self, trial_folder: Path) -> None:
        await asyncio.gather(*(service.stop() for service in self.by_name.values()))
        for name, service in self.by_name.items():
            if service.container.image.entrypoint:
                (trial_folder / OUTPUT_FOLDER).mkdir(exist_ok=True)
                (trial_folder / OUTPUT_FOLDER / f"{name}.log").write_text(service.output.text)
