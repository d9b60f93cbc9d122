"""Copies files into and out of a sandbox. What comes out is untrusted."""

import asyncio
import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from proctor_runner.sandbox.container import Container, ToolError

_NOT_THERE = "no such file or folder"


class OversizedError(Exception):
    pass


@dataclass
class Allowance:
    """How much may still come out of the sandbox. Only what is kept is charged."""

    size: int
    files: int

    def charge(self, size: int, files: int) -> None:
        if files > self.files:
            raise OversizedError(f"it holds more than the {self.files} files that may still be kept")
        if size > self.size:
            raise OversizedError(f"it holds more than the {self.size >> 20} MiB that may still be kept")
        self.size, self.files = self.size - size, self.files - files


async def upload(container: Container, entries: Iterable[tuple[Path, str]], folder: str) -> None:
    """Copy each local path to its name in the folder, owned by root as with `docker cp`."""
    with tempfile.TemporaryFile() as archive:
        await asyncio.to_thread(_pack, entries, archive)
        await container.tool('mkdir -p -- "$1" && tar -x -C "$1"', folder, stdin=archive)


async def upload_folder(container: Container, source: Path, target: str) -> None:
    await upload(container, [(path, path.name) for path in source.iterdir()], target)


async def upload_file(container: Container, source: Path, target: str) -> None:
    is_folder = target.endswith("/") or await container.tool('[ ! -d "$1" ] || echo yes', target)
    path = PurePosixPath(target, source.name) if is_folder else PurePosixPath(target)
    await upload(container, [(source.resolve(), path.name)], str(path.parent))


async def download_folder(container: Container, source: str, target: Path, allowance: Allowance) -> list[str]:
    """Returns the names that were left out as unsafe."""
    script = f'[ -d "$1" ] || {{ echo {_NOT_THERE} >&2; exit 1; }}; cd -- "$1" && tar -c .'
    with tempfile.TemporaryFile() as archive:
        await fetch(container, archive, allowance.size, script, source)
        return await asyncio.to_thread(unpack, archive, target, allowance)


async def download_file(container: Container, source: str, target: Path, limit: int) -> None:
    script = f'[ -f "$1" ] || {{ echo {_NOT_THERE} >&2; exit 1; }}; cat -- "$1"'
    with tempfile.TemporaryFile() as content:
        await fetch(container, content, limit, script, source)
        await asyncio.to_thread(_write, content, target, 0o644)


async def fetch(container: Container, file: IO[bytes], limit: int, script: str, source: str, *more: str) -> None:
    """Fills the file with what the script prints, and goes back to its start."""
    failures: list[Exception] = []

    def keep(data: bytes) -> None:
        try:
            if file.tell() + len(data) > limit:
                raise OversizedError(f"it holds more than the {limit >> 20} MiB that may still be kept")
            file.write(data)
        except (OversizedError, OSError) as error:
            if not failures:
                copying.cancel()
            failures.append(error)

    copying = asyncio.create_task(container.tool(script, source, *more, stdout=keep))
    try:
        await copying
    except asyncio.CancelledError:
        if not failures:
            raise
    except ToolError as error:
        if str(error) == _NOT_THERE:
            raise FileNotFoundError(f"{source}: {_NOT_THERE} in {container.name}") from None
        # A service may remove a file while tar works. The archive is whole all the same.
        if not all("No such file" in line or "error exit delayed" in line for line in str(error).splitlines()):
            raise
    if failures:
        raise failures[0]
    file.seek(0)


def _pack(entries: Iterable[tuple[Path, str]], file: IO[bytes]) -> None:
    def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for path, name in entries:
            archive.add(path, name, filter=owned_by_root)
    file.seek(0)


def _write(content: IO[bytes], path: Path, mode: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    with path.open("xb") as file:
        shutil.copyfileobj(content, file)
    path.chmod(mode)


def unpack(file: IO[bytes], target: Path, allowance: Allowance) -> list[str]:
    """Unpack files, folders and links that stay inside the target, and never write through a link."""
    target.mkdir(parents=True, exist_ok=True)
    root = target.resolve()
    left_out: list[str] = []
    links: list[Path] = []
    with tarfile.open(fileobj=file, mode="r:") as archive:
        for member in _within(archive, allowance):
            path = root / member.name
            if path == root:
                continue
            if ".." in path.parts or not path.is_relative_to(root) or path.parent.resolve() != path.parent:
                left_out.append(member.name)
            elif member.isdir() and not path.is_symlink():
                path.mkdir(parents=True, exist_ok=True)
            elif member.issym() and not path.exists(follow_symlinks=False):
                path.symlink_to(member.linkname)
                links.append(path)
            elif (member.isfile() or member.islnk()) and (content := archive.extractfile(member)):
                _write(content, path, member.mode & 0o777 | 0o644)
                os.utime(path, (member.mtime, member.mtime))
            elif not member.issym():
                left_out.append(member.name)
    # Judged at the end, since a later link can change where an earlier one leads.
    while escaping := [link for link in links if link.is_symlink() and not link.resolve().is_relative_to(root)]:
        for link in escaping:
            link.unlink()
            left_out.append(str(link.relative_to(root)))
    return left_out


def _within(archive: tarfile.TarFile, allowance: Allowance) -> list[tarfile.TarInfo]:
    sizes: dict[str, int] = {}
    for member in archive:
        # A hard link takes no room in the archive, but is unpacked as a copy.
        sizes[member.name] = sizes.get(member.linkname, 0) if member.islnk() else member.size
        if len(sizes) > allowance.files:
            break
    allowance.charge(sum(sizes.values()), len(sizes))
    return archive.getmembers()
