"""Each client of the API server, against one whose certificates have no key identifiers, as older EKS's have."""

import asyncio
import ssl
import subprocess

import aiohttp
import kopf
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from kubernetes import client

from proctor_api.clients.kube import KubeError
from proctor_api.clients.kube_async import AsyncApiServer
from proctor_api.clients.kube_blocking import ApiServer
from proctor_operator.watching import handlers


def certify(folder, name, *options):
    command = f"openssl req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
    command += (
        f" -keyout {name}.key -out {name}.pem -addext subjectKeyIdentifier=none -addext authorityKeyIdentifier=none"
    )
    subprocess.run([*command.split(), *options], cwd=folder, check=True, capture_output=True)


async def as_operator(address, ca, _):
    api = AsyncApiServer("test", client.Configuration(host=address, ssl_ca_cert=ca))
    try:
        return await api.request("GET", "/version")
    finally:
        await api.close()


async def as_command(address, ca, _):
    configuration = client.Configuration(host=address, ssl_ca_cert=ca)
    configuration.proxy = None
    return await asyncio.to_thread(ApiServer(configuration).get, "/version")


async def as_kopf(address, ca, monkeypatch):
    monkeypatch.setattr(kopf, "login_with_service_account", lambda **_: kopf.ConnectionInfo(server=address, ca_path=ca))
    (login,) = handlers.build_registry({})._activities.get_all_handlers()
    tls = (await login.fn()).as_ssl_context()
    async with aiohttp.ClientSession() as session, session.get(f"{address}/version", ssl=tls) as response:
        return await response.json()


@pytest.mark.parametrize("ask", [as_operator, as_command, as_kopf])
@pytest.mark.parametrize(
    ("trusted", "named", "connects"),
    [("ca", "IP:127.0.0.1", True), ("other", "IP:127.0.0.1", False), ("ca", "DNS:a.test", False)],
)
async def test_it_connects_and_still_checks_the_issuer_and_the_name(
    ask, trusted, named, connects, tmp_path, monkeypatch
):
    for name in ("ca", "other"):
        certify(tmp_path, name, "-addext", "basicConstraints=critical,CA:TRUE", "-addext", "keyUsage=keyCertSign")
    certify(tmp_path, "server", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", f"subjectAltName={named}")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server.pem", tmp_path / "server.key")

    async def version(_):
        return web.json_response({"minor": "31"})

    app = web.Application()
    app.router.add_get("/version", version)
    server = TestServer(app)
    await server.start_server(ssl=tls)
    asking = ask(f"https://127.0.0.1:{server.port}", str(tmp_path / f"{trusted}.pem"), monkeypatch)
    try:
        if connects:
            assert await asking == {"minor": "31"}
        else:
            with pytest.raises((KubeError, aiohttp.ClientError), match="CERTIFICATE_VERIFY_FAILED"):
                await asking
    finally:
        await server.close()
