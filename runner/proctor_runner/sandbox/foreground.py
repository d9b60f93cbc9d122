"""Tells a command's own processes from the services that it started, which tasks need to stay alive."""

import re
import signal
from dataclasses import dataclass

# pid (name) state parent group session, then 26 fields, then the ignored signals. A name may hold anything.
_STAT_LINE = re.compile(r"(\d+) \(.*\) (\S) (\d+) -?\d+ (-?\d+)(?: -?\d+){26} (\d+)(?: -?\d+)+")
_NOHUP = 1 << (signal.SIGHUP - 1)
# A shell without job control makes `command &` ignore both.
_AMPERSAND = 1 << (signal.SIGINT - 1) | 1 << (signal.SIGQUIT - 1)


@dataclass(frozen=True)
class ProcessEntry:
    pid: int
    parent: int
    session: int
    ignored_signals: int

    @property
    def was_sent_to_background(self) -> bool:
        return any(self.ignored_signals & mask == mask for mask in (_NOHUP, _AMPERSAND))


def parse_process_table(stat_files: str) -> list[ProcessEntry]:
    matches = (_STAT_LINE.fullmatch(line) for line in stat_files.split("\n"))
    return [ProcessEntry(*map(int, match.group(1, 3, 4, 5))) for match in matches if match and match[2] != "Z"]


def foreground_of(command_pid: int, table: list[ProcessEntry]) -> list[int]:
    """The command and its descendants, parents first, except those that were detached or put in the background."""
    children: dict[int, list[int]] = {}
    for entry in table:
        if entry.session == command_pid and entry.pid != command_pid and not entry.was_sent_to_background:
            children.setdefault(entry.parent, []).append(entry.pid)
    found = [command_pid]
    for pid in found:
        found += children.pop(pid, [])
    return found
