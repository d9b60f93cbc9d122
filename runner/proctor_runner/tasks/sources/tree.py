"""Writing a source's files to disk, within the limits and never outside their folder."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from proctor_runner import limits
from proctor_runner.bundles import MODES
from proctor_runner.tasks.sources.errors import SourceError


@dataclass(frozen=True)
class Fetched:
    folder: Path
    origin: str  # without credentials
    pinned: bool  # whether the spec names the contents, so that fetching again gives the same


def parts_of(path: str, field: str) -> tuple[str, ...]:
    """The parts of a folder's name as a user gave it: `./tasks/` and `/tasks` both mean `tasks`."""
    parts = PurePosixPath(path.strip("/")).parts
    if ".." in parts or not path.isprintable():
        raise SourceError(field, f"{path!r} is not a folder inside the source. Give a path such as data/tasks.")
    return parts


class Tree:
    """Links are made last, so nothing is ever written through one."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._links: list[tuple[Path, str]] = []
        self._files = self._bytes = 0
        folder.mkdir(parents=True)

    def count(self, size: int) -> None:
        self._files += 1
        self._bytes += size
        if self._files > limits.SOURCE_FILES or self._bytes > limits.SOURCE_BYTES:
            raise SourceError(
                "",
                f"holds more than {limits.SOURCE_FILES:,} files or {limits.SOURCE_BYTES / limits.GIB:g} GiB. "
                "Name a smaller folder, or move large data into the tasks' images.",
            )

    def reserve(self, name: str, size: int) -> Path:
        """Where to write a file, whose folder then exists."""
        self.count(size)
        path = self.path_of(name)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(exist_ok=False)
        except OSError as error:
            raise SourceError("", f"{name!r} cannot be unpacked: {error.strerror}. Rename or remove it.") from None
        return path

    def path_of(self, name: str) -> Path:
        if name.startswith("/") or ".." in name.split("/") or "\0" in name:
            raise SourceError("", f"{name!r} would lie outside the source's folder. Remove it.")
        if name.count("/") > limits.FOLDER_DEPTH:
            raise SourceError("", f"{name[:100]!r} lies more than {limits.FOLDER_DEPTH} folders deep. Remove it.")
        return self.folder / name

    def add_file(self, name: str, size: int, chunks: Iterable[bytes], *, executable: bool) -> None:
        path = self.reserve(name, size)
        with path.open("wb") as file:
            file.writelines(chunks)
        path.chmod(MODES["executable" if executable else "file"])

    def add_copy(self, name: str, original: Path) -> None:
        shutil.copy(original, self.reserve(name, original.stat().st_size))

    def add_link(self, name: str, target: str) -> None:
        if not target or "\0" in target or len(target.encode(errors="surrogateescape")) > 4000:
            raise SourceError("", f"{name!r} is a link with no usable target. Remove it.")
        # The empty file that holds its place keeps any later entry from lying below it.
        self._links.append((self.reserve(name, 0), target))

    def finish(self) -> None:
        for path, target in self._links:
            path.unlink()
            path.symlink_to(target)


def starts_like_a_program(path: Path) -> bool:
    """The best guess at the executable bit, for a source that keeps no modes."""
    with path.open("rb") as file:
        return file.read(4).startswith((b"#!", b"\x7fELF"))
