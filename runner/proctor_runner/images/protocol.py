"""The reading half of the registry protocol. skopeo cannot ask with HEAD, nor tell what Retry-After said."""

import json
import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import closing

import httpx

from proctor_api.reading.loose_json import objects_at, parse, text_at
from proctor_runner.images import manifests, web
from proctor_runner.images.pull_secrets import TOKEN_USER, Login
from proctor_runner.images.references import DOCKER_HUB, Reference, registry_named
from proctor_runner.images.refusals import (
    DeniedError,
    MissingImageError,
    RateLimitedError,
    RegistryError,
    UntrustedError,
)
from proctor_runner.outbound import seconds_asked_for

_HEADERS = {"Accept": ", ".join(manifests.TYPES), "Accept-Encoding": "identity"}
_PAUSES_AFTER_FAULTS = (1, 2)
_PARAMETER = re.compile(r'(\w+)=(?:"([^"]*)"|([^\s,]+))')


class _FaultError(RegistryError):
    """One that may pass."""


class Protocol:
    def __init__(self, insecure: Sequence[str]) -> None:
        self._insecure = {registry_named(name) for name in insecure}
        addresses = json.loads(os.environ.get("PROCTOR_REGISTRY_ADDRESSES", "{}"))
        self._addresses: dict[str, str] = {registry_named(name): address for name, address in addresses.items()}
        self._verifying, self._trusting = web.client(), web.client(is_verified=False)
        self._plain: set[str] = set()
        self._granted: dict[tuple[str, Login | None], str] = {}
        self._unreachable: dict[str, RegistryError] = {}

    def close(self) -> None:
        self._verifying.close()
        self._trusting.close()

    def address_of(self, registry: str) -> str:
        """Where a Pod finds the registry that nodes know by this name."""
        return self._addresses.get(registry, "registry-1.docker.io" if registry == DOCKER_HUB else registry)

    def is_verified(self, registry: str) -> bool:
        return not self._insecure & {registry, self.address_of(registry)}

    def ask[T](
        self, method: str, reference: Reference, path: str, login: Login | None, read: Callable[[httpx.Response], T]
    ) -> T:
        """`path` is within the repository. `read` gets a good response, and a new one if that breaks off."""
        registry, pauses = reference.registry, list(_PAUSES_AFTER_FAULTS)
        # Otherwise a closed network would cost a timeout for each of hundreds of images.
        while registry not in self._unreachable:
            try:
                with closing(self._authorized(method, reference, path, login)) as response:
                    _check(response, registry)
                    return read(response)
            except (httpx.HTTPError, httpx.InvalidURL, _FaultError) as error:
                complaint = error.complaint if isinstance(error, _FaultError) else f"{registry}: {error}"
                if "SSL" in complaint and isinstance(error, httpx.ConnectError) and "EOF" not in complaint:
                    self._unreachable[registry] = UntrustedError(complaint)
                elif pauses:
                    time.sleep(pauses.pop(0))
                elif isinstance(error, httpx.ConnectError | httpx.TimeoutException | httpx.ProxyError):
                    self._unreachable[registry] = RegistryError(complaint)
                else:
                    raise RegistryError(complaint) from None
        raise self._unreachable[registry]

    def _authorized(self, method: str, reference: Reference, path: str, login: Login | None) -> httpx.Response:
        key = (reference.repository, login)
        response = self._send(method, reference, path, self._granted.get(key))
        if response.status_code == 401 and not response.history:
            response.close()
            self._granted[key] = self._answer(response.headers.get("WWW-Authenticate", ""), reference, login)
            return self._send(method, reference, path, self._granted[key])
        return response

    def _client(self, registry: str) -> httpx.Client:
        return self._verifying if self.is_verified(registry) else self._trusting

    def _send(self, method: str, reference: Reference, path: str, authorization: str | None) -> httpx.Response:
        registry, client = reference.registry, self._client(reference.registry)
        headers = _HEADERS | ({"Authorization": authorization} if authorization else {})

        def by(scheme: str) -> httpx.Response:
            url = f"{scheme}://{self.address_of(registry)}/v2/{reference.path}/{path}"
            # httpx keeps the login from another host, such as the bucket that serves the layers.
            return client.send(client.build_request(method, url, headers=headers), stream=True, follow_redirects=True)

        if registry in self._plain:
            return by("http")
        try:
            return by("https")
        except httpx.TransportError:
            if self.is_verified(registry):
                raise
        response = by("http")
        self._plain.add(registry)
        return response

    def _answer(self, challenge: str, reference: Reference, login: Login | None) -> str:
        """The Authorization header that a challenge asks for."""
        basic = {"Authorization": f"Basic {login.encoded}"} if login else {}
        if not challenge.lower().startswith("bearer"):
            if not basic:
                raise DeniedError("unauthorized: it asks for a login")
            return basic["Authorization"]
        given = {name.lower(): quoted or bare for name, quoted, bare in _PARAMETER.findall(challenge)}
        realm, client = httpx.URL(given.get("realm", "")), self._client(reference.registry)
        if login and realm.scheme != "https" and self.is_verified(reference.registry):
            raise UntrustedError(f"it wants the password sent to {realm}, unencrypted")
        query = {"service": given.get("service", ""), "scope": f"repository:{reference.path}:pull"}
        if login and login.user == TOKEN_USER:
            trade = {"grant_type": "refresh_token", "refresh_token": login.password, "client_id": "proctor"}
            response = client.post(realm, data=query | trade)
        else:
            # A mirror may name the repository otherwise than it was asked.
            scopes = list(dict.fromkeys([*given.get("scope", "").split(), query["scope"]]))
            url = realm.copy_merge_params({"service": query["service"], "scope": scopes})
            response = client.get(url, headers=basic, follow_redirects=True)
        _check(response, reference.registry)
        answer = parse(response.content)
        if not (token := text_at(answer, "token") or text_at(answer, "access_token")):
            raise DeniedError(f"unauthorized: {realm.host} gave no token")
        return f"Bearer {token}"


def _check(response: httpx.Response, registry: str) -> None:
    if response.is_success:
        return
    status = response.status_code
    if status == 429:
        raise RateLimitedError(registry, seconds_asked_for(response.headers.get("Retry-After", "")))
    errors = objects_at(parse(next(response.iter_bytes(1 << 14), b"")), "errors")
    said = "; ".join(filter(None, (text_at(error, "message") for error in errors)))
    if status == 404:
        raise MissingImageError(said or "manifest unknown")
    if status in (401, 403):
        raise DeniedError(f"unauthorized: {said or 'access is denied'}")
    raise (_FaultError if status >= 500 else RegistryError)(f"{registry} answered {status} {said}")
