"""Kopf's part: the watches. Only `on.event` is used, since other handlers write finalizers and annotations."""

from typing import Any

import kopf

from proctor_api.resources import GROUP, VERSION
from proctor_api.resources.kinds import KINDS
from proctor_operator.dispatcher import Dispatcher
from proctor_operator.pods.common import OWNER_LABEL

_CHILDREN = (("", "v1", "pods"), ("batch", "v1", "jobs"))
_WATCH_SECONDS = 300


def build_settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    # Needs no right to watch CRDs or namespaces.
    settings.scanning.disabled = True
    # Without these, a connection that a load balancer dropped would be waited on for ever.
    settings.watching.server_timeout = _WATCH_SECONDS
    settings.watching.client_timeout = _WATCH_SECONDS + 30
    settings.watching.connect_timeout = 30
    for child in _CHILDREN:
        settings.watching.label_selectors[child] = OWNER_LABEL
    return settings


def build_registry(dispatcher: Dispatcher) -> kopf.OperatorRegistry:
    registry = kopf.OperatorRegistry()

    @kopf.on.login(registry=registry)
    async def login(**arguments: Any) -> kopf.ConnectionInfo | None:
        return kopf.login_with_service_account(**arguments)

    async def resource_event(event: kopf.RawEvent, param: Any = None, **_: Any) -> None:
        dispatcher.resource_changed(param, dict(event["object"]), is_gone=event["type"] == "DELETED")

    async def child_event(event: kopf.RawEvent, **_: Any) -> None:
        dispatcher.child_changed(dict(event["object"]), is_gone=event["type"] == "DELETED")

    for kind in KINDS:
        kopf.on.event(GROUP, VERSION, kind.plural, id=kind.plural, param=kind, registry=registry)(resource_event)
    for group, version, plural in _CHILDREN:
        kopf.on.event(group, version, plural, id=plural, registry=registry)(child_event)
    return registry
