"""What the gateway's and the registries' HTTP clients share."""

import ipaddress
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Self

from yarl import URL

from proctor_api.errors import ProctorError


@dataclass(frozen=True)
class WayOut:
    """The chart's proxy and CA."""

    https_proxy: str | None = field(default=None, repr=False)
    http_proxy: str | None = field(default=None, repr=False)
    no_proxy: str = ""
    ca_file: str | None = None

    @classmethod
    def from_env(cls, env: Mapping[str, str]) -> Self:
        def given(name: str) -> str | None:
            return env.get(name) or env.get(name.lower()) or None

        return cls(given("HTTPS_PROXY"), given("HTTP_PROXY"), given("NO_PROXY") or "", given("SSL_CERT_FILE"))

    def proxy_for(self, url: URL) -> URL | None:
        proxy = self.https_proxy if url.scheme == "https" else self.http_proxy
        exempt = ["localhost", "127.0.0.0/8", "::1", *self.no_proxy.lower().replace(",", " ").split()]
        if not proxy or any(_covers(entry, url) for entry in exempt):
            return None
        try:
            return server_url(proxy)
        except ValueError:
            raise ProctorError(f"{url.scheme.upper()}_PROXY is not a URL. Give it as http://host:port.") from None


def server_url(address: str) -> URL:
    """A proxy is often given as host:port."""
    return URL(address if "://" in address else f"http://{address}")


def _covers(entry: str, url: URL) -> bool:
    host = url.host or ""
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        domain = entry.removesuffix(f":{url.port}").lstrip("*.")
        return entry == "*" or f".{host}".endswith(f".{domain}")


def seconds_asked_for(retry_after: str) -> float | None:
    """A Retry-After header holds seconds or a date."""
    if re.fullmatch(r"\d{1,12}(\.\d+)?", retry_after):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None
