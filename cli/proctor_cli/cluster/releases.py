"""Finds the installed release that serves a namespace, and opens its store."""

import base64
import json
import os
import socket
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from proctor_api.clients.kube import Json, KubeError, path_of
from proctor_api.clients.kube_blocking import ApiServer
from proctor_api.errors import ProctorError

if TYPE_CHECKING:
    from proctor_api.clients.store import Store, StoreSettings

_SELECTOR = "app.kubernetes.io/name=proctor"
_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
_BY_HAND = "set PROCTOR_STORE_BUCKET (and PROCTOR_STORE_ENDPOINT, unless it is on AWS)"


@dataclass(frozen=True)
class Release:
    settings: Json  # the chart's values, as proctor_operator.settings reads them

    @property
    def namespace(self) -> str:
        """The operator's."""
        return str(self.settings["namespace"])

    @property
    def served(self) -> list[str]:
        return list(self.settings.get("watchNamespaces") or [self.namespace])


class NotInstalledError(ProctorError):
    pass


class NoTunnelError(ProctorError):
    def __init__(self, store: "StoreSettings", cause: ProctorError) -> None:
        super().__init__(
            f"The store, {store.endpoint}, has a name that only the cluster knows, and cannot be reached through the "
            f"API server. {str(cause).rstrip('.')}. If it has another address, set PROCTOR_STORE_ENDPOINT."
        )
        self.bucket = store.bucket


def find_release(api: ApiServer, namespace: str) -> Release:
    """A namespace holds its operator, or a ConfigMap with the settings of one that runs elsewhere."""
    searches: tuple[Callable[[], list[Release]], ...] = (
        lambda: _in_deployments(api, namespace),
        lambda: _in_config_maps(api, namespace),
        lambda: _in_deployments(api, ""),
    )
    seen: list[Release] = []
    is_forbidden = False
    for search in searches:
        try:
            seen += search()
        except KubeError as error:
            if error.status != 403:
                raise
            is_forbidden = True
        if release := next((release for release in seen if namespace in release.served), None):
            return release
    if is_forbidden:
        cause = f"Proctor's settings for namespace {namespace} are in no Deployment or ConfigMap that you may list"
        raise KubeError(403, "Forbidden", f"{cause}. Check --namespace, or {_BY_HAND}.")
    served = sorted({name for release in seen for name in release.served})
    remedy = (
        f"Give --namespace, with one of: {', '.join(served)}" if served else "Install the chart, or check --context"
    )
    raise NotInstalledError(f"No Proctor serves namespace {namespace} at {api.address}. {remedy}.")


def _in_deployments(api: ApiServer, namespace: str) -> list[Release]:
    return [
        Release(json.loads(variable["value"].replace("$$", "$")))
        for deployment in api.items(path_of("deployments", namespace), _SELECTOR)
        for container in deployment["spec"]["template"]["spec"]["containers"]
        for variable in container.get("env", ())
        if variable["name"] == "PROCTOR_SETTINGS" and "value" in variable
    ]


def _in_config_maps(api: ApiServer, namespace: str) -> list[Release]:
    found = api.items(path_of("configmaps", namespace), _SELECTOR)
    return [Release(json.loads(text)) for each in found if (text := each.get("data", {}).get("settings.json"))]


def store_of(api: ApiServer, release: Release, namespace: str) -> "Store":
    from proctor_api.clients.store import Store, StoreSettings

    given = release.settings["store"]
    settings = StoreSettings(given["bucket"], given.get("endpoint") or "", given.get("region") or "")
    if endpoint := os.environ.get("PROCTOR_STORE_ENDPOINT"):
        settings = replace(settings, endpoint=endpoint)
    return Store(settings, _credentials(api, release, namespace), _tunnel_to(api, settings, release.namespace))


def _credentials(api: ApiServer, release: Release, namespace: str) -> tuple[str, str] | None:
    """None leaves it to boto3's usual places, as for a user who may not read the Secret."""
    name = release.settings.get("storeSecret", "")
    for place in dict.fromkeys((namespace, release.namespace)) if name else ():
        try:
            data = (api.get(path_of("secrets", place, name)) or {}).get("data") or {}
        except KubeError as error:
            if error.status != 403:
                raise
            continue
        if all(key in data for key in _KEYS):
            key_id, secret = (base64.b64decode(data[key]).decode().strip() for key in _KEYS)
            return key_id, secret
    return None


def _tunnel_to(api: ApiServer, store: "StoreSettings", namespace: str) -> str:
    """The proxy that leads to a store whose name only the cluster knows. Empty for any other."""
    address = urlsplit(store.endpoint)
    service, *rest = (address.hostname or "").split(".")
    if not service or (len(rest) > 1 and rest[1] != "svc") or _resolves(str(address.hostname)):
        return ""
    from proctor_api.clients.kube_tunnel import Tunnel

    port = address.port or (443 if address.scheme == "https" else 80)
    try:
        return Tunnel(api, rest[0] if rest else namespace, service, port).proxy
    except ProctorError as error:
        raise NoTunnelError(store, error) from None


def _resolves(name: str) -> bool:
    try:
        return bool(socket.getaddrinfo(name, None))
    except socket.gaierror:
        return False
