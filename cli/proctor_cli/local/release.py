"""Installs the chart in one namespace of a local cluster."""

import json
from collections.abc import Mapping
from typing import Any

from proctor_api.errors import ProctorError
from proctor_cli.local import bucket, clients, shell, source
from proctor_cli.local.instance import Instance

NAME = "proctor"
IMAGE_HOST = "proctor.local"
STORE_SECRET = "proctor-store"


def local_values(instance: Instance, image: str, with_crds: bool) -> dict[str, Any]:
    repository, tag = image.split(":")
    store = bucket.of(instance)
    return {
        "image": {"repository": f"{instance.registry}/{repository}", "tag": tag},
        "store": {"endpoint": store.endpoint, "bucket": store.name, "region": store.region, "secretName": STORE_SECRET},
        "registry": {"insecure": [instance.registry]},
        "builds": {
            "repository": f"{instance.registry}/built-tasks",
            "resources": {"requests": {"cpu": "50m", "memory": "128Mi"}},
        },
        "imageRewrites": [{"from": IMAGE_HOST, "to": instance.registry}],
        "crds": {"install": with_crds},
    }


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """As Helm merges values: mappings key by key, and anything else replaced whole."""
    result = dict(base)
    for key, value in changes.items():
        both_mappings = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both_mappings else value
    return result


def install(instance: Instance, namespace: str, values: Mapping[str, Any], wait: bool) -> None:
    where = f"--namespace={namespace}"
    objects = [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}},
        {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": STORE_SECRET, "namespace": namespace},
            "stringData": bucket.of(instance).credentials_env,
        },
    ]
    manifest = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    clients.kubectl(instance, "apply", "--server-side", "--filename=-", stdin=manifest)
    # Helm refuses to go on after an install that was interrupted. Under our lock, a pending one can be nothing else.
    pending = f"owner=helm,name={NAME},status in (pending-install,pending-upgrade)"
    clients.kubectl(instance, "delete", "secret", where, f"--selector={pending}")
    options = ("--install", "--force-conflicts", "--history-max=3", "--values=-")
    clients.helm(instance, "upgrade", NAME, source.CHART, where, *options, stdin=json.dumps(values))
    if wait:
        _wait_for_operator(instance, where)


def _wait_for_operator(instance: Instance, where: str) -> None:
    try:
        clients.kubectl(instance, "rollout", "status", f"deployment/{NAME}", where, "--timeout=180s")
    except shell.CommandError:
        pods = clients.kubectl(instance, "get", "pods", where, check=False)
        log = clients.kubectl(instance, "logs", f"deployment/{NAME}", where, "--all-pods", "--tail=20", check=False)
        raise ProctorError(
            f"The operator did not become ready. `kubectl describe pods {where}` tells more than this:\n{pods}{log}"
        ) from None
