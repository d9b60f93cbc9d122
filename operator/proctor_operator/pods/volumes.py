"""The files and folders that are mounted in sandboxes, and the commands that make them ready."""

from pathlib import PurePosixPath

from proctor_api.clients.kube import Json
from proctor_api.mount_paths import BUSYBOX, TOOLS
from proctor_api.plans.prepared import Mount, PreparedTask, Sandbox
from proctor_api.pods import pod_layout

FILES = {"name": "files", "mountPath": pod_layout.FILES}
# Docker's default.
SHARED_MEMORY_MB = 64
_SEEDS = "/proctor/volumes"
_FOLDER, _EMPTY_FILE = "folder", "/dev/null"
_MAKE_FILES = (
    f"cp -R {pod_layout.TOOLS_IN_IMAGE}/. {TOOLS} && cd {pod_layout.FILES} && while [ $# != 0 ]; do "
    f'if [ "$1" = {_FOLDER} ]; then mkdir -p "$2"; else install -DT -m 644 "$1" "$2"; fi || exit; shift 2; done'
)
# Kubernetes opens a new volume to all, and Docker does not.
_SEED = (
    'set -e; while [ $# != 0 ]; do [ "$3" = used ] || chmod 755 "$1"; '
    'if [ -d "$2" ] && [ -z "$(ls -A "$1")" ]; then cp -a "$2/." "$1"; '
    'chown "$(stat -Lc %u:%g "$2")" "$1"; chmod "$(stat -Lc %a "$2")" "$1"; fi; shift 3; done'
)


def _mounts_of(sandbox: Sandbox) -> list[Mount]:
    return sandbox.compose.mounts if sandbox.compose else []


class SandboxVolumes:
    def __init__(self, task: PreparedTask) -> None:
        self._sandboxes = pod_layout.sandboxes_of(task)
        self.volumes: list[Json] = [{"name": FILES["name"], "emptyDir": {}}]
        self._named: dict[str, tuple[str, str]] = {}  # the Pod's name for it, and the first container that has it
        self.mounts = {name: self._mount_all(name, sandbox) for name, sandbox in self._sandboxes.items()}

    def _mount_all(self, container: str, sandbox: Sandbox) -> list[Json]:
        mounts = [
            {"name": FILES["name"], "mountPath": path, "subPath": pod_layout.own_copy(container, path)}
            for path in pod_layout.RESOLVER_FILES
        ]
        given = _mounts_of(sandbox)
        # The containers of a Pod would otherwise share one.
        if not any(mount.target == "/dev/shm" for mount in given):
            size_mb = (sandbox.compose and sandbox.compose.shared_memory_mb) or SHARED_MEMORY_MB
            given = [*given, Mount(kind="memory", target="/dev/shm", size_mb=size_mb)]
        return mounts + [
            self._source(container, index, mount) | {"mountPath": mount.target, "readOnly": mount.read_only}
            for index, mount in enumerate(given)
        ]

    def _source(self, container: str, index: int, mount: Mount) -> Json:
        if mount.kind == "taskFiles":
            return {"name": FILES["name"], "subPath": pod_layout.task_files(container, index)}
        if mount.kind == "memory":
            limit = {"sizeLimit": f"{mount.size_mb}Mi"} if mount.size_mb else {}
            return {"name": self._add("memory", {"medium": "Memory"} | limit)}
        if mount.source not in self._named:
            self._named[mount.source] = self._add("volume", {}), container
        return {"name": self._named[mount.source][0]}

    def _add(self, kind: str, options: Json) -> str:
        name = f"{kind}-{len(self.volumes)}"
        self.volumes.append({"name": name, "emptyDir": options})
        return name

    def first_command(self) -> list[str]:
        """Copies the tools, and makes each mounted file. The kubelet would make a folder where one is missing."""
        words = ["sh", "-c", _MAKE_FILES, "sh"]
        for container, sandbox in self._sandboxes.items():
            for path in pod_layout.RESOLVER_FILES:
                words += [path, pod_layout.own_copy(container, path)]
            for index, mount in enumerate(_mounts_of(sandbox)):
                if mount.kind != "taskFiles":
                    continue
                # A mount point cannot be made later in a folder that is read-only.
                for inner in _mounts_of(sandbox):
                    if (target := PurePosixPath(inner.target)).is_relative_to(mount.target):
                        place = PurePosixPath(pod_layout.task_files(container, index), target.relative_to(mount.target))
                        words += [_EMPTY_FILE if inner.is_file else _FOLDER, str(place)]
        return words

    def seeding(self, container: str) -> tuple[list[str], list[Json]] | None:
        """A command, and its mounts, that fills new volumes with what they would hide of the container's image."""
        words: list[str] = []
        mounts: dict[str, Json] = {}
        for mount in _mounts_of(self._sandboxes[container]):
            if mount.kind != "volume":
                continue
            name, first_user = self._named[mount.source]
            is_new = first_user == container and name not in mounts
            if is_new or mount.seeded:
                mounts[name] = {"name": name, "mountPath": f"{_SEEDS}/{name}"}
                words += [f"{_SEEDS}/{name}", mount.target if mount.seeded else "", "new" if is_new else "used"]
        command = [BUSYBOX, "sh", "-c", _SEED, "sh", *words]
        return (command, list(mounts.values())) if words else None
