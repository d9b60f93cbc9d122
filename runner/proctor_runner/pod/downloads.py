"""Takes logs out of a sandbox, within their limits."""

import errno
from pathlib import Path

from proctor_runner.pod.attempt_pod import AttemptPod
from proctor_runner.sandbox import transfers
from proctor_runner.sandbox.container import Container
from proctor_runner.sandbox.transfers import Allowance, OversizedError

LOG_BYTES, LOG_FILES = 256 << 20, 20_000
CUT_LOG_FILE_BYTES = 32 << 20
_OUR_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.ENOMEM, errno.EMFILE, errno.ENFILE)


def is_the_machines_fault(error: OSError) -> bool:
    return error.errno in _OUR_ERRORS


async def log_folder(pod: AttemptPod, container: Container, source: str, target: Path) -> None:
    """A flood of output costs its own end, and not the trajectory or the reward that lie beside it."""
    try:
        left_out = await transfers.download_folder(container, source, target, Allowance(LOG_BYTES, LOG_FILES))
    except OversizedError as error:
        await _cut(pod, container, source, error)
        left_out = await transfers.download_folder(container, source, target, Allowance(LOG_BYTES, LOG_FILES))
    if left_out:
        pod.warn(f"Left out of {source}, as links that lead outside it or as special files: {', '.join(left_out)}")


async def log_file(pod: AttemptPod, container: Container, source: str, target: Path) -> None:
    try:
        await transfers.download_file(container, source, target, LOG_BYTES)
    except OversizedError as error:
        await _cut(pod, container, source, error)
        await transfers.download_file(container, source, target, LOG_BYTES)


async def _cut(pod: AttemptPod, container: Container, source: str, error: OversizedError) -> None:
    pod.warn(f"Files in {source} were cut to {CUT_LOG_FILE_BYTES >> 20} MiB each: {error}")
    # Moved aside, because whatever floods the file may still have it open.
    cut = 'for f; do head -c $0 "$f" >"$f.cut" && mv "$f.cut" "$f"; done'
    size = str(CUT_LOG_FILE_BYTES)
    await container.tool('find "$1" -type f -size "+$3c" -exec sh -c "$2" "$3" {} +', source, cut, size)
