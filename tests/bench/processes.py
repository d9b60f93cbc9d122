"""What a process of the node has used. The node's processes are visible from here."""

import os
from pathlib import Path


def find(*, command=(), environment=()):
    """The process whose command line and environment hold all of these pieces."""
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if _holds(process / "cmdline", command) and _holds(process / "environ", environment):
                return process
        except OSError:
            continue
    return None


def _holds(file, pieces):
    return all(piece.encode() in file.read_bytes() for piece in pieces)


def cpu_seconds(process):
    """With that of its children that have ended."""
    ticks = (process / "stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def machine_cpu_seconds():
    """Of everything, with the processes that are too short to be seen."""
    user, nice, system, _idle, _waiting, irq, soft_irq = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + irq + soft_irq) / os.sysconf("SC_CLK_TCK")


def peak_mb(process):
    """Of resident memory. 0 once the process has ended."""
    words = (process / "status").read_text().partition("VmHWM:")[2].split()
    return int(words[0]) * 1024 / 1e6 if words else 0
