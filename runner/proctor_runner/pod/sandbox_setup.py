"""Makes a sandbox what the task expects it to be, before the agent, after it, and before the verifier."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from proctor_api.ledger.failures import FaultKind
from proctor_api.ledger.records import COLLECTION_FAILED
from proctor_api.plans.prepared import ChmodStep, CopyStep
from proctor_runner.pod.attempt_pod import AttemptPod
from proctor_runner.pod.containers import KEEP_ALIVE
from proctor_runner.sandbox import transfers
from proctor_runner.sandbox.container import Container, Result

TESTS = "/tests"
VERIFIER_OUTPUT = "/logs/verifier"
PRE_ARTIFACTS = "pre_artifacts.sh"
PRE_ARTIFACTS_TIMEOUT_SECONDS = 300
_WAITING_KEPT = 200
_CANNOT_RUN = (126, 127)


async def make_folders(container: Container, workdir: str, log_folders: Sequence[str]) -> None:
    await container.tool('mkdir -p "$@" && shift && chmod 777 "$@"', workdir, *log_folders)


async def allow_ping(container: Container) -> None:
    """The kernel will not start a program whose file demands NET_RAW. ping can do without, and chown clears that."""
    script = 'for p; do [ ! -f "$p" ] || [ -u "$p" ] || chown "$(stat -Lc %u:%g "$p")" "$p"; done 2>/dev/null; true'
    await container.tool(script, "/bin/ping", "/usr/bin/ping", "/usr/sbin/ping")


async def start_entrypoint(container: Container, workdir: str, env: Mapping[str, str]) -> None:
    container.start(await container.command([*container.image.entrypoint, *KEEP_ALIVE], directory=workdir, env=env))


async def replay(container: Container, steps: Sequence[CopyStep | ChmodStep], context: Path) -> None:
    """Do to the running verifier what its Dockerfile would have done to its image."""
    for step in steps:
        if isinstance(step, ChmodStep):
            await container.tool(f'cd "$1" && {step.command}', container.workdir)
            continue
        source = context / step.source
        if step.mode:
            # The context is this runner's own copy.
            for path in source.rglob("*") if source.is_dir() else [source]:
                if not path.is_symlink():
                    path.chmod(int(step.mode, 8))
        upload = transfers.upload_folder if source.is_dir() else transfers.upload_file
        await upload(container, source, step.target)


async def list_folder(container: Container, folder: str) -> str:
    return " ".join((await container.tool('[ ! -e "$1" ] || ls -A "$1"', folder)).split())


async def empty_folder(container: Container, folder: str, *, open_to_all: bool) -> None:
    script = (
        '{ [ -d "$1" ] && [ ! -L "$1" ] || rm -f "$1"; } && mkdir -p "$1" '
        '&& find "$1" -mindepth 1 -maxdepth 1 -exec rm -rf {} +'
    )
    await container.tool(script + (' && chmod 777 "$1"' if open_to_all else ""), folder)


async def describe_tests(container: Container) -> set[str]:
    """A line for each file, which differs once the file has been written to."""
    script = """find "$1" ! -type d -exec stat -c '%s:%Z %n' {} + 2>/dev/null; true"""
    return set((await container.tool(script, TESTS)).splitlines())


async def clear_for_shared_verifier(pod: AttemptPod, tests_of_image: set[str] | None) -> None:
    """Whatever the agent left where the tests and the reward belong must not be taken for them.

    `tests_of_image` is None unless the image has files there. Those stay.
    """
    found = []
    for folder in (VERIFIER_OUTPUT, TESTS) if tests_of_image is None else (VERIFIER_OUTPUT,):
        if waiting := await list_folder(pod.main, folder):
            pod.warn(f"Removed from {folder} before the verifier ran: {waiting}")
            found += [f"{folder}/{name}" for name in waiting.split()]
        await empty_folder(pod.main, folder, open_to_all=folder == VERIFIER_OUTPUT)
    if tests_of_image is not None:
        found += sorted({line.partition(" ")[2] for line in tests_of_image ^ await describe_tests(pod.main)})
    pod.waiting += found[:_WAITING_KEPT]


async def run_pre_artifacts(pod: AttemptPod, script: Path, workdir: str | None, user: str | int | None) -> None:
    """Some tasks save the agent's work with this script. Harbor never runs it, and would grade an empty patch."""
    target = f"/tmp/proctor-{PRE_ARTIFACTS}"
    script.chmod(0o755)
    try:
        await pod.main.tool('rm -rf "$1"', target)
        await transfers.upload_file(pod.main, script, target)
        result = await pod.main.shell(
            shlex.quote(target), directory=workdir, user=user, timeout=PRE_ARTIFACTS_TIMEOUT_SECONDS
        )
    except TimeoutError:
        note_slow_collection(pod, PRE_ARTIFACTS)
    except (OSError, LookupError) as error:
        _note_missed_work(pod, f"{PRE_ARTIFACTS} could not be started: {error}")
    else:
        message = f"{PRE_ARTIFACTS} exited with {result.exit_code}: {result.stderr}"
        if result.exit_code in _CANNOT_RUN:
            _note_missed_work(pod, message)
        elif result.exit_code:
            # It may fail because the agent did, so this must not earn a new try.
            pod.warn(message)


async def run_service_hook(
    pod: AttemptPod, service: str, hook: str, user: str | int | None, timeout: float | None
) -> Result:
    """The agent can leave a service in a state that hangs its hook, so no failure here earns a new try."""
    try:
        return await pod.services.by_name[service].container.shell(hook, user=user, timeout=timeout)
    except (OSError, LookupError) as error:
        how = "timed out" if isinstance(error, TimeoutError) else f"could not be started: {error}"
        message = f"The collect hook {hook!r} in {service} {how}."
        _note_missed_work(pod, message)
        raise


def note_slow_collection(pod: AttemptPod, what: str) -> None:
    """It works on what the agent left, so its slowness earns no new try."""
    _note_missed_work(pod, f"{what} timed out.")


def _note_missed_work(pod: AttemptPod, message: str) -> None:
    """A shared verifier sees the work where it lies. A separate one depends on its being collected."""
    if pod.task.verifier:
        pod.fault(FaultKind.VERIFIER_FAILED, COLLECTION_FAILED, message)
    else:
        pod.warn(message)
