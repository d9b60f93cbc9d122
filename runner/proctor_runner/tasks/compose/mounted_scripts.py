"""The task's own scripts that a service starts with."""

import os
import posixpath
import re
from itertools import pairwise
from pathlib import Path, PurePosixPath

from proctor_api.errors import noted
from proctor_api.plans.prepared import Mount
from proctor_runner.tasks import scripts
from proctor_runner.tasks.compose.file import ServiceEntry

_WORD = re.compile(r"""[^\s;&|()<>'"]+|[;&|]""")
_SHELLS = ("sh", "ash", "bash", "dash", "ksh", "zsh", "source")
_BEFORE_A_PROGRAM = ("", "-c", "--", "exec", ";", "&", "|")


def script_problems(task: Path, entry: ServiceEntry, mounts: list[Mount]) -> list[str]:
    """A file that is only read, such as a server's settings, may well have CRLF."""
    problems: list[str] = []
    last = ""
    for key, words in (("entrypoint", entry.entrypoint), ("command", entry.command)):
        # Split again, since one word may be a whole line for `sh -c`.
        parts = [last, *_WORD.findall(" ".join(words or []))]
        for before, word in pairwise(parts):
            if name := _mounted_file(task, posixpath.join(entry.working_dir or "", word), mounts):
                with (task / name).open("rb") as file:
                    first = file.readline(4096)
                is_shell = (
                    any(path.endswith(scripts.SHELL_SUFFIXES) for path in (word, name))
                    or posixpath.basename(before) in _SHELLS
                    or scripts.names_a_shell(first)
                )
                if is_shell or (before in _BEFORE_A_PROGRAM and b"#!" in first[:5]):
                    with noted(problems, f"{key}: "):
                        scripts.check_script(task, name, is_shell=is_shell)
        last = parts[-1]
    return problems


def _mounted_file(task: Path, word: str, mounts: list[Mount]) -> str | None:
    path = PurePosixPath(posixpath.normpath(word))
    # The innermost mount hides the others.
    for mount in sorted(mounts, key=lambda mount: -len(mount.target)):
        target = PurePosixPath(mount.target)
        # The image's working directory is not known yet, so a relative path is tried from each folder it might be.
        for full in (start / path for start in (target, *target.parents)):
            if mount.kind == "taskFiles" and full.is_relative_to(target) and ".." not in full.parts:
                name = str(mount.source / full.relative_to(target))
                if os.path.isfile(task / name):  # noqa: PTH113 - Path raises on a word too long to be a name
                    return name
    return None
