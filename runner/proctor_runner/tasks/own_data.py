"""Files that look like a fault in a task, but may be the very data that it is about."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from proctor_api.errors import RefusedError
from proctor_api.reading.files import read_text
from proctor_runner.images import dockerfile

LFS_POINTER = b"version https://git-lfs.github.com/spec/"

# Docker reads these too, but Harbor does not.
_OTHER_COMPOSE_NAMES = ("docker-compose.yml", "compose.yaml", "compose.yml")
_FOR_HARBOR = re.compile(rb"""^\s+["']?main["']?\s*:|services:\s*\{\s*main\s*:|\$\{MAIN_IMAGE_NAME""", re.MULTILINE)
_GIVEN_TO_AGENT = re.compile(r"(environment|steps/[^/]+/workdir)/(?!Dockerfile$|docker-compose\.yaml$).+")
_ABOUT_LFS = re.compile(rb"\blfs\b|large file storage", re.IGNORECASE)
# A script may well use git-lfs only to download something.
_ABOUT_POINTERS = re.compile(rb"git-lfs\\?\.github|oid sha256|lfs[-_ ]pointer", re.IGNORECASE)
_BYTES_READ = 1 << 18


def check_compose_name(task: Path) -> None:
    """For a task with no docker-compose.yaml."""
    for name in _OTHER_COMPOSE_NAMES:
        if (task / "environment" / name).exists() and not _is_compose_data(task, name):
            raise RefusedError(
                f"environment/{name} is not read, so the task would run without its services. "
                "Rename it to docker-compose.yaml. If it is the task's data, COPY it by name in the Dockerfile."
            )


def _is_compose_data(task: Path, name: str) -> bool:
    if any(fnmatchcase(name, source) for source in _copied(task) if "compose" in source):
        return True
    is_named = any(name.encode() in text for text in (*_instructions(task), *_scripts(task)))
    return is_named and not _FOR_HARBOR.search(_start_of(task / "environment" / name))


def _copied(task: Path) -> Iterator[str]:
    if (task / "environment/Dockerfile").is_file():
        for step in dockerfile.instructions(read_text(task, "environment/Dockerfile")):
            if step.keyword in ("COPY", "ADD") and "--from" not in step.value:
                yield from map(posixpath.normpath, re.findall(r"""[^\s\[\]",]+""", step.value)[:-1])


def missing_lfs_files(task: Path, original: Path, pointers: list[str]) -> list[str]:
    """The pointers that stand for a file which was not fetched. `original` is the folder that `task` is a copy of."""
    if not pointers or not (
        any(map(_ABOUT_LFS.search, _instructions(task))) or any(map(_ABOUT_POINTERS.search, _scripts(task)))
    ):
        return pointers
    return [name for name in pointers if not _GIVEN_TO_AGENT.fullmatch(name) or _is_kept_in_lfs(original, name)]


def _is_kept_in_lfs(task: Path, name: str) -> bool:
    """By the repository that holds the task. Attributes further down belong to the task's data."""
    for folder in (task, *task.parents):
        path = PurePosixPath(task.relative_to(folder), name)
        for line in _start_of(folder / ".gitattributes").decode(errors="replace").splitlines():
            pattern, *attributes = line.split() or [""]
            anchored = pattern.lstrip("/") if "/" in pattern else f"**/{pattern}"
            if "filter=lfs" in attributes and path.full_match(anchored):
                return True
        if (folder / ".git").exists():
            break
    return False


def _instructions(task: Path) -> Iterator[bytes]:
    return _texts(task, "instruction.md")


def _scripts(task: Path) -> Iterator[bytes]:
    return _texts(task, "tests/*", "solution/*")


def _texts(task: Path, *patterns: str) -> Iterator[bytes]:
    paths = (path for pattern in patterns for start in ("", "steps/*/") for path in task.glob(start + pattern))
    return (text for text in map(_start_of, paths) if not text.startswith(LFS_POINTER))


def _start_of(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(_BYTES_READ)
