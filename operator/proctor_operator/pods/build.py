"""Builds the Job that makes one image. The task's code runs in the one container that has no credentials."""

import math
from collections.abc import Sequence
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
ANNOTATIONS = {"kubectl.kubernetes.io/default-container": builds.BUILD} | common.no_identity_for(builds.BUILD)
_STEPS = "proctor_runner.jobs.builds"
_WORK = {"name": "image", "mountPath": builds.WORK_FOLDER}
# To map every user into a user namespace, and to clear up what the fetching container wrote.
_CAPABILITIES = ("DAC_OVERRIDE", "SETFCAP", "SETGID", "SETUID")
# With no user namespace, each capability that a RUN step gets must be the container's too.
_SYS_ADMIN_CAPABILITIES = (
    *("AUDIT_WRITE", "CHOWN", "FOWNER", "FSETID", "KILL", "NET_BIND_SERVICE", "SETPCAP", "SYS_ADMIN", "SYS_CHROOT"),
)


def job_name(order: BuildOrder, settings: Settings) -> str:
    """Suites and runs that need the same image share its Job. Mending what made it fail gives a new one."""
    remedies = (order.build.timeout_seconds, settings.builds, settings.env, settings.ca_config_map, settings.image)
    logins = (settings.image_pull_secrets, settings.store_identity)
    return common.child_name(BUILD_ROLE, order.image, *remedies, *logins, settings.wall)


def build_image_job(
    order: BuildOrder, pull_secrets: Sequence[str], *, owner: Resource[Any], settings: Settings
) -> Json:
    metadata = common.pod_metadata(owner, BUILD_ROLE, settings.builds.pod, settings)
    metadata["labels"][f"{GROUP}/task"] = common.label_value(order.task)
    metadata["annotations"] |= ANNOTATIONS
    transfers = 2 * (builds.TRANSFER_SECONDS + builds.WAITING_SECONDS)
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
            "activeDeadlineSeconds": min(math.ceil(order.build.timeout_seconds), 2**30) + transfers,
            "ttlSecondsAfterFinished": KEPT_SECONDS,
            "template": {"metadata": metadata, "spec": build_pod_spec(order, pull_secrets, settings)},
        },
    }


def is_walled(settings: Settings) -> bool:
    return settings.wall.enabled and settings.builds.wall


def build_pod_spec(order: BuildOrder, pull_secrets: Sequence[str], settings: Settings, module: str = _STEPS) -> Json:
    """`module` is run for the first step and the last."""
    secret = settings.builds.secret_name
    wall = settings.wall.denying(order.wall.denied_cidrs).model_copy(update={"enabled": is_walled(settings)})
    order = order.model_copy(update={"repository_secret": secret, "wall": wall})
    volumes = [{"name": _WORK["name"], "emptyDir": {}}]
    fetch = _transferring(builds.FETCH, module, order, [*pull_secrets, secret], settings, volumes)
    build = _builder(order, settings, volumes)
    without_store_keys = settings.model_copy(update={"store_secret": ""})
    push = _transferring(builds.PUSH, module, order, [secret] if secret else pull_secrets, without_store_keys, volumes)
    for container in (fetch, build, push):
        container["volumeMounts"].append(_WORK | {"readOnly": container is push})
    # As an init container, the builder and all that it started have ended before the push begins.
    containers = {"initContainers": [fetch, build], "containers": [push], "volumes": volumes}
    return common.pod_spec(settings, settings.builds.pod) | containers


def _transferring(
    step: str, module: str, order: BuildOrder, secrets: Sequence[str], settings: Settings, volumes: list[Json]
) -> Json:
    """Its volumes are added to `volumes`. It shares none of them, since credentials are copied to its /tmp."""
    mounts = Mounts()
    mounts.add_secrets(filter(None, secrets), PULL_SECRETS_FOLDER)
    container = common.own_container(step, settings.image, [module, step, order.model_dump_json()], settings, mounts)
    for item in (*mounts.volumes, *mounts.mounts):
        item["name"] = f"{step}-{item['name']}"
    volumes += mounts.volumes
    if order.wall.enabled:
        container["securityContext"] = common.locked_down(user=0, capabilities=["NET_ADMIN"])
    return container | {"resources": settings.job_resources}


def _builder(order: BuildOrder, settings: Settings, volumes: list[Json]) -> Json:
    mounts = Mounts(volumes)
    mounts.add("build-tmp", "/tmp", {"emptyDir": {}})
    if settings.ca_config_map:
        mounts.add_config_map(settings.ca_config_map, str(PurePosixPath(pod_layout.CA_BUNDLE).parent))
    if settings.builds.sys_admin:
        # Outside a user namespace buildah writes to these too.
        for index, folder in enumerate(("/run/lock", "/run/containers", "/var/lib/containers")):
            mounts.add(f"state-{index}", folder, {"emptyDir": {}})
    env = {"HOME": "/tmp", "TMPDIR": "/tmp"} | settings.env
    return {
        "name": builds.BUILD,
        "image": settings.image,
        "command": ["python", "-m", _STEPS, builds.BUILD, common.literal(order.model_dump_json())],
        "env": [{"name": name, "value": common.literal(value)} for name, value in env.items()],
        "volumeMounts": mounts.mounts,
        "resources": settings.builds.resources,
        "securityContext": _builder_rights(settings.builds.sys_admin),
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
