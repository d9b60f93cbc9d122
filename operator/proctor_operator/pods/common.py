"""The parts that all of our Pods and Jobs share."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath, PurePosixPath
from typing import Any

from proctor_api.base import NAME_LIMIT
from proctor_api.clients.kube import Json
from proctor_api.plans.plan import FollowUpKind
from proctor_api.pods import pod_layout
from proctor_api.resources import GROUP
from proctor_api.resources.run import PodSettings
from proctor_operator.resource import Resource
from proctor_operator.settings import Settings

OWNER_LABEL = f"{GROUP}/owner-uid"
ROLE_LABEL = f"{GROUP}/role"
TRY_ANNOTATION = f"{GROUP}/try"
ATTEMPT_ROLE = "attempt"
REVIEW_ROLE = FollowUpKind.REVIEW.value
REGRADE_ROLE = FollowUpKind.REGRADE.value
WORK_ROLES = (ATTEMPT_ROLE, REVIEW_ROLE, REGRADE_ROLE)
UNPRIVILEGED_USER = 65532
_HASH_LENGTH = 12
_IDENTITY = "/var/run/proctor/identity"


def child_name(readable: str, *identity: object) -> str:
    """The same identity always gives the same name, so that creating twice creates once."""
    suffix = hashlib.sha256("\0".join(map(str, identity)).encode()).hexdigest()[:_HASH_LENGTH]
    # A Job's Pods add six characters to its name.
    stem = re.sub(r"[^a-z0-9]+", "-", readable.lower())[: NAME_LIMIT - _HASH_LENGTH - 7].strip("-")
    return f"{stem}-{suffix}"


def label_value(text: str) -> str:
    return re.sub(r"[^-_.A-Za-z0-9]", "-", text)[:NAME_LIMIT].strip("-_.")


def literal(text: str) -> str:
    """The kubelet expands $(NAME) in commands and variables."""
    return text.replace("$", "$$")


def pod_metadata(owner: Resource[Any], role: str, steering: PodSettings, settings: Settings) -> Json:
    steering = settings.with_pod_defaults(steering)
    ours = {OWNER_LABEL: owner.uid, ROLE_LABEL: role, f"{GROUP}/{owner.kind.name.lower()}": owner.name}
    return {"labels": steering.labels | ours, "annotations": dict(steering.annotations)}


def no_identity_for(*containers: str) -> dict[str, str]:
    """Annotations. Identity webhooks put a token into every container that they are not told to skip."""
    return {
        "eks.amazonaws.com/skip-containers": ",".join(containers),
        "azure.workload.identity/skip-containers": ";".join(containers),
    }


def owned_by(owner: Resource[Any]) -> list[Json]:
    return [owner.reference | {"controller": True}]


def pod_spec(settings: Settings, steering: PodSettings, pull_secrets: Iterable[str] = ()) -> Json:
    steering = settings.with_pod_defaults(steering)
    names = [*settings.image_pull_secrets, *(secret.name for secret in steering.image_pull_secrets), *pull_secrets]
    names += [settings.builds.secret_name] if settings.builds.secret_name else []
    placement = {"node_selector", "tolerations", "affinity", "priority_class_name", "runtime_class_name"}
    return steering.model_dump(mode="json", include=placement, exclude_defaults=True) | {
        "restartPolicy": "Never",
        "serviceAccountName": settings.runner_service_account,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "securityContext": {"seccompProfile": {"type": "RuntimeDefault"}},
        "imagePullSecrets": [{"name": name} for name in dict.fromkeys(names)],
    }


def locked_down(user: int = UNPRIVILEGED_USER, capabilities: Iterable[str] = ()) -> Json:
    return {
        "runAsUser": user,
        "runAsNonRoot": user != 0,
        "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": True,
        "capabilities": {"drop": ["ALL"], "add": list(capabilities)},
    }


@dataclass
class Mounts:
    """A container's mounts, with the volumes behind them."""

    volumes: list[Json] = field(default_factory=list)
    mounts: list[Json] = field(default_factory=list)

    def add(self, name: str, path: str, source: Json) -> None:
        self.volumes.append({"name": name} | source)
        self.mounts.append({"name": name, "mountPath": path})

    # These are optional, so that a missing one is named by our own code instead of leaving the Pod stuck.
    def add_secret(self, name: str, path: str) -> None:
        self.add(f"input-{len(self.volumes)}", path, {"secret": {"secretName": name, "optional": True}})

    def add_config_map(self, name: str, path: str) -> None:
        self.add(f"input-{len(self.volumes)}", path, {"configMap": {"name": name, "optional": True}})

    def add_secrets(self, names: Iterable[str], folder: PurePath) -> None:
        for name in sorted(set(names)):
            self.add_secret(name, f"{folder}/{name}")


def own_container(name: str, image: str, command: list[str], settings: Settings, mounts: Mounts) -> Json:
    """A container of our image that can use the store. Credentials arrive as files, never as variables."""
    mounts.add("work", "/tmp", {"emptyDir": {}})
    store = replace(settings.store, credentials_dir=pod_layout.STORE_CREDENTIALS if settings.store_secret else "")
    env = {"HOME": "/tmp"} | settings.env | store.to_env()
    if settings.store_secret:
        mounts.add_secret(settings.store_secret, pod_layout.STORE_CREDENTIALS)
    if identity := settings.store_identity:
        token = {"serviceAccountToken": {"path": "token", "audience": identity.audience}}
        mounts.add("identity", _IDENTITY, {"projected": {"sources": [token]}})
        env |= {"AWS_ROLE_ARN": identity.role_arn, "AWS_WEB_IDENTITY_TOKEN_FILE": f"{_IDENTITY}/token"}
        if identity.sts_endpoint:
            env["AWS_ENDPOINT_URL_STS"] = identity.sts_endpoint
    if settings.ca_config_map:
        mounts.add_config_map(settings.ca_config_map, str(PurePosixPath(pod_layout.CA_BUNDLE).parent))
    return {
        "name": name,
        "image": image,
        "command": [literal(word) for word in ["python", "-m", *command]],
        "env": _variables(env),
        "volumeMounts": mounts.mounts,
        "securityContext": locked_down(),
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }


def _variables(env: Mapping[str, str]) -> list[Json]:
    return [{"name": name, "value": literal(value)} for name, value in env.items()]
