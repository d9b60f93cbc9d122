"""The cluster, the namespace and the store that a command works with."""

import os
import re
from functools import cached_property
from typing import TYPE_CHECKING

from proctor_api.clients.kube import Json, KubeError, path_of
from proctor_api.clients.kube_blocking import ApiServer
from proctor_api.errors import ProctorError
from proctor_cli.cluster import kubeconfig, releases, target

if TYPE_CHECKING:
    from proctor_api.clients.store import Store

_NAMESPACE = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?")


class Connection:
    def __init__(self, api: ApiServer, namespace: str) -> None:
        if not _NAMESPACE.fullmatch(namespace):
            raise ProctorError(f"{namespace!r} cannot name a namespace. Use small letters, digits and dashes.")
        self.api = api
        self.namespace = namespace

    @cached_property
    def release(self) -> releases.Release:
        return releases.find_release(self.api, self.namespace)

    @cached_property
    def store(self) -> "Store":
        """The one that PROCTOR_STORE_BUCKET names. Otherwise the release's, with the keys in its Secret."""
        from proctor_api.clients.store import Store, StoreSettings

        if os.environ.get("PROCTOR_STORE_BUCKET"):
            return Store(StoreSettings.from_env())
        return releases.store_of(self.api, self.release, self.namespace)

    def path(self, kind: str, name: str = "") -> str:
        """Of an object in the namespace, or of all of a kind: one of Proctor's, or a core kind such as Secret."""
        if name and not _NAME.fullmatch(name):
            raise ProctorError(f"{name!r} cannot name a {kind}. Names have small letters, digits, dashes and dots.")
        return path_of(f"{kind.lower()}s", self.namespace, name)

    def get(self, kind: str, name: str) -> Json | None:
        return self.api.get(self.path(kind, name)) if name else None

    def names(self, kind: str) -> list[str]:
        return sorted(each["metadata"]["name"] for each in self.all(kind, metadata_only=True))

    def all(self, kind: str, selector: str = "", *, metadata_only: bool = False) -> list[Json]:
        try:
            return list(self.api.items(self.path(kind), selector, metadata_only=metadata_only))
        except KubeError as error:
            if error.status != 404:
                raise
            raise ProctorError(f"{self.api.address} knows no {kind}. Install the chart, or check --context.") from None

    def require(self, kind: str, name: str) -> Json:
        if found := self.get(kind, name):
            return found
        names = self.names(kind)
        others = f"It has: {', '.join(names[:10])}{', …' * (len(names) > 10)}" if names else "Check --namespace"
        raise ProctorError(f'Namespace {self.namespace} has no {kind} "{name}". {others}.')


def connect(namespace: str | None = None) -> Connection:
    """By the command line's --kubeconfig, --context and --namespace. `namespace` overrides the last."""
    access = kubeconfig.load(target.chosen())
    return Connection(ApiServer(access.configuration), namespace or access.namespace)
