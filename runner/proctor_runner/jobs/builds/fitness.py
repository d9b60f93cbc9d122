"""Whether a Dockerfile can be built in this container at all, and if not, what to change."""

import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from proctor_api.pods.pod_layout import TOOLS_IN_IMAGE
from proctor_runner.jobs.builds.handover import UnfitNodeError

_SYS_ADMIN = 1 << 21
_PROBE = 'FROM scratch\nCOPY busybox /\nRUN ["/busybox", "true"]\n'
_TOKEN_VARIABLES = (
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
    "AZURE_FEDERATED_TOKEN_FILE",
    "GOOGLE_APPLICATION_CREDENTIALS",
)
# Each sysctl, the value with which it forbids the builder's user namespace, and what to do on the node.
_RESTRICTIONS = (
    ("user.max_user_namespaces", "0", "as on Bottlerocket. Raise it on the build nodes"),
    ("kernel.unprivileged_userns_clone", "0", "which forbids them. Set it to 1 on the build nodes"),
    (
        "kernel.apparmor_restrict_unprivileged_userns",
        "1",
        "as on Ubuntu 24.04. On the build nodes, set it to 0 or load an AppArmor profile that allows /usr/bin/buildah "
        "`userns`",
    ),
)


def refuse_lent_identity(env: Mapping[str, str]) -> None:
    if lent := [name for name in _TOKEN_VARIABLES if name in env]:
        raise UnfitNodeError(
            f"A webhook gave {lent[0]} to the container that runs the Dockerfile, whose steps could then use that "
            'identity. Have it skip the container "build", by an annotation in the chart\'s builds.pod.'
        )


def write_probe(folder: Path) -> None:
    """A context that any fit node can build. Only a RUN shows that: AppArmor may grant a namespace and no rights."""
    folder.mkdir()
    shutil.copy(f"{TOOLS_IN_IMAGE}/busybox", folder)
    (folder / "Dockerfile").write_text(_PROBE)


def cannot_start(complaint: str, proc: Path = Path("/proc")) -> UnfitNodeError:
    said = f"buildah said: {complaint[-400:]}"
    if _has_sys_admin(proc):
        return UnfitNodeError(
            f"The builder cannot mount, even with SYS_ADMIN. Choose other nodes in builds.pod. {said}"
        )
    cause = ". Choose nodes or a runtime that allow one in the chart's builds.pod"
    for name, forbidding, remedy in _RESTRICTIONS:
        with suppress(OSError):
            if (proc / "sys" / name.replace(".", "/")).read_text().strip() == forbidding:
                cause = f": {name} is {forbidding}, {remedy}"
                break
    return UnfitNodeError(
        f"The builder cannot use a user namespace on this node{cause}. "
        f"Or set the chart's builds.sysAdmin, if you trust the tasks' Dockerfiles. {said}"
    )


def _has_sys_admin(proc: Path) -> bool:
    held = re.search(r"CapEff:\s*(\w+)", (proc / "self/status").read_text())
    return bool(held and int(held[1], 16) & _SYS_ADMIN)
