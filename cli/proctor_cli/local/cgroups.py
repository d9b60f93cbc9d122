"""The cgroup that holds a node's Pods and builds, on cgroup v1 or v2."""

from contextlib import suppress
from pathlib import Path

from proctor_api.errors import ProctorError
from proctor_cli.local import shell
from proctor_cli.local.instance import Node
from proctor_cli.local.machine import MachineError


def _hierarchies() -> list[tuple[Path, str]]:
    mounts = (line.split() for line in Path("/proc/self/mounts").read_text().splitlines())
    return [(Path(place), kind) for _, place, kind, *_ in mounts if kind in ("cgroup", "cgroup2")]


def create(node: Node) -> None:
    for root, kind in _hierarchies():
        own = root / node.label
        try:
            own.mkdir(exist_ok=True)
            if kind == "cgroup2":
                # The kubelet wants more controllers than systemd hands down by default.
                for controller in (root / "cgroup.controllers").read_text().split():
                    (root / "cgroup.subtree_control").write_text(f"+{controller}")
            elif (root / "cpuset.cpus").exists():
                for name in ("cpuset.cpus", "cpuset.mems"):
                    (own / name).write_text((root / name).read_text())
        except OSError as error:
            raise MachineError(
                f"Cannot set up the cgroup {own}: {error.strerror}. Use a machine or VM where root may write cgroups."
            ) from None


def remove(node: Node) -> None:
    def remaining() -> list[Path]:
        tops = [root / node.label for root, _ in _hierarchies()]
        for top in tops:
            for folder, _, _ in top.walk(top_down=False):
                with suppress(OSError):  # busy until the kernel has let go of its last process
                    folder.rmdir()
        return [top for top in tops if top.exists()]

    if not shell.eventually(lambda: not remaining(), seconds=20):
        raise ProctorError(f"{remaining()[0]} still holds a process. Let any image build end, then try again.")
