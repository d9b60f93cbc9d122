"""Puts collected artifacts into a verifier's sandbox, each at the path that it had and as it was."""

import asyncio
import filecmp
import posixpath
import tarfile
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from proctor_runner.pod.artifacts.collection import KINDS
from proctor_runner.pod.artifacts.listing import Entry
from proctor_runner.sandbox.container import Container

_TYPES = {kind: code for code, kind in KINDS.items()}
# A folder itself stays, since a program may be running in it. A mounted file cannot go, and is written over.
_CLEAR = """for path; do
    if [ -d "$path" ] && [ ! -L "$path" ]; then find "$path" -mindepth 1 -maxdepth 1 -exec rm -rf {} +
    else rm -f -- "$path"; fi
done 2>/dev/null; true"""
_REMOVE = 'rm -rf -- "$@" 2>/dev/null; true'
# As in Harbor, the verifier's user may write to the folders that are made for an artifact.
_MAKE_PARENTS = 'umask 0; mkdir -p -- "$@"'
_UNPACK = "tar -x --overwrite -C /"
# The shipped tar gives a link no owner. Like tar, this goes by the name where the image has it.
_OWN_LINKS = """user=$(awk -F: -v n="$1" '$1 == n {print $3; exit}' /etc/passwd 2>/dev/null)
group=$(awk -F: -v n="$3" '$1 == n {print $3; exit}' /etc/group 2>/dev/null)
xargs -0 chown -h "${user:-$2}:${group:-$4}" --"""
_DANGLING = 'for path; do [ -e "$path" ] || printf "%s\\0" "$path"; done'


class Shortfall(NamedTuple):
    """Something that the verifier did not get, and might have passed the attempt with."""

    message: str
    is_agents_doing: bool


def merged(entries: Iterable[Entry], folder: Path) -> tuple[list[Entry], list[Shortfall]]:
    """One tree from all services, parents first. The later of two wins, so the agent cannot hide a service's file."""
    tree: dict[str, Entry] = {}
    shortfalls = []
    for entry in entries:
        earlier = tree.get(entry.path)
        if earlier and entry.kind == "deleted":
            continue
        if earlier and earlier.kind != "deleted" and _differ(earlier, entry, folder):
            message = f"{entry.path} differs in {earlier.service} and {entry.service}, and only the second's arrived."
            shortfalls.append(Shortfall(message, is_agents_doing=False))
        tree[entry.path] = entry._replace(is_declared=entry.is_declared or bool(earlier and earlier.is_declared))
    kept = []
    for entry in sorted(tree.values(), key=lambda entry: PurePosixPath(entry.path).parts):
        parents = (tree.get(str(parent)) for parent in PurePosixPath(entry.path).parents)
        # Writing through the agent's link could replace the tests.
        barrier = next((parent for parent in parents if parent and parent.kind not in ("folder", "deleted")), None)
        if barrier is None:
            kept.append(entry)
        elif entry.is_declared and entry.kind != "deleted" and _through(barrier, entry) not in tree:
            message = f"{entry.path} lies behind the {barrier.kind} {barrier.path}, which is not followed."
            shortfalls.append(Shortfall(message, is_agents_doing=True))
    return kept, shortfalls


def destination_of(link: Entry) -> str:
    return posixpath.normpath(PurePosixPath(link.path).parent / link.target)


def _through(link: Entry, entry: Entry) -> str:
    return str(destination_of(link) / PurePosixPath(entry.path).relative_to(link.path))


def _differ(first: Entry, second: Entry, folder: Path) -> bool:
    if first.kind == second.kind == "file":
        return not filecmp.cmp(folder / first.copy, folder / second.copy, shallow=False)
    return (first.kind, first.target) != (second.kind, second.target)


async def deliver(container: Container, listed: Iterable[Entry], folder: Path) -> list[Shortfall]:
    entries, shortfalls = await asyncio.to_thread(merged, listed, folder)
    declared = [entry for entry in entries if entry.is_declared]
    entries = [entry for entry in entries if entry.kind != "deleted"]
    # All goes before anything comes, or one declaration would empty another.
    await container.tool(_CLEAR, *(entry.path for entry in declared if entry.kind == "folder"))
    await container.tool(_REMOVE, *(entry.path for entry in declared if entry.kind != "folder"))
    parents = {str(PurePosixPath(entry.path).parent) for entry in declared if entry.kind != "deleted"}
    await container.tool(_MAKE_PARENTS, "/", *sorted(parents))
    # Filling a folder changes its time, so the folders go once more.
    for part in (entries, [entry for entry in entries if entry.kind == "folder"]):
        with tempfile.TemporaryFile() as archive:
            await asyncio.to_thread(_pack, part, folder, archive)
            if part:
                await container.tool(_UNPACK, stdin=archive)
    links = [entry for entry in entries if entry.kind == "link"]
    await _own(container, links)
    if named := {entry.path: entry.target for entry in links if entry.is_declared}:
        for path in filter(named.__contains__, (await container.tool(_DANGLING, *named)).split("\0")):
            message = f"{path} is a link to {named[path]}, which is no artifact and is not in the verifier's image."
            shortfalls.append(Shortfall(message, is_agents_doing=True))
    return shortfalls


def _pack(entries: Sequence[Entry], folder: Path, file: IO[bytes]) -> None:
    first_names: dict[tuple[str, str], str] = {}
    with tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT, encoding="utf-8") as archive:
        for entry in entries:
            member = tarfile.TarInfo(f".{entry.path}")
            member.type, member.mode, member.mtime = _TYPES[entry.kind], entry.mode, entry.modified
            member.uid, member.gid, member.uname, member.gname = entry.uid, entry.gid, entry.user, entry.group
            member.linkname, (member.devmajor, member.devminor) = entry.target, entry.device
            first = first_names.setdefault((entry.service, entry.inode), member.name) if entry.inode else member.name
            if first != member.name:
                member.type, member.linkname = tarfile.LNKTYPE, first
            if member.isfile():
                member.size = (folder / entry.copy).stat().st_size
                with (folder / entry.copy).open("rb") as content:
                    archive.addfile(member, content)
            else:
                archive.addfile(member)
    file.seek(0)


async def _own(container: Container, links: Sequence[Entry]) -> None:
    by_owner: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for link in links:
        if link.uid or link.gid:
            by_owner[link.user, str(link.uid), link.group, str(link.gid)].append(link.path)
    for owner, paths in by_owner.items():
        with tempfile.TemporaryFile() as names:
            names.write("\0".join(paths).encode(errors="surrogateescape"))
            names.seek(0)
            await container.tool(_OWN_LINKS, *owner, stdin=names)
