"""A Pod with the rights, credentials and placement of an attempt's, which makes the checks that need those."""

import re
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from pydantic import TypeAdapter, ValidationError

from proctor_api.clients.kube import Json, KubeError
from proctor_api.errors import ProctorError, shorten
from proctor_api.mount_paths import PULL_SECRETS_FOLDER
from proctor_api.plans.prepared import Needs
from proctor_api.plans.sandboxes import USUAL_CAPABILITIES
from proctor_api.pods import pod_layout
from proctor_api.resources.run import Fit, PodSettings
from proctor_cli.cluster.connection import Connection
from proctor_cli.doctor import addresses, sandbox
from proctor_cli.doctor.diagnosis import CannotCheckError, Check
from proctor_operator.pods import common, sizing
from proctor_operator.pods.attempt import sysctls
from proctor_operator.settings import Settings

ROLE = "doctor"
_PULL_FAILURES = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_FOREIGN_IMAGE = (
    "Proctor's image is not for this node's architecture: build it with `docker build --platform`, or choose other "
    "nodes with kubernetes.io/arch in podDefaults.nodeSelector"
)


def build(
    settings: Settings, seconds: int, closed_ranges: list[str] | None = None, pull_secrets: Sequence[str] = ()
) -> Json:
    steering, mounts = settings.with_pod_defaults(PodSettings()), common.Mounts()
    command = ["proctor_cli.doctor.in_pod", settings.model_dump_json()]
    runner = common.own_container(pod_layout.RUNNER, settings.image, command, settings, mounts)
    runner["env"] += addresses.variables(closed_ranges)
    mounts.add_secrets(pull_secrets, PULL_SECRETS_FOLDER)
    if settings.wall.enabled:
        runner["securityContext"] = common.locked_down(user=0, capabilities=["NET_ADMIN"])
    main = {
        "name": pod_layout.MAIN,
        "image": settings.image,
        "command": ["sh", "-c", common.literal(sandbox.PROBE)],
        "resources": sizing.resources(Needs(), Fit()),
        "securityContext": {"runAsUser": 0, "capabilities": {"drop": ["ALL"], "add": list(USUAL_CAPABILITIES)}},
    }
    containers = [runner | {"resources": settings.runner_resources}, main]
    spec = common.pod_spec(settings, steering)
    spec["securityContext"]["sysctls"] = sysctls(settings)
    annotations = steering.annotations | common.no_identity_for(pod_layout.MAIN)
    # The role brings it under the NetworkPolicy. With no owner's label, the operator does not see it.
    labels = steering.labels | {common.ROLE_LABEL: ROLE}
    name = f"proctor-doctor-{uuid.uuid4().hex[:8]}"
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "labels": labels, "annotations": annotations},
        "spec": spec
        | {
            "activeDeadlineSeconds": seconds,
            "terminationGracePeriodSeconds": 1,
            "containers": containers,
            "volumes": mounts.volumes,
        },
    }


@contextmanager
def created(connection: Connection, pod: Json, like: str = "an attempt's") -> Iterator[str]:
    """The Pod's path. It is deleted afterwards, also on Ctrl-C."""
    try:
        connection.api.request("POST", connection.path("Pod"), pod)
    except KubeError as error:
        raise _refusal(error, connection.namespace, like) from None
    path = connection.path("Pod", pod["metadata"]["name"])
    try:
        yield path
    finally:
        try:
            connection.api.request("DELETE", path)
        except KubeError as error:
            if error.status != 404:
                raise


def _refusal(error: KubeError, namespace: str, like: str) -> ProctorError:
    said = str(error).partition(". Ask for that permission")[0].rstrip(".")
    if error.may_pass or "cannot create resource" in said:
        return CannotCheckError(str(error))
    if "PodSecurity" in said:
        label = "pod-security.kubernetes.io/enforce=privileged"
        remedy = f"Run `kubectl label --overwrite namespace {namespace} {label}`"
    elif "service account" in said:
        remedy = "Run `helm upgrade`, which restores the account"
    else:
        remedy = "Correct podDefaults in the chart, or the namespace's quota or policy"
    return ProctorError(f"The API server refuses a Pod like {like}: {said}. {remedy}.")


@dataclass(frozen=True)
class Report:
    checks: list[Check]
    findings: sandbox.Findings

    @classmethod
    def of(cls, pod: Json, endings: dict[str, Json]) -> Self:
        runner, main = (endings[name].get("message", "") for name in (pod_layout.RUNNER, pod_layout.MAIN))
        if "No module named" in runner and "proctor_cli.doctor" in runner:
            raise CannotCheckError("The release's image is older than `proctor doctor`. Upgrade the release.")
        try:
            return cls(TypeAdapter(list[Check]).validate_json(runner), sandbox.Findings.of(pod, main))
        except (ValidationError, ValueError):
            told = "; ".join(
                f"{name}: {ending.get('reason')} {ending.get('message', '').strip()[-400:]}"
                for name, ending in endings.items()
                if ending.get("exitCode")
            )
            raise ProctorError(f"The trial Pod ended without a report ({told}). {_remedy_for(told)}.") from None


def _remedy_for(ending: str) -> str:
    if "exec format error" in ending:
        return _FOREIGN_IMAGE
    if "OOMKilled" in ending:
        return "Raise the memory that the namespace's LimitRange or policy allows, or runner.resources in the chart"
    return "Check that the chart's image is Proctor's, and podDefaults.runtimeClassName"


def wait_for_report(connection: Connection, path: str, seconds: int) -> Report:
    deadline = time.monotonic() + seconds
    while True:
        pod = connection.api.get(path)
        if pod is None:
            raise CannotCheckError("The trial Pod was deleted before it ended. Try again.")
        if report := report_of(pod):
            return report
        if time.monotonic() > deadline or pod["status"].get("phase") == "Failed":
            raise ProctorError(
                f"The trial Pod did not end within {seconds} s: {_hold_up(pod['status'])}. "
                "Check podDefaults in the chart and the nodes' room, or raise --timeout."
            )
        time.sleep(0.5)


def report_of(pod: Json) -> Report | None:
    states = {item["name"]: item.get("state", {}) for item in pod["status"].get("containerStatuses", ())}
    for waiting in (state.get("waiting", {}) for state in states.values()):
        if waiting.get("reason") in _PULL_FAILURES:
            said, remedy = waiting.get("message", ""), "Push it, or correct image and imagePullSecrets in the chart"
            if re.search(r"no match for platform|no matching manifest for", said):
                remedy = _FOREIGN_IMAGE
            raise ProctorError(f"A node cannot pull Proctor's image: {shorten(said, 400)}. {remedy}.")
    # A sidecar that a mesh added never ends.
    endings = {name: states.get(name, {}).get("terminated") for name in (pod_layout.RUNNER, pod_layout.MAIN)}
    return Report.of(pod, endings) if all(endings.values()) else None


def _hold_up(status: Json) -> str:
    waits = [item.get("state", {}).get("waiting", {}) for item in status.get("containerStatuses", ())]
    unmet = [item for item in status.get("conditions", ()) if item["type"] == "PodScheduled"]
    messages = (item.get("message") for item in (status, *unmet, *waits))
    return str(next(filter(None, messages), f"it is {status.get('phase', 'Pending')}")).rstrip(".")
