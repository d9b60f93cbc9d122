"""The one-request check, and with it the way out: TLS, proxies and names."""

import asyncio
import socket

import pytest
from aiohttp import web
from yarl import URL

from proctor_api.errors import ProctorError
from proctor_api.evidence.metering import Failure
from proctor_runner.gateway.probe import check_model
from proctor_runner.gateway.upstream import Network
from scripted.provider import Fault, Script, ScriptedProvider
from tests.support.certificates import self_signed
from tests.support.wiring import model_at


@pytest.mark.parametrize("protocol", ["messages", "chat", "gemini"])
@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (None, None),
        ("wrong_key", ("Configuration", Failure.WRONG_KEY)),
        ("unknown_model", ("Configuration", Failure.UNKNOWN_MODEL)),
        ("overloaded", ("Provider", Failure.UNAVAILABLE)),
        ("cut", ("Provider", Failure.UNAVAILABLE)),
    ],
)
async def test_one_request_tells(provider, secrets, protocol, fault, expected):
    provider.script = Script(faults=[Fault(fault)] if fault else [])

    verdict = await check_model(model_at(provider.url, protocol), Network(), secrets)

    assert (verdict and (verdict.kind, verdict.cause)) == expected
    assert len(provider.ledger) == 1


async def test_silence_ends_at_the_deadline(provider, secrets):
    provider.script = Script(faults=[Fault("hang")])

    verdict = await check_model(model_at(provider.url, "chat"), Network(), secrets, timeout_seconds=0.05)

    assert (verdict.kind, "no answer in 0.05 s" in verdict.message) == ("Provider", True)


async def test_a_base_url_that_lacks_its_version_or_is_a_web_site_is_named(provider, serve, secrets):
    async def home_page(_):
        return web.Response(text="<h1>Welcome</h1>", content_type="text/html")

    for url in (provider.url, await serve(home_page)):
        verdict = await check_model(model_at(url, "chat", base_url=url), Network(), secrets)

        assert (verdict.cause, "Check model.baseUrl" in verdict.message) == (Failure.WRONG_ADDRESS, True)


@pytest.fixture
def names(monkeypatch):
    """Resolves provider.test to loopback and nothing else, and lists what was asked."""
    asked, real = [], socket.getaddrinfo

    def getaddrinfo(host, *arguments, **options):
        asked.append(host)
        if host not in ("provider.test", "127.0.0.1"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return real("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return asked


@pytest.fixture
def tls_provider(tmp_path):
    context, pem = self_signed(tmp_path, "DNS:provider.test")
    with ScriptedProvider(ssl_context=context) as running:
        yield running, pem


async def test_a_name_that_does_not_exist_is_configuration(names, secrets):
    verdict = await check_model(model_at("https://mistyped.test", "chat"), Network(), secrets)

    assert (verdict.kind, verdict.cause) == ("Configuration", Failure.WRONG_ADDRESS)
    assert "mistyped.test" in names


async def test_a_private_ca_is_trusted_only_when_given(tls_provider, names, secrets):
    provider, ca_file = tls_provider
    model = model_at(f"https://provider.test:{provider.port}", "messages")

    assert (await check_model(model, Network(), secrets)).cause == Failure.WRONG_ADDRESS
    assert provider.ledger == []
    assert await check_model(model, Network(ca_file=ca_file), secrets) is None
    with pytest.raises(ProctorError, match="SSL_CERT_FILE"):
        await check_model(model, Network(ca_file=ca_file + ".missing"), secrets)


async def test_https_goes_through_the_proxy(tls_provider, names, secrets):
    provider, ca_file = tls_provider
    heads = []

    async def pump(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def tunnel(reader, writer):
        heads.append(await reader.readuntil(b"\r\n\r\n"))
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", provider.port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(pump(reader, far_writer), pump(far_reader, writer), return_exceptions=True)

    async with await asyncio.start_server(tunnel, "127.0.0.1") as proxy:
        env = {
            "https_proxy": f"http://user:pass@127.0.0.1:{proxy.sockets[0].getsockname()[1]}",
            "SSL_CERT_FILE": ca_file,
        }
        verdict = await check_model(model_at("https://provider.test", "messages"), Network.from_env(env), secrets)

    assert verdict is None
    assert heads[0].startswith(b"CONNECT provider.test:443")
    assert b"Basic dXNlcjpwYXNz" in heads[0]


@pytest.mark.parametrize(
    ("url", "no_proxy", "is_proxied"),
    [
        ("https://api.example.com", "", True),
        ("http://api.example.com", "", False),
        ("https://127.0.0.1", "", False),
        ("https://vllm.models.svc", "localhost, .svc", False),
        ("https://notexample.com", "example.com", True),
        ("https://example.com:8443", "example.com:8443", False),
        ("https://10.1.2.3", "10.0.0.0/8", False),
        ("https://api.example.com", "*", False),
    ],
)
def test_no_proxy(url, no_proxy, is_proxied):
    assert (Network(https_proxy="proxy:3128", no_proxy=no_proxy).proxy_for(URL(url)) is not None) == is_proxied
