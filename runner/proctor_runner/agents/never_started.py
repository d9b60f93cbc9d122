"""Tells an agent that never started from one that failed, where no gateway can."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from proctor_api.errors import shorten

# An agent that has done anything prints more than this. One that keeps a trajectory may first describe itself.
_SHORT_OUTPUT, _SHORT_PREAMBLE = 2000, 16_000
# A shell's codes for a program that cannot be run or found, and the loader's for a missing library.
_CANNOT_RUN = re.compile(r"(Command failed \(exit|The command exited with) 12[67]\b")
_COMPLAINT = re.compile(
    r"command not found|: not found$|can't open (file|perl script)|No module named|ImportError|LoadError"
    r"|Cannot find (module|package)|syntax ?error|unexpected EOF while|GLIBC\w*_[\d.]+' not found|Exec format error"
    r"|Unable to access jarfile|Could not find or load main class|Illegal instruction|unbound variable"
    r"|^usage: |un(recognized|known) (argument|option|flag)|command\.sh: .*(No such file|Permission denied)",
    re.IGNORECASE | re.MULTILINE,
)
# In `agent | tee log`, the exit code is not the agent's.
_SHELLS_LAST_WORD = re.compile(r"command\.sh: .*(not found|No such file or directory|Permission denied)\s*\Z")


class Turn(NamedTuple):
    """How an agent's first step ended. In a later one, it may have spoilt the sandbox itself."""

    ending: Literal["Finished", "TimedOut", "Crashed"]
    error: str = ""
    ran_commands: bool = True
    keeps_trajectory: bool = False  # it would have left one, had its model answered


def why_never_started(turn: Turn, logs: Path) -> str | None:
    """Only for an agent whose trajectory has no step of its own."""
    files = [file for file in sorted(logs.glob("*.txt")) if file.is_file()]
    if sum(file.stat().st_size for file in files) > (_SHORT_PREAMBLE if turn.keeps_trajectory else _SHORT_OUTPUT):
        return None
    output = "".join(file.read_text(errors="replace") for file in files).strip()
    if turn.ending == "Finished":
        signs = [_SHELLS_LAST_WORD.search(output), turn.keeps_trajectory and files and not output]
    elif turn.ending == "TimedOut":
        signs = [turn.keeps_trajectory]
    else:
        signs = [turn.keeps_trajectory, not turn.ran_commands, _CANNOT_RUN.match(turn.error), _COMPLAINT.search(output)]
    if not any(signs):
        return None
    said = " ".join((output or turn.error)[-1000:].split())
    return f"The agent never started. {f'Its last output: {shorten(said, 1000)}' if said else 'It printed nothing.'}"
