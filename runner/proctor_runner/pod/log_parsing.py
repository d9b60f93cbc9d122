"""An agent writes its own logs, so nothing in them may end the runner: that would earn the agent a new try."""

import resource
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from pathlib import Path

from proctor_runner.harbor.trial import Trial, around_log_parsing
from proctor_runner.pod.attempt_pod import AttemptPod

# Parsed JSON can take fifty times its size. This leaves room under the runner's default limit of 1 GiB.
PARSING_BYTES = 600 << 20


@contextmanager
def bounded_memory(more_bytes: int = PARSING_BYTES) -> Iterator[None]:
    """Turns what would be an OOM kill into a MemoryError."""
    in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (in_use + more_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, limits)


def guard_log_parsing(trial: Trial, pod: AttemptPod) -> None:
    """Harbor lets its adapters' parsing errors escape, and then never grades."""

    async def guarded(parsing: Awaitable[None]) -> None:
        try:
            with bounded_memory():
                await parsing
        except Exception as error:
            pod.warn(f"The agent's logs could not be read as a trajectory: {type(error).__name__}: {error}")

    around_log_parsing(trial, guarded)
