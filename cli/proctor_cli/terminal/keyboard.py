"""This end of the terminal. The other is busybox's telnetd, so the window's size goes in Telnet's words."""

import os
import re
import select
import struct
import subprocess
import sys
from contextlib import suppress

_NEGOTIATION = re.compile(rb"\xff[\xfb-\xfe].", re.DOTALL)
_RESIZE_SECONDS = 0.5


def window_message(size: os.terminal_size) -> bytes:
    # 255 would have to be escaped, which telnetd does not undo.
    columns, lines = (length - (length % 256 == 255) for length in size)
    return b"\xff\xfa\x1f" + struct.pack("!HH", columns, lines) + b"\xff\xf0"


def converse(connection: subprocess.Popen[bytes]) -> None:
    """Until the shell ends."""
    # Windows has neither, and must get as far as being told so.
    import termios
    import tty

    assert connection.stdin
    assert connection.stdout
    keys, screen, size = sys.stdin.fileno(), sys.stdout.buffer, None
    before = tty.setraw(keys, termios.TCSANOW)
    try:
        with suppress(BrokenPipeError):
            while True:
                if size != (size := os.get_terminal_size(keys)):
                    connection.stdin.write(window_message(size))
                ready, _, _ = select.select([keys, connection.stdout], [], [], _RESIZE_SECONDS)
                if connection.stdout in ready:
                    if not (shown := connection.stdout.read(1 << 16)):
                        return
                    screen.write(_NEGOTIATION.sub(b"", shown))
                    screen.flush()
                elif ready:
                    if not (typed := os.read(keys, 4096)):
                        return
                    connection.stdin.write(typed.replace(b"\xff", b""))
    finally:
        termios.tcsetattr(keys, termios.TCSADRAIN, before)
