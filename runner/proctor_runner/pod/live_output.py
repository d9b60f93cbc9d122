"""Repeats what the agent prints in the runner's log, so that an attempt can be watched without `pods/exec`."""

import asyncio
import contextlib
import sys
from typing import IO

from proctor_api.mount_paths import BUSYBOX
from proctor_runner.sandbox.container import Container
from proctor_runner.sandbox.output import Sink, discard
from proctor_runner.sandbox.supervisor import Command, SandboxGoneError
from proctor_runner.scrub import Scrubber

PREFIX = b"agent| "
LIMIT_BYTES = 5 << 20
_LINE_BYTES = 256 << 10
# An agent that is done sooner is not being watched.
_FOLLOW_AFTER_SECONDS = 2


class LiveOutput:
    def __init__(self, scrubber: Scrubber, log: IO[bytes] | None = None) -> None:
        self._scrubber = scrubber
        self._log = log or sys.stdout.buffer
        self._room = LIMIT_BYTES

    def stream(self) -> Sink:
        """For one stream of one command. A line appears when it is whole."""
        held = line = b""

        def take(data: bytes) -> None:
            nonlocal held, line
            if self._room <= 0:
                return
            clean, held = self._scrubber.split(held + data)
            # A carriage return would let the agent write over the prefix.
            *lines, line = (line + clean.replace(b"\r\n", b"\n").replace(b"\r", b"\n")).split(b"\n")
            if len(line) > _LINE_BYTES:
                lines, line = [*lines, line], b""
            self._write(b"".join(PREFIX + item + b"\n" for item in lines))

        return take

    async def follow(self, container: Container, file: str) -> None:
        """Until cancelled. It is for an agent whose output goes only to a file."""
        await asyncio.sleep(_FOLLOW_AFTER_SECONDS)
        stream, following = self.stream(), asyncio.current_task()

        def take(data: bytes) -> None:
            stream(data)
            # Reading on through a flood would take CPU from the agent.
            if self._room <= 0 and following and not following.cancelling():
                following.cancel()

        with contextlib.suppress(OSError, SandboxGoneError):
            await container.run(Command([BUSYBOX, "tail", "-c", "+1", "-F", file]), take, discard)

    def _write(self, text: bytes) -> None:
        self._room -= len(text)
        if self._room <= 0:
            text += PREFIX + b"[Only the first %d MiB are shown here. See the evidence.]\n" % (LIMIT_BYTES >> 20)
        with contextlib.suppress(OSError):
            self._log.write(text)
            self._log.flush()
