"""Reads what a sandbox's command prints, in bounded memory."""

import asyncio
import fcntl
import os
from collections.abc import Callable

OUTPUT_LIMIT_BYTES = 4 << 20
_CHUNK = 1 << 16

type Sink = Callable[[bytes], None]


def discard(_: bytes) -> None:
    pass


class Capture:
    """Keeps the start and the end of an output that passes the limit."""

    def __init__(self, limit: int = OUTPUT_LIMIT_BYTES) -> None:
        self._half = limit // 2
        self._head = bytearray()
        self._tail = bytearray()
        self._dropped = 0

    def __call__(self, data: bytes) -> None:
        room = self._half - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        excess = max(0, len(self._tail) - self._half)
        del self._tail[:excess]
        self._dropped += excess

    @property
    def text(self) -> str:
        gap = f"\n[{self._dropped} bytes left out]\n".encode() if self._dropped else b""
        return (self._head + gap + self._tail).decode(errors="replace")


class Pipe:
    """Feeds a sink. It is read until the last writer is gone, or a service that inherited it would die of SIGPIPE."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._read_end, self.write_end = os.pipe()
        self._is_open = True
        os.set_blocking(self._read_end, False)
        asyncio.get_running_loop().add_reader(self._read_end, self._read, _CHUNK)

    def finish(self) -> None:
        """Deliver what the command left in the pipe, and discard whatever comes later."""
        if self._is_open:
            self._read(fcntl.fcntl(self._read_end, fcntl.F_GETPIPE_SZ))
        self._sink = discard

    def _read(self, size: int) -> None:
        try:
            data = os.read(self._read_end, size)
        except BlockingIOError:
            return
        if data:
            self._sink(data)
            return
        self._is_open = False
        asyncio.get_running_loop().remove_reader(self._read_end)
        os.close(self._read_end)
