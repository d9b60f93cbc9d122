"""The runner's end of the socket to a sandbox's supervisor. supervisor.c describes the messages."""

import asyncio
import contextlib
import itertools
import os
import socket
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from proctor_runner.sandbox.users import ROOT, User

_RUN, _KILL, _STARTED, _EXITED = 1, 2, 3, 4
_MESSAGE = struct.Struct("iii")


class SandboxGoneError(Exception):
    """The sandbox's container has ended."""


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    directory: str = "/"
    user: User = ROOT
    dropped_capabilities: Sequence[int] = ()

    def encode(self) -> bytes:
        parts: list[object] = [self.user.uid, self.user.gid, self.directory]
        variables = [f"{name}={value}" for name, value in self.env.items()]
        for items in (self.user.groups, self.dropped_capabilities, self.arguments, variables):
            parts += [len(items), *items]
        encoded = [os.fsencode(str(part)) for part in parts]
        if any(b"\0" in part for part in encoded):
            raise ValueError("A command and its environment cannot hold a NUL character.")
        return b"\0".join(encoded) + b"\0"


@dataclass
class Process:
    pid: int | None = None
    exit_code: int | None = None
    refusal: OSError | None = None
    started: asyncio.Event = field(default_factory=asyncio.Event)
    ended: asyncio.Event = field(default_factory=asyncio.Event)

    async def wait(self) -> int:
        await self.ended.wait()
        if self.exit_code is None:
            raise self.refusal or SandboxGoneError()
        return self.exit_code


def memory_file(data: bytes) -> int:
    descriptor = os.memfd_create("proctor")
    with os.fdopen(descriptor, "wb", closefd=False) as file:
        file.write(data)
        file.seek(0)
    return descriptor


class Supervisor:
    def __init__(self, connection: socket.socket) -> None:
        self.on_death: Callable[[], None] = lambda: None
        self._connection = connection
        self._processes: dict[int, Process] = {}
        self._ids = itertools.count(1)
        self._stopping = False
        self._gone = asyncio.Event()
        asyncio.get_running_loop().add_reader(connection, self._receive)

    @classmethod
    async def accept(cls, socket_name: str) -> Self:
        """Wait for the one supervisor that was started with this name."""
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
            listener.bind(f"\0{socket_name}")
            listener.listen(1)
            listener.setblocking(False)
            connection, _ = await asyncio.get_running_loop().sock_accept(listener)
        return cls(connection)

    @property
    def is_running(self) -> bool:
        return not (self._stopping or self._gone.is_set())

    def start(self, command: Command, stdio: tuple[int, int, int]) -> Process:
        if not self.is_running:
            raise SandboxGoneError
        process_id, request = next(self._ids), memory_file(command.encode())
        try:
            socket.send_fds(self._connection, [_MESSAGE.pack(_RUN, process_id, 0)], [*stdio, request])
        except ConnectionError:
            self._hang_up()
            raise SandboxGoneError from None
        finally:
            os.close(request)
        return self._processes.setdefault(process_id, Process())

    async def kill(self, pid: int) -> None:
        """Kill a process or, by a negative number, a process group."""
        if self.is_running:
            with contextlib.suppress(ConnectionError):
                await asyncio.get_running_loop().sock_sendall(self._connection, _MESSAGE.pack(_KILL, 0, pid))

    async def stop(self) -> None:
        """End the container, and return when nothing in it runs."""
        if self.is_running:
            self._stopping = True
            self._connection.shutdown(socket.SHUT_WR)
        await self._gone.wait()

    def _receive(self) -> None:
        try:
            data = self._connection.recv(_MESSAGE.size)
        except BlockingIOError:
            return
        except ConnectionError:
            data = b""
        if not data:
            self._hang_up()
            return
        kind, process_id, value = _MESSAGE.unpack(data)
        process = self._processes[process_id]
        process.started.set()
        if kind == _STARTED and value > 0:
            process.pid = value
            return
        if kind == _EXITED:
            process.exit_code = value
        else:
            process.refusal = ChildProcessError(f"The sandbox cannot start a process: {os.strerror(-value)}")
        self._processes.pop(process_id).ended.set()

    def _hang_up(self) -> None:
        asyncio.get_running_loop().remove_reader(self._connection)
        self._connection.close()
        self._gone.set()
        for process in self._processes.values():
            process.started.set()
            process.ended.set()
        if not self._stopping:
            self.on_death()
