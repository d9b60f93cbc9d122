"""What a sandbox holds at the paths that its shared verifier names.

A regrade gets a fresh sandbox, and not all of the agent's work can be put back. So both look at these paths just before
the verifier starts, and the regrade goes on only if they see the same.
"""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from proctor_runner.sandbox.container import Container
from proctor_runner.sandbox.supervisor import SandboxGoneError

# No verifier runs these.
DATA_SUFFIXES = (".diff", ".json", ".md", ".patch", ".txt")
_WORD = re.compile(r"[\w./*+@-]+")
# Each Pod has its own, or they are put there for the verifier. Tests name Python's caches only to delete them.
_NOT_WORK = re.compile(
    r"^/+(dev|etc/(hostname|hosts|resolv\.conf)|logs|proc|proctor|run|sys|tests)(/|$)|__pycache__|\.pyc$"
)
# $word is unquoted, so that a * in it is expanded.
_LOOK = r"""
cd "$1" 2>/dev/null
while read -r word; do for path in $word; do
  if [ -f "$path" ]; then printf '%s\0%s\0' "$path" "$(sha256sum <"$path")"
  elif [ -e "$path" ]; then printf '%s\0there\0' "$path"; fi
done; done"""


class NamedFiles(TypedDict):
    words: list[str]
    found: dict[str, str] | None  # a digest by path, or None if the sandbox could not be asked


def words_of_tests(task_folder: Path) -> list[str]:
    """Any of them may be a path."""
    scripts = (path for path in (task_folder / "tests").rglob("*") if path.is_file())
    texts = (path.read_text(errors="replace") for path in scripts if path.suffix not in DATA_SUFFIXES)
    words = {word for text in texts if "\0" not in text for word in _WORD.findall(text)}
    return sorted(word for word in words if word.strip("./*") and not _NOT_WORK.search(word))


async def look(container: Container, task_workdir: str | None, words: Sequence[str]) -> NamedFiles:
    output = bytearray()
    with tempfile.TemporaryFile() as stdin:
        stdin.write("".join(f"{word}\n" for word in words).encode())
        stdin.seek(0)
        try:
            workdir = str(Path(container.workdir, task_workdir or "."))
            await container.tool(_LOOK, workdir, stdin=stdin, stdout=output.extend)
        except (OSError, SandboxGoneError):
            return NamedFiles(words=list(words), found=None)
    parts = output.decode(errors="replace").split("\0")
    return NamedFiles(words=list(words), found=dict(zip(parts[::2], parts[1::2], strict=False)))
