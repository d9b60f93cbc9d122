"""A node's processes. They are known by their network namespace, never by a saved process id."""

import ctypes
import os
import select
import signal
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from proctor_api.errors import ProctorError
from proctor_cli.local import network, programs, shell
from proctor_cli.local.instance import Node

_FIRST_PROCESS = "proctor-node"


def _is_member(node: Node, pid: int) -> bool:
    try:
        return node.netns.samefile(f"/proc/{pid}/ns/net")
    except OSError:
        return False


def processes(node: Node) -> dict[int, str]:
    """The name of each process in the node's network namespace. Pods have their own."""
    found = {}
    for pid in (int(entry.name) for entry in Path("/proc").iterdir() if entry.name.isdigit()):
        if _is_member(node, pid):
            with suppress(OSError):
                found[pid] = Path(os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")[0])).name
    return found


def first_process(node: Node) -> int | None:
    return next((pid for pid, name in processes(node).items() if name == _FIRST_PROCESS), None)


def start(node: Node) -> None:
    script = Path(__file__).with_name("node.sh")
    rename = ("bash", "-c", f'exec -a {_FIRST_PROCESS} bash "$@"', "-")
    namespaces = (*network.inside(node), *shell.CONTAINED, "--propagation=slave")
    _detach(node, "node", [*namespaces, *rename, script, node.instance.home, node.run])
    if not shell.eventually((node.run / "node-ready").exists, seconds=20):
        raise failure(node, "node", "did not start")


def spawn(node: Node, argv: Sequence[shell.Argument]) -> None:
    enter = ("nsenter", f"--target={first_process(node)}", "--net", "--mount", "--pid")
    _detach(node, str(argv[0]), [*enter, "setsid", "--fork", *argv])


def _detach(node: Node, log: str, argv: Sequence[shell.Argument]) -> None:
    with (node.logs / f"{log}.log").open("a") as output:
        subprocess.run(
            ["setsid", "--fork", *argv],
            # The daemons are all written in Go, and a laptop has more memory to spare than cores.
            env={"PATH": programs.path_with(node.instance.kubernetes), "HOME": "/tmp", "GOGC": "200"},
            cwd="/",
            umask=0o022,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            check=True,
        )


def wait_for(node: Node, daemon: str, is_ready: Callable[[], object], seconds: float = 180) -> None:
    """Wait until a daemon is ready, and give up at once if it ends."""

    def ready() -> bool:
        if is_ready():
            return True
        if not shell.eventually(lambda: daemon in processes(node).values(), seconds=5):
            raise failure(node, daemon, "ended")
        return False

    if not shell.eventually(ready, seconds):
        raise failure(node, daemon, f"was not ready within {seconds:.0f} s")


def failure(node: Node, daemon: str, what: str) -> ProctorError:
    log = node.logs / f"{daemon}.log"
    return ProctorError(
        f"The local cluster's {daemon} {what}. Mend what its log reports, then run `proctor up` again.\n"
        f"The end of {log}:\n{shell.tail(log.read_text(errors='replace'), 8)}"
    )


def kill(node: Node, daemon: str) -> None:
    found = [pid for pid, name in processes(node).items() if name == daemon]
    if not found:
        raise ProctorError(f"No {daemon} is running on {node.name} of the local cluster {node.instance.name}.")
    for pid in found:
        _end(node, pid, signal.SIGKILL)


def stop(node: Node) -> None:
    # Only the store holds something worth keeping. It sometimes hangs on its way out, by when it has written it all.
    for pid, name in processes(node).items():
        if name == "weed":
            _end(node, pid, signal.SIGTERM, seconds=3)
    # Process 1 is the last of its namespace to end, so once it has, no Pod is left.
    if first := first_process(node):
        _end(node, first, signal.SIGKILL)

    def all_ended() -> bool:
        for pid in processes(node):
            _end(node, pid, signal.SIGKILL)
        return not processes(node)

    if not shell.eventually(all_ended, seconds=30):
        raise ProctorError(f"Processes {sorted(processes(node))} outlive SIGKILL. Check `dmesg`, then try again.")


# conda-forge's Python is built without these two. Their numbers are the same on x86-64 and ARM.
_PIDFD_SEND_SIGNAL, _PIDFD_OPEN = 424, 434


def _system_call(*numbers: int) -> int:
    result: int = ctypes.CDLL(None, use_errno=True).syscall(*map(ctypes.c_long, numbers))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _end(node: Node, pid: int, how: signal.Signals, seconds: float = 30) -> None:
    with suppress(ProcessLookupError):
        # The handle is taken before the check, so the signal cannot reach a later owner of the id.
        handle = _system_call(_PIDFD_OPEN, pid, 0)
        try:
            if _is_member(node, pid):
                _system_call(_PIDFD_SEND_SIGNAL, handle, how, 0, 0)
                select.select([handle], [], [], seconds)
        finally:
            os.close(handle)
