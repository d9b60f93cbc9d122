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

# These are written for a judge, and what is larger is a fixture.
_PROSE = re.compile(r".*\.(md|txt)|rubrics\.json")
_SCRIPT_BYTES = 1 << 20
_LOOK_SECONDS = 60
_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_WORD = re.compile(r"[\w./*+@-]+")
# Each Pod has its own, or they are put there for the verifier. Tests name Python's caches only to delete them.
_NOT_WORK = re.compile(
    r"^/+(dev|etc/(hostname|hosts|resolv\.conf)|logs|proc|proctor|run|sys|tests)(/|$)"
    r"|__pycache__|\.pyc$|\.(mypy|pytest|ruff)_cache"
)
# The words are unquoted, so that a * is expanded. The tests may enter any folder that they name.
# Every agent leaves litter in its home, in /tmp and in its working folder, so those are not listed.
_LOOK = r"""
cd "$1" 2>/dev/null; words=$(cat); relative=$(echo "$words" | grep -v ^/)
tell() {
  if [ -f "$1" ]; then printf '%s\0%s\0' "$1" "$(sha256sum <"$1"; [ -x "$1" ] && echo executable)"
  elif [ -e "$1" ]; then printf '%s\0there\0' "$1"; fi
}
for path in $words; do
  tell "$path"
  [ -d "$path" ] || continue
  folder=${path%/}
  case $folder/ in "$PWD"/* | [!/]* | /tmp/ | /var/tmp/ | /root/ | /home/*) ;;
    *) printf '%s/\0%s\0' "$folder" "$(ls -A "$folder" | sha256sum)" ;;
  esac
  (cd -- "$folder" || exit
   for name in $relative; do [ ! -e "$name" ] || tell "$PWD/$name"; done)
done; true"""


class NamedFiles(TypedDict):
    words: list[str]
    found: dict[str, str] | None  # a digest by path, or None if the sandbox could not be asked


def words_of_tests(task_folder: Path) -> list[str]:
    """Any of them may be a path."""
    files = (path for path in (task_folder / "tests").rglob("*") if path.is_file() and not _PROSE.fullmatch(path.name))
    texts = (path.read_text(errors="replace") for path in files if path.stat().st_size <= _SCRIPT_BYTES)
    words = {word for text in texts if "\0" not in text for word in _WORD.findall(_COMMENT.sub("", text))}
    return sorted(word for word in words if word.strip("./*") and not _NOT_WORK.search(word))


async def look(container: Container, task_workdir: str | None, words: Sequence[str]) -> NamedFiles:
    output, workdir = bytearray(), str(Path(container.workdir, task_workdir or "."))
    with tempfile.TemporaryFile() as stdin:
        stdin.write("\n".join(words).encode())
        stdin.seek(0)
        try:
            await container.tool(_LOOK, workdir, stdin=stdin, stdout=output.extend, seconds=_LOOK_SECONDS)
        except (OSError, SandboxGoneError):
            return NamedFiles(words=list(words), found=None)
    parts = output.decode(errors="replace").split("\0")
    return NamedFiles(words=list(words), found=dict(zip(parts[::2], parts[1::2], strict=False)))
