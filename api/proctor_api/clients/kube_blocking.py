"""Carries the CLI's requests to the API server, by a kubeconfig's proxy and certificates, in calls that block."""

from collections.abc import Iterator
from contextlib import contextmanager

import urllib3
from kubernetes import client

from proctor_api.clients import kube, kube_login
from proctor_api.clients.kube import Body, Json, KubeError, Query

_METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
_REMEDIES = {401: "Log in again.", 403: "Ask for that permission, or check --context and --namespace."}


class ApiServer:
    def __init__(self, configuration: client.Configuration) -> None:
        self._api = client.ApiClient(configuration)
        self.configuration = configuration
        self.address: str = configuration.host
        if configuration.verify_ssl and configuration.ssl_ca_cert:
            # urllib3 loads the kubeconfig's certificates into it.
            tls = kube_login.for_any_cluster_ca(urllib3.util.create_urllib3_context())
            self._api.rest_client.pool_manager.connection_pool_kw["ssl_context"] = tls

    def request(self, method: str, path: str, body: Body = None, query: Query | None = None, accept: str = "") -> Json:
        with self._open(method, kube.with_query(path, query), body, accept, read_seconds=60) as response:
            return kube.decode(response.read(), self.address)

    def get(self, path: str) -> Json | None:
        try:
            return self.request("GET", path)
        except KubeError as error:
            if error.status == 404:
                return None
            raise

    def items(self, path: str, selector: str = "", fields: str = "", *, metadata_only: bool = False) -> Iterator[Json]:
        page = None
        while following := kube.next_page(path, selector, fields, after=page):
            page = self.request("GET", following, accept=_METADATA_ONLY if metadata_only else "")
            yield from page["items"] or ()

    def stream(self, path: str, query: Query) -> Iterator[bytes]:
        """A log, as it comes."""
        with self._open("GET", kube.with_query(path, query), None, "", read_seconds=None) as response:
            yield from response.stream()

    def login_headers(self) -> dict[str, str]:
        with kube_login.plugin_failures_raised():  # it is asked again when its token has expired
            return kube_login.headers(self.configuration, "proctor")

    @contextmanager
    def _open(
        self, method: str, path: str, body: Body, accept: str, read_seconds: int | None
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        data, headers = kube.encode(method, body)
        headers |= self.login_headers()
        try:
            response = self._api.rest_client.pool_manager.request(
                method,
                self.address + path,
                body=data,
                headers=headers | ({"Accept": accept} if accept else {}),
                timeout=urllib3.Timeout(connect=5, read=read_seconds),
                retries=False,
                preload_content=False,
            )
            if response.status >= 300:
                refusal = kube.refusal(response.status, response.read())
                message = f"{str(refusal).rstrip('.')}. {_REMEDIES.get(refusal.status, '')}".rstrip()
                raise KubeError(refusal.status, refusal.reason, message)
            yield response
        except urllib3.exceptions.HTTPError as error:
            cause = error.__cause__ or error
            message = f"{self.address} did not answer: {cause}. Check that the cluster is up, and --context."
            raise KubeError(0, "Unreachable", message) from None
