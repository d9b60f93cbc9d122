"""The watch on Pods, against an API server that gives a list of answers in turn."""

import asyncio
import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from kubernetes import client

from proctor_api.clients.kube_async import AsyncApiServer
from proctor_operator.pods.common import OWNER_LABEL
from proctor_operator.watching import pod_watch


def a_pod(name, version="1", **fields):
    return {"metadata": {"name": name, "resourceVersion": version}} | fields


def page(*names, version="10", more=""):
    return {"metadata": {"resourceVersion": version, "continue": more}, "items": [a_pod(name) for name in names]}


def event(change, body):
    return json.dumps({"type": change, "object": body}) + "\n"


class Service:
    namespace = "evals"

    def __init__(self):
        self.seen = []

    def see(self, watched, body, is_gone):
        if body["metadata"]["name"] == "unreadable":
            raise KeyError("annotations")
        self.seen.append(("-" if is_gone else "") + body["metadata"]["name"])


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(pod_watch, "_RETRY_SECONDS", 0)


async def watch(*answers):
    """What the service saw, and what was asked, up to the first request for which no answer is left."""
    service, requests, answers, done = Service(), [], list(answers), asyncio.Event()

    async def answer(request):
        requests.append(request)
        if not answers:
            done.set()
            return web.Response(status=503)
        given = answers.pop(0)
        if isinstance(given, int):
            return web.Response(status=given)
        return web.json_response(given) if isinstance(given, dict) else web.Response(text=given)

    app = web.Application()
    app.router.add_get("/api/v1/namespaces/evals/pods", answer)
    async with TestServer(app) as server, asyncio.timeout(120), asyncio.TaskGroup() as tasks:
        login = client.Configuration(host=str(server.make_url("")), api_key={"BearerToken": "Bearer expired"})
        login.refresh_api_key_hook = lambda _: login.api_key.update(BearerToken=f"Bearer token-{len(requests)}")
        api = AsyncApiServer("test", login)
        watching = tasks.create_task(pod_watch.PodWatch(service, api).run())
        await done.wait()
        watching.cancel()
    await api.close()
    for number, request in enumerate(requests):
        assert request.headers["Authorization"] == f"Bearer token-{number}"
        assert request.query["labelSelector"] == OWNER_LABEL
    asked = [f"from {r.query['resourceVersion']}" if "watch" in r.query else r.query.get("continue") for r in requests]
    return service.seen, [each or "list" for each in asked]


async def test_it_lists_every_page_and_then_goes_on_from_the_last_version_that_it_saw():
    changes = event("ADDED", a_pod("c", "11")) + event("DELETED", a_pod("a", "12"))
    seen, asked = await watch(page("a", more="next"), page("b"), changes, event("BOOKMARK", a_pod("", "20")))
    assert seen == ["a", "b", "c", "-a"]
    assert asked == ["list", "next", "from 10", "from 12", "from 20"]


@pytest.mark.parametrize("trouble", [401, 403, 429, 503, event("ADDED", a_pod("a", "11"))[:-9]])
async def test_it_outlasts_a_refusal_or_a_cut_event_and_misses_nothing(trouble):
    seen, asked = await watch(503, page(), trouble, event("ADDED", a_pod("a", "11")))
    assert (seen, asked) == (["a"], ["list", "list", "from 10", "from 10", "from 11"])


@pytest.mark.parametrize("trouble", [410, 504, event("ERROR", {"code": 410})])
async def test_it_lists_again_when_the_server_no_longer_knows_the_version(trouble):
    seen, asked = await watch(page(), trouble, page("a", version="30"))
    assert (seen, asked) == (["a"], ["list", "from 10", "list", "from 30"])


async def test_a_listing_that_expires_midway_begins_again():
    _, asked = await watch(page("a", more="next"), 410, page("a", "b", version="30"))
    assert asked == ["list", "next", "list", "from 30"]


async def test_neither_the_largest_pod_nor_an_unreadable_one_hides_the_next():
    pods = a_pod("large", spec="x" * 1_500_000), a_pod("unreadable"), a_pod("next")
    seen, _ = await watch(page(), "".join(event("ADDED", pod) for pod in pods))
    assert seen == ["large", "next"]
