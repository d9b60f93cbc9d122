"""A kit's archive: packed once by the kit Job, and unpacked by every attempt."""

import hashlib
import platform
import subprocess
import tarfile
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import IO, cast

import zstandard

from proctor_api.clients.store import Store
from proctor_api.errors import ProctorError, shorten
from proctor_api.ledger import layout
from proctor_api.mount_paths import KIT_FOLDER
from proctor_api.plans.variants import COPY_PROBLEM_FILE, IMAGE_AGENT_FOLDER, Kit, PlannedVariant

# Small enough to stay in the processor's cache.
_CHUNK = 256 << 10
# Half as large again as the default level makes it, for a quarter of the CPU time in every attempt.
_LEVEL = -5


def pack(folder: Path, archive: Path) -> str:
    """Returns the archive's digest."""
    command = ["tar", "--create", "--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--mode=a+rX,go-w", "--"]
    names = sorted(path.name for path in folder.iterdir())
    with subprocess.Popen([*command, *names], cwd=folder, stdout=subprocess.PIPE) as tar, archive.open("wb") as file:
        assert tar.stdout
        zstandard.ZstdCompressor(level=_LEVEL, write_checksum=True).copy_stream(tar.stdout, file, read_size=_CHUNK)
    if tar.returncode:
        raise subprocess.CalledProcessError(tar.returncode, "tar")
    with archive.open("rb") as packed:
        return hashlib.file_digest(packed, "sha256").hexdigest()


def fetch_kit(variant: PlannedVariant, store: Store, folder: Path = KIT_FOLDER) -> None:
    """Blocks. Raises StoreError or OSError for our own faults, and any other ProctorError for the configuration's."""
    if variant.image:
        _check_copy(variant.image, folder)
    if variant.kit:
        _fetch(variant.kit, store, folder)


def _check_copy(image: str, folder: Path) -> None:
    problem = folder / COPY_PROBLEM_FILE
    if problem.exists():
        said = shorten(" ".join(problem.read_text(errors="replace").split()), 300)
        if "No space left" in said:
            raise OSError(f"Cannot copy the agent out of {image}: {said}")
        raise ProctorError(
            f"spec.agent.image: cannot copy {IMAGE_AGENT_FOLDER} out of {image} ({said}). "
            "Put the agent in that folder, and let everyone read it."
        )


def _fetch(kit: Kit, store: Store, folder: Path) -> None:
    if kit.architecture != platform.machine():
        raise ProctorError(
            f"The agent was installed for {kit.architecture}, and this node is {platform.machine()}. "
            "Run Proctor's Jobs and the attempts on nodes of one architecture, with a node selector."
        )
    key = layout.kit_archive(kit.digest)
    with store.reading(key) as read:
        try:
            _unpack(read, folder)
        except (zstandard.ZstdError, tarfile.TarError):
            raise ProctorError(f"{store.url(key)} is damaged. Restore it, or delete it and start a new run.") from None


def _unpack(read: Callable[[int], bytes], folder: Path) -> None:
    """In one pass, with no file or pipe in between: each copy of a kit costs the runner a third of a CPU-second."""
    source = cast(IO[bytes], SimpleNamespace(read=read))
    plain = zstandard.ZstdDecompressor().stream_reader(source, read_size=_CHUNK)
    # Taking members in order, tarfile only ever seeks forward, which this reader can.
    with tarfile.TarFile(fileobj=plain, copybufsize=_CHUNK) as archive:
        for member in archive:
            archive.extract(member, folder, filter="data")
    # A whole archive ends in padding. Reading it checks zstd's checksum, which is far cheaper than our SHA-256.
    if not plain.readall():
        raise tarfile.ReadError("cut short")
