"""A sandbox container, in which commands run as they would under `docker exec`."""

import asyncio
import contextlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import IO

from proctor_api.errors import shorten
from proctor_api.mount_paths import BUSYBOX
from proctor_api.plans.prepared import Image
from proctor_runner.sandbox.foreground import foreground_of, parse_process_table
from proctor_runner.sandbox.output import Capture, Pipe, Sink, discard
from proctor_runner.sandbox.supervisor import Command, Process, SandboxGoneError, Supervisor, memory_file
from proctor_runner.sandbox.users import ROOT, User, resolve_user

_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_TOOL_TIMEOUT_SECONDS = 600
_PROCESS_TABLE_TIMEOUT_SECONDS = 20


class ToolError(OSError):
    """One of our own commands failed in the sandbox."""


@dataclass(frozen=True)
class Result:
    exit_code: int
    stdout: str
    stderr: str


def _echoed(sink: Sink, echo: Callable[[], Sink] | None) -> Sink:
    second = echo() if echo else discard

    def feed(data: bytes) -> None:
        sink(data)
        second(data)

    return feed


class Container:
    def __init__(self, name: str, image: Image, supervisor: Supervisor) -> None:
        self.name = name
        self.image = image
        self.supervisor = supervisor
        self.dropped_capabilities: Sequence[int] = ()
        self._shell: list[str] | None = None

    async def shell(
        self,
        script: str,
        *,
        directory: str | None = None,
        env: Mapping[str, str] | None = None,
        user: str | int | None = None,
        timeout: float | None = None,
        echo: Callable[[], Sink] | None = None,
    ) -> Result:
        """Run a task's or an agent's script with the image's own shell. Raises TimeoutError once it is stopped.

        `echo` makes a sink that is also fed, one for each stream.
        """
        arguments = [*await self._find_shell(), "-c", script]
        command = await self.command(arguments, directory=directory, env=env, user=user)
        stdout, stderr = Capture(), Capture()
        async with asyncio.timeout(timeout):
            exit_code = await self.run(command, _echoed(stdout, echo), _echoed(stderr, echo))
        return Result(exit_code, stdout.text, stderr.text)

    async def command(
        self,
        arguments: Sequence[str],
        *,
        directory: str | None = None,
        env: Mapping[str, str] | None = None,
        user: str | int | None = None,
    ) -> Command:
        """Fill in the image's user, directory and environment. Nothing is inherited from the Pod's."""
        # Read each time, because a task's commands may add users.
        accounts = await self.tool('for f in passwd group; do [ -f /etc/$f ] && cat /etc/$f; printf "\\0"; done')
        passwd, _, group = accounts.partition("\0")
        account = resolve_user(self.image.user if user is None else user, passwd, group)
        usual = {"HOME": account.home, "HOSTNAME": os.uname().nodename}
        variables = usual | self.env | dict(env or {})
        return Command(arguments, variables, directory or self.workdir, account, self.dropped_capabilities)

    @property
    def env(self) -> dict[str, str]:
        return {"PATH": _DEFAULT_PATH} | self.image.env

    @property
    def workdir(self) -> str:
        return self.image.workdir or "/"

    async def tool(
        self,
        script: str,
        *arguments: str,
        stdin: IO[bytes] | None = None,
        stdout: Sink | None = None,
        user: User = ROOT,
        seconds: float = _TOOL_TIMEOUT_SECONDS,
    ) -> str:
        """Run a script of ours with our own busybox, which the sandbox can neither lack nor replace."""
        output, errors = Capture(), Capture(4096)
        command = replace(self._tool_command(script, *arguments), user=user)
        try:
            async with asyncio.timeout(seconds):
                exit_code = await self.run(command, stdout or output, errors, stdin)
        except TimeoutError:
            raise ToolError(f"{shorten(script, 200)!r} took over {seconds:g} s in {self.name}") from None
        if exit_code:
            raise ToolError(errors.text.strip() or f"{shorten(script, 200)!r} exited with {exit_code} in {self.name}")
        return output.text

    async def run(self, command: Command, stdout: Sink, stderr: Sink, stdin: IO[bytes] | None = None) -> int:
        """Run to the end. When cancelled, stop the command but not the services that it started."""
        process, pipes = self._start(command, stdout, stderr, stdin)
        try:
            return await process.wait()
        except asyncio.CancelledError:
            await self._stop_foreground(process)
            raise
        finally:
            for pipe in pipes:
                pipe.finish()

    def start(self, command: Command, output: Sink = discard) -> Process:
        return self._start(command, output, output)[0]

    def _start(
        self, command: Command, stdout: Sink, stderr: Sink, stdin: IO[bytes] | None = None
    ) -> tuple[Process, list[Pipe]]:
        pipes = [Pipe(stdout), Pipe(stderr)]
        stdio = (os.dup(stdin.fileno()) if stdin else memory_file(b""), pipes[0].write_end, pipes[1].write_end)
        try:
            return self.supervisor.start(command, stdio), pipes
        finally:
            for descriptor in stdio:
                os.close(descriptor)

    def _tool_command(self, script: str, *arguments: str) -> Command:
        # This busybox prefers its own applets, and the empty PATH leaves it nothing else.
        return Command([BUSYBOX, "sh", "-c", script, "proctor", *arguments], {"PATH": "/dev/null"})

    async def _find_shell(self) -> list[str]:
        if self._shell is None:
            path = self.env["PATH"]
            candidates = [f"{folder}/{name}" for name in ("bash", "sh") for folder in (*path.split(":"), "/bin")]
            found = await self.tool('for s; do [ -x "$s" ] && printf %s "$s" && break; done; true', *candidates)
            self._shell = [found] if found else [BUSYBOX, "sh"]
        return self._shell

    async def _stop_foreground(self, process: Process) -> None:
        await process.started.wait()
        if process.pid is None or process.ended.is_set():
            return
        table = Capture()
        try:
            listing, pipes = self._start(self._tool_command("cat /proc/[0-9]*/stat"), table, discard)
            await asyncio.wait_for(listing.wait(), _PROCESS_TABLE_TIMEOUT_SECONDS)
            pipes[0].finish()
            doomed = foreground_of(process.pid, parse_process_table(table.text))
        except (OSError, SandboxGoneError):
            # With no room for one more process, the whole group has to go.
            doomed = [-process.pid]
        for pid in doomed:
            await self.supervisor.kill(pid)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(process.ended.wait(), _PROCESS_TABLE_TIMEOUT_SECONDS)
