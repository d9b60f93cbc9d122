"""Kopf's part: watching resources and Jobs. Handlers other than `on.event` would write finalizers and annotations."""

import asyncio
import itertools
import logging
import ssl
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import kopf

from proctor_api.clients import kube_login
from proctor_api.clients.kube import PAGE_SIZE, Cluster, KubeError
from proctor_api.clients.kube_async import WATCH_SECONDS
from proctor_api.resources import API_VERSION
from proctor_api.resources.kinds import KINDS
from proctor_operator.pods.common import OWNER_LABEL
from proctor_operator.watching.service import PODS, WATCHED, Service

_WATCHED_BY_KOPF = [each for each in WATCHED if each is not PODS]
_RETRY_SECONDS = 3

logger = logging.getLogger(__name__)


class _Connection(kopf.ConnectionInfo):
    def as_ssl_context(self) -> ssl.SSLContext:
        return kube_login.for_any_cluster_ca(super().as_ssl_context())


async def wait_for_definitions(cluster: Cluster) -> None:
    """Kopf looks for the kinds once, and would never watch one whose CRD came a moment later."""
    while True:
        try:
            served = {
                resource["name"] for resource in (await cluster.request("GET", f"/apis/{API_VERSION}"))["resources"]
            }
            missing = ", ".join(kind.plural for kind in KINDS if kind.plural not in served)
            if not missing:
                return
            problem = f"{missing} not found"
        except KubeError as error:
            problem = str(error)
        logger.warning("Waiting for the CRDs (%s). One release in the cluster needs crds.install=true.", problem)
        await asyncio.sleep(_RETRY_SECONDS)


def build_settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    # Needs no right to watch CRDs or namespaces.
    settings.scanning.disabled = True
    # Kopf would give up after a minute of errors, and one namespace's missing Role would end the work in all.
    settings.networking.error_backoffs = itertools.repeat(_RETRY_SECONDS)
    # Without these, a connection that a load balancer dropped would be waited on for ever.
    settings.networking.request_timeout = 60
    settings.watching.server_timeout = WATCH_SECONDS
    settings.watching.client_timeout = WATCH_SECONDS + 30
    settings.watching.connect_timeout = 30
    settings.watching.chunk_size = PAGE_SIZE
    for watched in _WATCHED_BY_KOPF:
        if watched.kind is None:
            settings.watching.label_selectors[watched.group, watched.version, watched.plural] = OWNER_LABEL
    return settings


def build_registry(services: Mapping[str, Service]) -> kopf.OperatorRegistry:
    registry = kopf.OperatorRegistry()
    logins = itertools.count()

    @kopf.on.login(registry=registry)
    async def login(**arguments: Any) -> kopf.ConnectionInfo | None:
        if next(logins):
            await asyncio.sleep(_RETRY_SECONDS)
        info = kopf.login_with_service_account(**arguments)
        # A starting API server may refuse a good token, and Kopf never again tries a login that looks the same.
        return info and replace(_Connection(**vars(info)), expiration=datetime.now(UTC) + timedelta(days=3650))

    async def see(event: kopf.RawEvent, param: Any = None, **_: Any) -> None:
        body = dict(event["object"])
        services[event["object"]["metadata"]["namespace"]].see(param, body, is_gone=event["type"] == "DELETED")

    for each in _WATCHED_BY_KOPF:
        kopf.on.event(each.group, each.version, each.plural, id=each.plural, param=each, registry=registry)(see)
    return registry
