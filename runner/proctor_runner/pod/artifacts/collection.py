"""Takes artifacts out of a sandbox. What comes out is untrusted, so no link is ever made or followed here."""

import asyncio
import errno
import shutil
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import IO

from proctor_runner.pod.artifacts.listing import LISTING_FILE, Entry, Kind
from proctor_runner.sandbox import transfers
from proctor_runner.sandbox.container import Container
from proctor_runner.sandbox.transfers import Allowance

KINDS: dict[bytes, Kind] = {
    tarfile.REGTYPE: "file",
    tarfile.DIRTYPE: "folder",
    tarfile.SYMTYPE: "link",
    tarfile.FIFOTYPE: "pipe",
    tarfile.CHRTYPE: "character device",
    tarfile.BLKTYPE: "block device",
}
# Holds the files whose own place is taken, as by another service's file of the same path.
DISPLACED = "proctor-displaced"
MANIFEST_FILE = "manifest.json"
_RESERVED = (MANIFEST_FILE, LISTING_FILE, DISPLACED)
_PLACE_UNUSABLE = (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG)
_KIND = 'if [ -L "$1" ]; then echo link; elif [ -d "$1" ]; then echo folder; elif [ -e "$1" ]; then echo other; fi'
# The shipped tar cannot exclude, so find chooses. Its sockets are left out, since they hold nothing.
_FIND = 'set -o pipefail; cd -- "$1" && shift && find "$@"'
_PACK = f"{_FIND} ! -type s -print0 | xargs -0 -r tar -c --no-recursion"
# A long list makes several archives, and no archive knows of a hard link to a file in another. No path ends in //.
_INODES = f"{_FIND} -type f -links +1 -print0 | xargs -0 -r stat -c '%d:%i %n//'"


async def kind_of(container: Container, path: PurePosixPath) -> str:
    """Empty if nothing is there."""
    return (await container.tool(_KIND, str(path))).strip()


class Collection:
    """What one round of collecting has put into the artifacts folder."""

    def __init__(self, folder: Path, allowance: Allowance) -> None:
        self.folder = folder
        self.entries: dict[tuple[str, str], Entry] = {}  # by service and path
        self._allowance = allowance
        # What an earlier declaration took is read again by one that overlaps it, and not charged again.
        self._archive_limit = allowance.size
        self._copies: set[str] = set()

    def add(self, entry: Entry) -> None:
        earlier = self.entries.get((entry.service, entry.path))
        is_declared = entry.is_declared or bool(earlier and earlier.is_declared)
        self.entries[entry.service, entry.path] = entry._replace(is_declared=is_declared)

    async def take(
        self, container: Container, service: str, source: PurePosixPath, place: PurePosixPath, exclude: Sequence[str]
    ) -> Entry:
        """Copies `source` to `place` in the folder, and returns its own entry."""
        kind = await kind_of(container, source)
        if not kind:
            raise FileNotFoundError(f"{source} is not in {container.name}")
        base = source if kind == "folder" else source.parent
        start = [".", *_pruning(exclude)] if kind == "folder" else [f"./{source.name}"]
        with tempfile.TemporaryFile() as archive, tempfile.TemporaryFile() as linked:
            await transfers.fetch(container, archive, self._archive_limit, _PACK, str(base), *start)
            await transfers.fetch(container, linked, self._archive_limit, _INODES, str(base), *start)
            lines = (line.partition(" ") for line in linked.read().decode(errors="surrogateescape").split("//\n"))
            inodes = {str(base / name): inode for inode, _, name in lines}
            await asyncio.to_thread(self._unpack, archive, service, base, source, place, inodes)
        if (own := self.entries.get((service, str(source)))) is None:
            raise FileNotFoundError(f"{source} is a socket, or went away while it was read")
        return own

    def _unpack(
        self,
        file: IO[bytes],
        service: str,
        base: PurePosixPath,
        source: PurePosixPath,
        place: PurePosixPath,
        inodes: dict[str, str],
    ) -> None:
        with tarfile.open(fileobj=file, mode="r:", ignore_zeros=True, encoding="utf-8") as archive:
            originals: dict[str, tarfile.TarInfo] = {}
            for member in archive:
                path = base / member.name
                if ".." in path.parts or not path.is_relative_to(source):
                    raise OSError(f"the sandbox sent {member.name!r}, which is no part of it")
                original = originals.get(str(base / member.linkname), member) if member.islnk() else member
                originals[str(path)] = original
                if original.type not in KINDS:
                    raise OSError(f"{path} is of a kind that cannot be carried")
                entry = _entry(service, path, original, inodes.get(str(path), ""), is_declared=path == source)
                earlier, wanted = self.entries.get((service, str(path))), place / path.relative_to(source)
                if earlier and earlier.kind == "file" and (earlier.copy == str(wanted) or DISPLACED in earlier.copy):
                    self.add(earlier._replace(is_declared=entry.is_declared))
                    continue
                self._allowance.charge(original.size, files=earlier is None)
                if original.isfile() and (content := archive.extractfile(original)):
                    entry = entry._replace(copy=self._keep(content, wanted, entry.mode))
                self.add(entry)

    def _keep(self, content: IO[bytes], wanted: PurePosixPath, mode: int) -> str:
        displaced = PurePosixPath(DISPLACED, str(len(self._copies)))
        name = displaced if not wanted.parts or wanted.parts[0] in _RESERVED else wanted
        try:
            file = self._create(name)
        except OSError as error:
            if error.errno not in _PLACE_UNUSABLE:
                raise
            file = self._create(name := displaced)
        with file:
            shutil.copyfileobj(content, file)
        (self.folder / name).chmod(0o755 if mode & 0o111 else 0o644)
        self._copies.add(str(name))
        return str(name)

    def _create(self, name: PurePosixPath) -> IO[bytes]:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return (self.folder / name).open("xb")


def _pruning(exclude: Sequence[str]) -> list[str]:
    """As GNU tar reads --exclude: a pattern matches a whole name such as ./a/b, or the rest after any slash."""
    tests = [word for pattern in exclude for word in ("-o", "-path", pattern, "-o", "-path", f"*/{pattern}")]
    return ["!", "-path", ".", "(", *tests[1:], ")", "-prune", "-o"] if tests else []


def _entry(service: str, path: PurePosixPath, member: tarfile.TarInfo, inode: str, *, is_declared: bool) -> Entry:
    return Entry(
        service,
        str(path),
        KINDS[member.type],
        is_declared,
        mode=member.mode & 0o7777,
        uid=member.uid,
        gid=member.gid,
        user=member.uname,
        group=member.gname,
        modified=int(member.mtime),
        target=member.linkname,
        device=(member.devmajor, member.devminor),
        inode=inode,
    )
