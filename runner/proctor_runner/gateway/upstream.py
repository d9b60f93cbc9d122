"""Where a model's requests go, with which headers, and over what connection."""

import re
import socket
import ssl
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace

import aiohttp
from multidict import CIMultiDict
from yarl import URL

from proctor_api.errors import ProctorError
from proctor_api.resources.model import ModelProtocol, ModelSpec, SecretKeyRef
from proctor_runner.gateway.endpoints import Dialect, Endpoint
from proctor_runner.outbound import WayOut

CONNECT_SECONDS = 30
_NATIVE = {
    ModelProtocol.ANTHROPIC: Dialect.MESSAGES,
    ModelProtocol.OPENAI: Dialect.CHAT,
    ModelProtocol.GEMINI: Dialect.GEMINI,
}
_TRANSPORT = "connection|keep-alive|te|trailer|transfer-encoding|upgrade|content-length|content-encoding|proxy-.*"
# A client may not choose whose account pays, or make the provider see another request than the gateway saw.
_DROPPED_FROM_REQUESTS = re.compile(
    rf"{_TRANSPORT}|host|expect|accept-encoding|content-type|cookie|forwarded|authorization|.*api-?key"
    r"|openai-(organization|project)|anthropic-workspace.*|x-goog-(user-project|fieldmask)"
    r"|x-(forwarded|original|rewrite|litellm|http-method|method).*",
    re.IGNORECASE,
)
DROPPED_FROM_REPLIES = re.compile(rf"{_TRANSPORT}|set-cookie|location|alt-svc|date|server", re.IGNORECASE)
_QUERY = re.compile(r"alt=(sse|json)|(beta|client_version|limit|after_id|before_id|pageSize|pageToken)=.*")


class Network(WayOut):
    def session(self) -> aiohttp.ClientSession:
        try:
            trust = ssl.create_default_context(cafile=self.ca_file) if self.ca_file else True
        except OSError as error:
            raise ProctorError(f"SSL_CERT_FILE {self.ca_file} cannot be used ({error}). Give a PEM bundle.") from None
        tracing = aiohttp.TraceConfig()
        tracing.on_request_headers_sent.append(_note_sent)
        return aiohttp.ClientSession(
            # The threaded resolver calls socket.getaddrinfo, which is how the runner gets past its own wall.
            connector=aiohttp.TCPConnector(
                resolver=aiohttp.ThreadedResolver(), ssl=trust, limit=0, socket_factory=_socket
            ),
            # A model may think for an hour before its first byte. The agent's own deadline is the limit.
            timeout=aiohttp.ClientTimeout(total=None, connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            trace_configs=[tracing],
        )


async def _note_sent(_: aiohttp.ClientSession, context: SimpleNamespace, __: object) -> None:
    context.trace_request_ctx["sent"] = True


def _socket(address: aiohttp.AddrInfoType) -> socket.socket:
    """With keep-alive probes, because NAT gateways forget a connection after some minutes of silence."""
    connection = socket.socket(*address[:3])
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    if hasattr(socket, "TCP_KEEPIDLE"):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 60)
    return connection


class Upstream:
    def __init__(self, model: ModelSpec, network: Network, secrets_folder: Path) -> None:
        if model.direct:
            raise ProctorError(f"{model.name} is set to direct, and so cannot use the gateway. Remove model.direct.")
        self._model = model
        self.native = _NATIVE[model.effective_protocol]
        values = {reference: _header_value(reference, secrets_folder) for reference in model.secret_keys()}
        self._key = values[model.api_key_secret_ref] if model.api_key_secret_ref else None
        self._headers = {
            header.name: values[header.secret_ref] if header.secret_ref else header.value or ""
            for header in model.headers
        }
        try:
            self.base_url = URL(model.effective_base_url)
        except ValueError as error:
            raise ProctorError(f"model.baseUrl is not a URL ({error}). Give it as https://host:port/path.") from None
        self.proxy = network.proxy_for(self.base_url)
        self.secrets = [*values.values(), *([self.proxy.password] if self.proxy and self.proxy.password else [])]

    def url_for(self, endpoint: Endpoint, query: Mapping[str, str]) -> URL:
        """The client chooses the dialect: Anthropic and Google also serve Chat Completions, and proxies serve all."""
        base = self._model.effective_base_url
        root = re.sub(r"/v1(beta|alpha)?$", "", base)
        if endpoint.dialect == Dialect.GEMINI:
            base = f"{root}/{endpoint.version or 'v1beta'}"
        elif self.native == Dialect.GEMINI:
            base = f"{root}/v1beta/openai"
        elif self.native == Dialect.MESSAGES:
            base = f"{root}/v1"
        kept = {name: value for name, value in query.items() if _QUERY.fullmatch(f"{name}={value}")}
        return URL(base + endpoint.path).with_query(kept)

    def headers_for(self, dialect: Dialect, given: Mapping[str, str]) -> CIMultiDict[str]:
        headers = CIMultiDict(
            (name, value)
            for name, value in given.items()
            if value.isascii() and value.isprintable() and not _DROPPED_FROM_REQUESTS.fullmatch(name)
        )
        # Compression would make a provider hold back small events.
        headers.update({"Content-Type": "application/json", "Accept-Encoding": "identity"})
        if self._key and dialect in (Dialect.MESSAGES, Dialect.GEMINI):
            headers["x-api-key" if dialect == Dialect.MESSAGES else "x-goog-api-key"] = self._key
        # Servers of open models want a bearer token in every dialect, but Anthropic and Google take it for OAuth.
        is_first_party = self._model.provider in ("anthropic", "gemini", "google")
        if self._key and (dialect in (Dialect.CHAT, Dialect.RESPONSES) or not is_first_party):
            headers["Authorization"] = f"Bearer {self._key}"
        headers.update(self._headers)
        return headers


def _header_value(reference: SecretKeyRef, folder: Path) -> str:
    value = reference.read(folder)
    if not (value.isascii() and value.isprintable()):
        raise ProctorError(f"The {reference} cannot go in a header. Store it as one line of ASCII.")
    return value
