"""A kit's archive: packed once by the kit Job, and unpacked by every attempt."""

import contextlib
import hashlib
import platform
import subprocess
from pathlib import Path

import zstandard

from proctor_api import layout
from proctor_api.errors import ProctorError, shorten
from proctor_api.store import Store
from proctor_api.variants import COPY_PROBLEM_FILE, IMAGE_AGENT_FOLDER, KIT_FOLDER, Kit, PlannedVariant

_CHUNK = 1 << 20


def pack(folder: Path, archive: Path) -> str:
    """Returns the archive's digest. The tar program does the work, as tarfile takes seconds over a Python's files."""
    command = ["tar", "--create", "--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--mode=a+rX,go-w", "--"]
    names = sorted(path.name for path in folder.iterdir())
    with subprocess.Popen([*command, *names], cwd=folder, stdout=subprocess.PIPE) as tar, archive.open("wb") as file:
        assert tar.stdout
        zstandard.ZstdCompressor().copy_stream(tar.stdout, file, read_size=_CHUNK)
    if tar.returncode:
        raise subprocess.CalledProcessError(tar.returncode, "tar")
    return _digest_of(archive)


def fetch_kit(variant: PlannedVariant, store: Store, folder: Path = Path(KIT_FOLDER)) -> None:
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
    key, archive = layout.kit_archive(kit.digest), folder / ".archive"
    store.download(key, archive)
    try:
        if _digest_of(archive) != kit.digest:
            raise ProctorError(f"{store.url(key)} is damaged. Restore it, or delete it and start a new run.")
        _unpack(archive, folder)
    finally:
        archive.unlink()


def _unpack(archive: Path, folder: Path) -> None:
    command = ["tar", "--extract", "--no-same-owner", "--same-permissions", "--blocking-factor=128"]
    with archive.open("rb") as file:
        tar = subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert tar.stdin
        # If tar has stopped reading, its exit code says whether that was too soon.
        with tar, contextlib.suppress(BrokenPipeError), tar.stdin:
            zstandard.ZstdDecompressor().copy_stream(file, tar.stdin, read_size=_CHUNK, write_size=_CHUNK)
    if tar.returncode:
        raise OSError(f"Cannot unpack the kit into {folder}: tar exited with {tar.returncode}. The disk may be full.")


def _digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
