"""Kopf, as we set it up, against an API server that is restarting."""

import asyncio
import json

import kopf
from aiohttp import web
from aiohttp.test_utils import TestServer

from proctor_api.clients.kube import KubeError
from proctor_api.resources import API_VERSION, GROUP
from proctor_api.resources.kinds import KINDS
from proctor_operator.watching import handlers

RUN = {"apiVersion": API_VERSION, "kind": "EvalRun", "metadata": {"name": "pilot", "namespace": "evals", "uid": "1"}}
# More of each than Kopf would put up with by itself.
TROUBLES = [401] * 5 + [503] * 12 + [403] * 12 + ["cut", "expired"]


def served(*plurals):
    fields = {"kind": "Any", "singularName": "", "namespaced": True, "verbs": ["list", "watch", "patch"]}
    return {"resources": [{"name": plural} | fields for plural in plurals]}


DISCOVERY = {
    "/api": {"versions": ["v1"]},
    "/api/v1": served("namespaces"),
    "/apis": {"groups": [{"name": GROUP, "preferredVersion": (ours := {"version": "v1alpha1"}), "versions": [ours]}]},
    f"/apis/{API_VERSION}": served("evalruns"),
}


def api_server(troubles):
    async def answer(request):
        if "watch" not in request.query:
            return web.json_response(DISCOVERY.get(request.path, {"metadata": {"resourceVersion": "1"}, "items": []}))
        trouble = troubles.pop(0) if troubles else None
        if isinstance(trouble, int):
            return web.json_response({"kind": "Status", "code": trouble}, status=trouble)
        stream = web.StreamResponse()
        await stream.prepare(request)
        if trouble == "cut":
            request.transport.abort()
            return stream
        event = {"type": "ERROR", "object": {"code": 410}} if trouble else {"type": "ADDED", "object": RUN}
        await stream.write(json.dumps(event).encode() + b"\n")
        return stream

    app = web.Application()
    app.router.add_get("/{path:.*}", answer)
    return TestServer(app)


async def test_the_watches_outlast_refused_tokens_errors_and_cut_connections(monkeypatch):
    seen, stop, troubles = [], asyncio.Event(), list(TROUBLES)

    class Service:
        def see(self, watched, body, is_gone):
            seen.append((watched.plural, body["metadata"]["name"], is_gone))
            stop.set()

    async with api_server(troubles) as server, asyncio.timeout(120):
        login = kopf.ConnectionInfo(server=str(server.make_url("")), token="placeholder")
        monkeypatch.setattr(kopf, "login_with_service_account", lambda **_: login)
        monkeypatch.setattr(handlers, "_RETRY_SECONDS", 0)
        registry, settings = handlers.build_registry({"evals": Service()}), handlers.build_settings()
        tasks = await kopf.spawn_tasks(
            registry=registry, settings=settings, namespaces=["evals"], standalone=True, stop_flag=stop
        )
        await kopf.run_tasks(tasks, ignored=asyncio.all_tasks() - set(tasks))
    assert (troubles, seen[0]) == ([], ("evalruns", "pilot", False))


async def test_the_watches_begin_only_when_every_crd_is_served(monkeypatch, caplog):
    plurals = [kind.plural for kind in KINDS]
    answers = [KubeError(404, "NotFound", "no such group"), served(*plurals[:-1]), served(*plurals)]

    class Cluster:
        async def request(self, *_):
            if isinstance(answer := answers.pop(0), KubeError):
                raise answer
            return answer

    monkeypatch.setattr(handlers, "_RETRY_SECONDS", 0)
    await handlers.wait_for_definitions(Cluster())
    assert answers == []
    assert f"{plurals[-1]} not found" in caplog.messages[-1]
