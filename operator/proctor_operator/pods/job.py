"""Builds the prepare, kit and scorer Jobs."""

from typing import Any

from proctor_api.clients.kube import Json
from proctor_api.resources.run import PodSettings
from proctor_operator.pods.common import Mounts, own_container, owned_by, pod_metadata, pod_spec
from proctor_operator.resource import Resource
from proctor_operator.settings import Settings

JOB_DEADLINE_SECONDS = 3600


def build_job(
    name: str,
    role: str,
    command: list[str],
    *,
    owner: Resource[Any],
    settings: Settings,
    steering: PodSettings,
    mounts: Mounts,
    service_account: str | None = None,
) -> Json:
    """`service_account` is for a Job that talks to the API server. No other gets a token."""
    container = own_container(role, settings.image, command, settings, mounts) | {"resources": settings.job_resources}
    spec = pod_spec(settings, steering) | {"containers": [container], "volumes": mounts.volumes}
    if service_account:
        spec |= {"serviceAccountName": service_account, "automountServiceAccountToken": True}
    metadata = pod_metadata(owner, role, steering, settings)
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name, "labels": metadata["labels"], "ownerReferences": owned_by(owner)},
        "spec": {
            # The operator tries again itself, and shows the cause meanwhile.
            "backoffLimit": 0,
            "podFailurePolicy": {"rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}]},
            "activeDeadlineSeconds": JOB_DEADLINE_SECONDS,
            "template": {"metadata": metadata, "spec": spec},
        },
    }
