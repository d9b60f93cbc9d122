"""What may come out of a sandbox, and what it means for the try when something does not."""

import errno
from pathlib import Path

from proctor_api.ledger.failures import FaultKind
from proctor_runner.pod.attempt_pod import AttemptPod
from proctor_runner.sandbox import transfers
from proctor_runner.sandbox.container import Container
from proctor_runner.sandbox.transfers import Allowance, OversizedError

LOG_BYTES, LOG_FILES = 256 << 20, 20_000
CUT_LOG_FILE_BYTES = 32 << 20
_OUR_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.ENOMEM, errno.EMFILE, errno.ENFILE)


def is_the_machines_fault(error: OSError) -> bool:
    return error.errno in _OUR_ERRORS


async def artifact(pod: AttemptPod, container: Container, source: str, target: Path, exclude: list[str] | None) -> None:
    """`exclude` is None for a file. Harbor swallows every error here, and would grade the untouched task as 0."""
    is_needed = pod.task.verifier is not None
    try:
        await _fetch(pod, container, source, target, exclude, pod.artifact_allowance)
    except FileNotFoundError:
        pod.warn(f"The artifact {source} was not there.")
        raise
    except (OversizedError, OSError) as error:
        message = f"The artifact {source} could not be kept: {error}"
        # Whatever fails inside the sandbox, or because of a name in it, the agent could bring about at will.
        if not is_needed:
            pod.warn(message)
        elif isinstance(error, OversizedError):
            pod.fault(FaultKind.SANDBOX_BROKEN, "OversizedArtifact", message)
        elif not is_the_machines_fault(error):
            pod.fault(FaultKind.SANDBOX_BROKEN, "UnreadableArtifact", message)
        else:
            pod.fault(FaultKind.WORK_LOST, "WorkNotCarried", message)
        raise


async def logs(pod: AttemptPod, container: Container, source: str, target: Path, exclude: list[str] | None) -> None:
    """A flood of output costs its own end, and not the trajectory or the reward that lie beside it."""
    try:
        await _fetch(pod, container, source, target, exclude, Allowance(LOG_BYTES, LOG_FILES))
    except OversizedError as error:
        pod.warn(f"Files in {source} were cut to {CUT_LOG_FILE_BYTES >> 20} MiB each: {error}")
        # Moved aside, because whatever floods the file may still have it open.
        cut = 'for f; do head -c $0 "$f" >"$f.cut" && mv "$f.cut" "$f"; done'
        size = str(CUT_LOG_FILE_BYTES)
        await container.tool('find "$1" -type f -size "+$3c" -exec sh -c "$2" "$3" {} +', source, cut, size)
        await _fetch(pod, container, source, target, exclude, Allowance(LOG_BYTES, LOG_FILES))


async def _fetch(
    pod: AttemptPod, container: Container, source: str, target: Path, exclude: list[str] | None, allowance: Allowance
) -> None:
    if exclude is None:
        await transfers.download_file(container, source, target, allowance)
    elif left_out := await transfers.download_folder(container, source, target, allowance, exclude):
        pod.warn(f"Left out of {source}, as links that lead outside it or as special files: {', '.join(left_out)}")
