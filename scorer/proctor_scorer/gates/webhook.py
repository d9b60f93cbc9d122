"""The Job that posts a verdict: `python -m proctor_scorer.gates.webhook KEY`.

The URL may be a secret, so no message holds more of it than its host, and nothing of the answer but its status.
"""

import asyncio
import ipaddress
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, override

import aiohttp
from aiohttp.abc import ResolveResult
from yarl import URL

from proctor_api.clients.store import Store, StoreSettings, require
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.mount_paths import SECRETS_FOLDER
from proctor_api.networks import METADATA_NETWORKS
from proctor_api.resources.gates import Webhook
from proctor_api.results.series import Delivery, DeliveryHeading

DELIVERY_HEADER = "Proctor-Delivery"
# Before each try. The operator starts a further Job if all of them fail.
PAUSES_SECONDS = (0, 2, 8)
_TIMEOUT_SECONDS = 15


class _PassingError(ProctorError):
    """Worth trying again at once."""


def payload_of(delivery: Delivery) -> dict[str, Any]:
    run, gate = delivery.run, delivery.gate
    text = f"EvalRun {run.namespace}/{run.name}: {gate.verdict}. {gate.message}"
    heading = DeliveryHeading(
        delivery_id=delivery.id,
        # Chat services show this field, and take <…> in it for a link or a mention.
        text=text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"),
        format_version=delivery.format_version,
        run=run,
        series=delivery.series,
        evidence=delivery.evidence,
        index_summary=delivery.index_summary,
    )
    return heading.model_dump(mode="json") | gate.to_json_data()


def is_forbidden(address: str) -> bool:
    parsed = ipaddress.ip_address(address.partition("%")[0])
    parsed = getattr(parsed, "ipv4_mapped", None) or parsed
    return any(parsed in ipaddress.ip_network(network) for network in METADATA_NETWORKS)


class _CheckedResolver(aiohttp.ThreadedResolver):
    """Checks the very addresses that are then connected to."""

    @override
    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await super().resolve(host, port, family)
        if any(is_forbidden(item["host"]) for item in found):
            raise ProctorError(f"{host} is a link-local or metadata address. Give the webhook another URL.")
        return found


def _url_of(webhook: Webhook, secrets: Path) -> URL:
    text = webhook.url_secret_ref.read(secrets) if webhook.url_secret_ref else webhook.url or ""
    with suppress(ValueError):
        if (url := URL(text)).scheme in ("http", "https") and url.host:
            return url
    raise ProctorError(f"The {webhook.url_secret_ref or 'webhook'} holds no http or https URL. Correct it.")


async def _post(session: aiohttp.ClientSession, url: URL, headers: dict[str, str], body: dict[str, Any]) -> None:
    try:
        async with session.post(url, json=body, headers=headers, allow_redirects=False) as response:
            status = response.status
    except ValueError:
        raise ProctorError("The webhook's URL or a header cannot be sent. Remove line breaks from it.") from None
    except (aiohttp.ClientError, TimeoutError) as error:
        raise _PassingError(f"{url.host} did not answer ({type(error).__name__}). Check that it is up.") from None
    if status in (408, 429) or status >= 500:
        raise _PassingError(f"{url.host} answered {status}. Check the receiver.")
    if status >= 400:
        raise ProctorError(f"{url.host} answered {status}. Check the webhook's URL and headers.")
    if status >= 300:
        raise ProctorError(f"{url.host} answered {status}, and redirects are not followed. Give the final URL.")


async def deliver(delivery: Delivery, secrets: Path = SECRETS_FOLDER) -> None:
    url, resolver = _url_of(delivery.webhook, secrets), _CheckedResolver()
    headers = {h.name: h.secret_ref.read(secrets) if h.secret_ref else h.value or "" for h in delivery.webhook.headers}
    headers[DELIVERY_HEADER] = delivery.id
    # The client asks no resolver about an address in digits, or about a host behind a proxy.
    with suppress(OSError, UnicodeError):
        await resolver.resolve(url.raw_host or "", family=socket.AF_UNSPEC)
    connector, timeout = aiohttp.TCPConnector(resolver=resolver), aiohttp.ClientTimeout(_TIMEOUT_SECONDS)
    async with aiohttp.ClientSession(connector=connector, timeout=timeout, trust_env=True) as session:
        for number, pause in enumerate(PAUSES_SECONDS, 1):
            await asyncio.sleep(pause)
            try:
                await _post(session, url, headers, payload_of(delivery))
                return
            except _PassingError:
                if number == len(PAUSES_SECONDS):
                    raise


def main(key: str) -> None:
    try:
        asyncio.run(deliver(require(Store(StoreSettings.from_env()), layout.job_request(key), Delivery)))
    except ProctorError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
