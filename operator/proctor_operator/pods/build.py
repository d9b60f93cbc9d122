"""Builds the Job that makes one image. The task's code runs in the one container that has no credentials."""

import math
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from proctor_api.clients.kube import Json
from proctor_api.mount_paths import PULL_SECRETS_FOLDER
from proctor_api.plans import builds
from proctor_api.plans.builds import BuildOrder
from proctor_api.pods import pod_layout
from proctor_api.resources import GROUP
from proctor_operator.pods import common
from proctor_operator.pods.common import Mounts
from proctor_operator.resource import Resource
from proctor_operator.settings import Settings

BUILD_ROLE = "build"
# Until a finished Job is gone, its log can be read, and a failed build is not tried again.
KEPT_SECONDS = 1800
_WORK = {"name": "image", "mountPath": builds.WORK_FOLDER}
_REPOSITORY_SECRET = {"name": "repository", "mountPath": builds.REPOSITORY_SECRET_FOLDER}
# To map every user into a user namespace, and to clear up what the fetching container wrote.
_CAPABILITIES = ("DAC_OVERRIDE", "SETFCAP", "SETGID", "SETUID")
# With no user namespace, each capability that a RUN step gets must be the container's too.
_SYS_ADMIN_CAPABILITIES = (
    *("AUDIT_WRITE", "CHOWN", "FOWNER", "FSETID", "KILL", "NET_BIND_SERVICE", "SETPCAP", "SYS_ADMIN", "SYS_CHROOT"),
)


def job_name(order: BuildOrder, settings: Settings) -> str:
    """Suites and runs that need the same image share its Job. Mending what made it fail gives a new one."""
    remedies = (order.build.timeout_seconds, settings.builds, settings.env, settings.ca_config_map, settings.image)
    return common.child_name(BUILD_ROLE, order.image, *remedies)


def build_image_job(
    order: BuildOrder, pull_secrets: Iterable[str], *, owner: Resource[Any], settings: Settings
) -> Json:
    mounts = Mounts()
    mounts.add_secrets(pull_secrets, PULL_SECRETS_FOLDER)
    command = ["proctor_runner.jobs.builds", builds.FETCH, order.model_dump_json()]
    fetch = common.own_container(builds.FETCH, settings.image, command, settings, mounts)
    fetch["resources"] = settings.job_resources
    build = _without_store(builds.BUILD, order, settings, mounts.volumes)
    build |= {"resources": settings.builds.resources, "securityContext": _builder_rights(settings.builds.sys_admin)}
    if settings.builds.sys_admin:
        # Outside a user namespace buildah writes to these too.
        for index, folder in enumerate(("/run/lock", "/run/containers", "/var/lib/containers")):
            Mounts(mounts.volumes, build["volumeMounts"]).add(f"state-{index}", folder, {"emptyDir": {}})
    push = _without_store(builds.PUSH, order, settings, mounts.volumes)
    volumes = [*mounts.volumes, {"name": _WORK["name"], "emptyDir": {}}]
    for container in (fetch, build, push):
        container["volumeMounts"].append(_WORK | {"readOnly": container is push})
    if secret := settings.builds.secret_name:
        volumes.append({"name": _REPOSITORY_SECRET["name"], "secret": {"secretName": secret, "optional": True}})
        for container in (fetch, push):
            container["volumeMounts"].append(_REPOSITORY_SECRET)

    metadata = common.pod_metadata(owner, BUILD_ROLE, settings.builds.pod, settings)
    metadata["labels"][f"{GROUP}/task"] = common.label_value(order.task)
    metadata["annotations"] |= {
        "kubectl.kubernetes.io/default-container": builds.BUILD,
        # Identity webhooks put a token into every container that they are not told to skip.
        "eks.amazonaws.com/skip-containers": builds.BUILD,
        "azure.workload.identity/skip-containers": builds.BUILD,
    }
    # As an init container, the builder and all that it started have ended before the push begins.
    containers = {"initContainers": [fetch, build], "containers": [push], "volumes": volumes}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {
            "name": job_name(order, settings),
            "labels": metadata["labels"],
            "ownerReferences": common.owned_by(owner),
        },
        "spec": {
            "backoffLimit": 0,
            "podFailurePolicy": {"rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}]},
            "activeDeadlineSeconds": min(math.ceil(order.build.timeout_seconds), 2**30) + 2 * builds.TRANSFER_SECONDS,
            "ttlSecondsAfterFinished": KEPT_SECONDS,
            "template": {"metadata": metadata, "spec": common.pod_spec(settings, settings.builds.pod) | containers},
        },
    }


def _without_store(step: str, order: BuildOrder, settings: Settings, volumes: list[Json]) -> Json:
    """Its volumes are added to `volumes`. Each container has its own /tmp, since credentials are copied there."""
    mounts = Mounts(volumes)
    mounts.add(f"{step}-tmp", "/tmp", {"emptyDir": {}})
    if settings.ca_config_map:
        mounts.add_config_map(settings.ca_config_map, str(PurePosixPath(pod_layout.CA_BUNDLE).parent))
    env = {"HOME": "/tmp", "TMPDIR": "/tmp"} | settings.env
    return {
        "name": step,
        "image": settings.image,
        "command": ["python", "-m", "proctor_runner.jobs.builds", step, common.literal(order.model_dump_json())],
        "env": [{"name": name, "value": common.literal(value)} for name, value in env.items()],
        "volumeMounts": mounts.mounts,
        "resources": settings.job_resources,
        "securityContext": common.locked_down(),
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }


def _builder_rights(sys_admin: bool) -> Json:
    """buildah has to mount. The runtime's seccomp profile allows that only with SYS_ADMIN, and its AppArmor never."""
    capabilities = [*_CAPABILITIES, *(_SYS_ADMIN_CAPABILITIES if sys_admin else ())]
    return common.locked_down(user=0, capabilities=capabilities) | {
        "runAsGroup": 0,
        "allowPrivilegeEscalation": True,  # for a step that uses sudo; the container is root from the start
        "seccompProfile": {"type": "RuntimeDefault" if sys_admin else "Unconfined"},
        "appArmorProfile": {"type": "Unconfined"},
    }
