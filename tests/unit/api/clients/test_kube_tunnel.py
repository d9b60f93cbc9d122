"""The tunnel, against a listener that forwards ports as the API server does. test_stores.py has a real one."""

import asyncio
import os
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from kubernetes import client

from proctor_api.clients.kube_blocking import ApiServer
from proctor_api.clients.kube_tunnel import Tunnel
from proctor_api.clients.store import Store, StoreSettings
from proctor_api.errors import ProctorError
from tests.support.certificates import self_signed

KEYS = ("placeholder", "placeholder")
HOST = "s3.storage.svc"


def pod(name, ready="True"):
    spec = {"containers": [{"ports": [{"name": "s3", "containerPort": 9000}]}]}
    return {"metadata": {"name": name}, "spec": spec, "status": {"conditions": [{"type": "Ready", "status": ready}]}}


def bucket():
    objects = {}

    async def answer(request):
        assert request.headers["Host"] == f"{HOST}:8333"
        if request.method == "PUT":
            objects[request.path] = await request.read()
        response = web.Response(body=objects[request.path] if request.method == "GET" else b"")
        response.force_close()
        return response

    app = web.Application(client_max_size=1 << 24)
    app.router.add_route("*", "/{key:.*}", answer)
    return TestServer(app)


@pytest.fixture
async def cluster():
    state = SimpleNamespace(pods=[pod("starting", "False"), pod("first")], refusal=None, store=bucket())

    async def service(_):
        return web.json_response({"spec": {"selector": {"app": "s3"}, "ports": [{"port": 8333, "targetPort": "s3"}]}})

    async def pods(request):
        assert request.query["labelSelector"] == "app=s3"
        return web.json_response({"metadata": {}, "items": state.pods})

    async def forward(request):
        assert (request.query["ports"], request.headers["Authorization"]) == ("9000", "Bearer placeholder")
        if state.refusal or pod(request.match_info["name"]) not in state.pods:
            return web.Response(status=state.refusal or 404)
        stream = web.WebSocketResponse(protocols=["v4.channel.k8s.io"])
        await stream.prepare(request)
        for channel in (b"\0", b"\1"):
            await stream.send_bytes(channel + (9000).to_bytes(2, "little"))
        reader, writer = await asyncio.open_connection("127.0.0.1", state.store.port)

        async def answer():
            while data := await reader.read(1 << 15):
                await stream.send_bytes(b"\0" + data)
            await stream.close()

        answering = asyncio.create_task(answer())
        async for message in stream:
            writer.write(message.data[1:])
        answering.cancel()
        writer.close()
        return stream

    app, root = web.Application(), "/api/v1/namespaces/storage"
    routes = {"services/s3": service, "pods": pods, "pods/{name}/portforward": forward}
    app.add_routes([web.get(f"{root}/{path}", handler) for path, handler in routes.items()])
    async with TestServer(app) as server:
        configuration = client.Configuration(f"http://127.0.0.1:{server.port}", no_proxy="127.0.0.1")
        configuration.api_key = {"BearerToken": "Bearer placeholder"}
        state.tunnel = lambda port=8333: asyncio.to_thread(Tunnel, ApiServer(configuration), "storage", "s3", port)
        yield state
    await state.store.close()


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_store_is_reached_under_its_own_name_also_after_its_pod_was_replaced(
    cluster, scheme, tmp_path, monkeypatch
):
    tls, pem = self_signed(tmp_path, f"DNS:{HOST}")
    monkeypatch.setenv("AWS_CA_BUNDLE", pem)
    monkeypatch.setenv("no_proxy", ".svc")
    await cluster.store.start_server(ssl=tls if scheme == "https" else None)
    store = Store(StoreSettings("evals", f"{scheme}://{HOST}:8333"), KEYS, (await cluster.tunnel()).proxy)
    data = os.urandom(1 << 21)
    await asyncio.to_thread(store.put, "key", data)
    cluster.pods = [pod("second")]
    assert await asyncio.to_thread(store.get, "key") == data


async def test_what_stands_in_the_way_is_told_at_once(cluster):
    cluster.refusal = 403
    with pytest.raises(ProctorError, match="Ask for the right to get and create pods/portforward in storage"):
        await cluster.tunnel()
    with pytest.raises(ProctorError, match="storage/s3 leads to no Pods on port 80"):
        await cluster.tunnel(80)
    cluster.pods.pop()
    with pytest.raises(ProctorError, match=r"has no ready Pod\. `kubectl -n storage describe pods -l app=s3`"):
        await cluster.tunnel()
