"""A task folder as one file, and the digest that names it.

A task is its files, which of them are executable, and its links: all that git keeps. Owners, times, other mode bits
and empty folders are not part of it.
"""

import gzip
import hashlib
import os
import stat
import tarfile
from pathlib import Path
from typing import Literal, NamedTuple

from proctor_api.errors import ProctorError

type Kind = Literal["file", "executable", "link"]

MODES: dict[Kind, int] = {"file": 0o644, "executable": 0o755, "link": 0o777}


class Entry(NamedTuple):
    path: str  # relative, with /
    kind: Kind


def entries_of(folder: Path) -> list[Entry]:
    """Every file and link below a folder, ordered by the bytes of their paths."""

    def fail(error: OSError) -> None:
        raise error

    # Path.walk lists a link to a folder among the files, and does not follow it.
    paths = [parent / name for parent, _, names in folder.walk(on_error=fail) for name in names]
    entries = [Entry(path.relative_to(folder).as_posix(), _kind_of(path)) for path in paths]
    return sorted(entries, key=lambda entry: os.fsencode(entry.path))


def _kind_of(path: Path) -> Kind:
    mode = path.lstat().st_mode
    if stat.S_ISLNK(mode):
        return "link"
    if not stat.S_ISREG(mode):
        raise ProctorError(f"{path} is not a file, a folder or a link. Remove it.")
    return "executable" if mode & stat.S_IXUSR else "file"


def sha256_of(path: Path) -> str:
    """Of a file's contents, or of a link's target."""
    if path.is_symlink():
        return hashlib.sha256(os.fsencode(path.readlink())).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of_task(folder: Path, without: tuple[str, ...] = ()) -> str:
    """The SHA-256 of `<kind> <sha256> <path>\\0` for each entry. Stored results depend on it: never change it."""
    digest = hashlib.sha256()
    for path, kind in entries_of(folder):
        if not path.startswith(without):
            digest.update(os.fsencode(f"{kind} {sha256_of(folder / path)} {path}\0"))
    return digest.hexdigest()


def pack(folder: Path, file: Path) -> None:
    with (
        file.open("wb") as raw,
        gzip.GzipFile(filename="", fileobj=raw, mode="wb", compresslevel=6, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w|") as archive,
    ):
        for path, kind in entries_of(folder):
            member = tarfile.TarInfo(path)
            member.mode = MODES[kind]
            if kind == "link":
                member.type, member.linkname = tarfile.SYMTYPE, str((folder / path).readlink())
                archive.addfile(member)
            else:
                member.size = (folder / path).stat().st_size
                with (folder / path).open("rb") as contents:
                    archive.addfile(member, contents)


def unpack(file: Path, folder: Path) -> None:
    """The files get the present time, as in a fresh checkout."""

    def checked(member: tarfile.TarInfo, destination: str) -> tarfile.TarInfo:
        tarfile.data_filter(member, destination)  # only for its checks: it may respell a link, and so change the digest
        return member.replace(mtime=None, uid=None, gid=None, uname=None, gname=None, deep=False)  # type: ignore[arg-type]

    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tarfile.open(file, "r:gz") as archive:
            archive.extractall(folder, filter=checked)
    except (tarfile.TarError, EOFError, gzip.BadGzipFile) as error:
        raise ProctorError(
            f"The task bundle is damaged ({error}). Delete it from the store, and prepare the suite again."
        ) from error
