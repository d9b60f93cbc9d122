"""The API server through aiohttp and nothing else: the baselines' client, and the simulated node's."""

import asyncio
import base64
import json
import ssl
import tempfile
from contextlib import asynccontextmanager
from http import HTTPStatus

import aiohttp
import yaml

# We have fallen too far behind the API server's cache, or the cache behind etcd.
_START_AGAIN = (HTTPStatus.GONE, HTTPStatus.GATEWAY_TIMEOUT)


class BareClient:
    def __init__(self, session):
        self._session = session

    async def send(self, method, path, body=None):
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        async with self._session.request(method, path, json=body, headers=headers) as response:
            data = await response.read()
            assert response.ok, f"{method} {path}: {data[:500]}"
            return data

    async def get(self, path):
        return json.loads(await self.send("GET", path))

    async def watch(self, path, **query):
        """Events from now on, and an ADDED for each object that is there. A watch that is cut goes on.

        One that cannot go on starts again, so an object may be ADDED twice.
        """
        while True:
            async with self._session.get(path, params={"watch": "1", **query}) as response:
                assert response.ok, f"watching {path}: {await response.text()}"
                async for line in response.content:
                    event = json.loads(line)
                    if event["type"] == "ERROR" and event["object"]["code"] in _START_AGAIN:
                        query.pop("resourceVersion", None)
                        break
                    assert event["type"] != "ERROR", event
                    query["resourceVersion"] = event["object"]["metadata"]["resourceVersion"]
                    yield event["type"], event["object"]


@asynccontextmanager
async def bare_client(cluster):
    config = yaml.safe_load(cluster.kubeconfig.read_text())
    server, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    tls = ssl.create_default_context(cadata=base64.b64decode(server["certificate-authority-data"]).decode())
    with tempfile.NamedTemporaryFile() as identity:
        identity.write(base64.b64decode(user["client-certificate-data"]) + base64.b64decode(user["client-key-data"]))
        identity.flush()
        tls.load_cert_chain(identity.name)
    connector, forever = aiohttp.TCPConnector(ssl=tls), aiohttp.ClientTimeout(total=None)
    async with aiohttp.ClientSession(server["server"], connector=connector, timeout=forever, read_bufsize=1 << 21) as s:
        yield BareClient(s)


async def for_each(items, action, at_once):
    remaining = iter(items)

    async def drain():
        for item in remaining:
            await action(item)

    await asyncio.gather(*(drain() for _ in range(at_once)))
