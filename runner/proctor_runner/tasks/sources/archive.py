"""Tasks in a tar or zip file on a web server. Nothing is unpacked until its checksum is right."""

import hashlib
import lzma
import re
import stat
import tarfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

import httpx

from proctor_api.resources.suite import ArchiveSource
from proctor_runner import limits
from proctor_runner.bundles import MODES
from proctor_runner.tasks.sources.credentials import checked_url
from proctor_runner.tasks.sources.errors import SourceError
from proctor_runner.tasks.sources.tree import Fetched, Tree, parts_of, starts_like_a_program

_SCHEMES = ("https", "http")
_TRIES = 3
_MADE_ON_UNIX = 3
_DAMAGED = (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError, RuntimeError)


def check(source: ArchiveSource) -> None:
    """What can be told without fetching."""
    checked_url(source.url, "url", _SCHEMES)
    parts_of(source.path, "path")


def fetch(source: ArchiveSource, work: Path) -> Fetched:
    check(source)
    address = re.split(r"[?#]", source.url)[0]  # a query may hold a signature
    file = work / "archive"
    digest = _download(source.url, address, file)
    if digest != source.sha256.lower():
        raise SourceError(
            "sha256", f"{address} has the SHA-256 {digest}. Check the address, and give that sum if you trust the file."
        )
    # An archive that is itself one task gives the task its name.
    name = re.sub(r"(\.tar)?\.\w+$", "", address.rpartition("/")[2]).lstrip(".")
    tree = Tree(work / "files" / (name or "tasks"))
    unpack(file, tree)
    tree.finish()
    file.unlink()
    path = "/".join(parts_of(source.path, "path"))
    return Fetched(_folder(tree.folder, path), f"{address}@sha256:{digest}" + (f"#{path}" if path else ""), pinned=True)


def _download(url: str, address: str, file: Path) -> str:
    for tries in range(1, _TRIES + 1):
        try:
            return _download_once(url, file)
        except httpx.HTTPStatusError as error:
            cause, may_pass = f"HTTP {error.response.status_code}", error.response.is_server_error
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause, may_pass = f"{type(error).__name__}: {error}", isinstance(error, httpx.TransportError)
        if not may_pass or tries == _TRIES:
            break
        time.sleep(tries)
    raise SourceError("url", f"cannot fetch {address} ({cause}). Check it, and that the cluster can reach it.")


def _download_once(url: str, file: Path) -> str:
    digest, deadline = hashlib.sha256(), time.monotonic() + limits.FETCH_SECONDS
    # The raw bytes, since some servers label a .tar.gz as gzip-encoded.
    headers = {"Accept-Encoding": "identity"}
    with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=60) as reply, file.open("wb") as out:
        for chunk in reply.raise_for_status().iter_raw(1 << 20):
            digest.update(chunk)
            out.write(chunk)
            if out.tell() > limits.SOURCE_BYTES or time.monotonic() > deadline:
                raise SourceError(
                    "url",
                    f"is over {limits.SOURCE_BYTES / limits.GIB:g} GiB or takes over {limits.FETCH_SECONDS} s to "
                    "fetch. Give a smaller archive, or a nearer copy.",
                )
    return digest.hexdigest()


def unpack(file: Path, tree: Tree, prefix: str = "") -> None:
    try:
        if tarfile.is_tarfile(file):
            _unpack_tar(file, tree, prefix)
        else:
            _unpack_zip(file, tree, prefix)
    except _DAMAGED as error:
        raise SourceError(
            "", f"cannot be unpacked ({error}). Give a zip file, or a tar file with gzip, bzip2, xz or no compression."
        ) from None


def _chunks(stream: IO[bytes] | None) -> Iterator[bytes]:
    assert stream
    with stream:
        yield from iter(partial(stream.read, 1 << 20), b"")


def _unpack_tar(file: Path, tree: Tree, prefix: str) -> None:
    with tarfile.open(file) as archive:
        for member in archive:
            tree.path_of(member.name)
            name = prefix + member.name
            if member.isfile():
                executable = bool(member.mode & stat.S_IXUSR)
                tree.add_file(name, member.size, _chunks(archive.extractfile(member)), executable=executable)
            elif member.issym():
                tree.add_link(name, member.linkname)
            elif member.islnk() and (original := tree.path_of(prefix + member.linkname)).is_file():
                tree.add_copy(name, original)
            elif member.isdir():
                tree.count(0)
            else:
                raise SourceError("", f"{member.name!r} is not a file, a folder or a link. Remove it.")


def _unpack_zip(file: Path, tree: Tree, prefix: str) -> None:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            has_modes = member.create_system == _MADE_ON_UNIX
            # Some Windows tools write their own separator.
            name = prefix + (member.filename if has_modes else member.filename.replace("\\", "/"))
            mode = member.external_attr >> 16 if has_modes else 0
            if name.endswith("/"):
                continue
            if stat.S_ISLNK(mode):
                with archive.open(member) as target:
                    tree.add_link(name, target.read(4096).decode(errors="surrogateescape"))
                continue
            tree.add_file(name, member.file_size, _chunks(archive.open(member)), executable=bool(mode & stat.S_IXUSR))
            if not has_modes and starts_like_a_program(tree.path_of(name)):
                tree.path_of(name).chmod(MODES["executable"])


def _folder(root: Path, path: str) -> Path:
    """`path` may leave out the one folder that wraps everything, as in GitHub's archives."""
    tops = [top for top in root.iterdir() if top.is_dir() and top.name != "__MACOSX"]
    for start in [root, *tops] if len(tops) == 1 else [root]:
        if (start / path).is_dir() and (start / path).resolve().is_relative_to(root.resolve()):
            return start / path
    raise SourceError("path", f"the archive has no folder {path!r}. Name the folder that holds the task folders.")
