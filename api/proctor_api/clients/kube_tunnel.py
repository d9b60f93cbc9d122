"""Reaches a Service from outside the cluster, through the API server's forwarding to one of its Pods."""

import asyncio
import socket
import threading
from contextlib import suppress

import aiohttp
from kubernetes.client.rest import should_bypass_proxies

from proctor_api.clients import kube, kube_login
from proctor_api.clients.kube import Json, KubeError
from proctor_api.clients.kube_blocking import ApiServer
from proctor_api.errors import ProctorError

_CHUNK_BYTES = 1 << 16
_OPEN_SECONDS = 30
# Each message starts with the number of its channel. The other channel tells why the connection to the Pod failed.
_DATA = b"\0"
_CONNECT = b"CONNECT "

type _Stream = aiohttp.ClientWebSocketResponse[bool]


class Tunnel:
    """An HTTP proxy on loopback that leads to this one Service, so that requests keep their host's name and its TLS.

    It lasts as long as the process.
    """

    def __init__(self, api: ApiServer, namespace: str, service: str, port: int) -> None:
        self._api, self._namespace, self._service, self._port = api, namespace, service, port
        self._path = self._find_pod()
        self._tls = kube_login.tls_of(api.configuration)
        loop = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, daemon=True).start()
        self.proxy = asyncio.run_coroutine_threadsafe(self._listen(), loop).result()

    def _find_pod(self) -> str:
        name = f"Service {self._namespace}/{self._service}"
        spec = self._api.request("GET", kube.path_of("services", self._namespace, self._service))["spec"]
        target = next((each["targetPort"] for each in spec.get("ports", ()) if each["port"] == self._port), None)
        selector = ",".join(f"{key}={value}" for key, value in spec.get("selector", {}).items())
        if target is None or not selector:
            raise ProctorError(f"{name} leads to no Pods on port {self._port}.")
        for pod in self._api.items(kube.path_of("pods", self._namespace), selector):
            if _is_ready(pod) and (port := _port_number(pod, target)):
                return f"{kube.path_of('pods', self._namespace, pod['metadata']['name'])}/portforward?ports={port}"
        remedy = f"`kubectl -n {self._namespace} describe pods -l {selector}` tells why"
        raise ProctorError(f"{name} has no ready Pod. {remedy}.")

    async def _listen(self) -> str:
        async with _session() as session:  # a refusal is told now, and not later as a connection that broke
            await (await self._open(session)).close()
        listener = socket.create_server(("127.0.0.1", 0))
        self._server = await asyncio.start_server(self._carry, sock=listener)
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    async def _open(self, session: aiohttp.ClientSession) -> _Stream:
        configuration = self._api.configuration
        is_direct = should_bypass_proxies(self._api.address, configuration.no_proxy or "")
        try:
            return await session.ws_connect(
                self._api.address + self._path,
                protocols=["v4.channel.k8s.io"],
                headers=self._api.login_headers(),
                ssl=self._tls,
                server_hostname=configuration.tls_server_name,
                proxy=None if is_direct else configuration.proxy or None,
                timeout=aiohttp.ClientWSTimeout(ws_close=0.1),
            )
        except aiohttp.WSServerHandshakeError as error:
            remedy = f"Ask for the right to get and create pods/portforward in {self._namespace}"
            said = f"{self._api.address} answered {error.status} when asked to forward a port"
            raise KubeError(error.status, "", f"{said}. {remedy}." if error.status == 403 else f"{said}.") from None
        except (aiohttp.ClientError, OSError) as error:
            raise KubeError(0, "Unreachable", f"{self._api.address} forwards no port: {error}.") from None

    async def _open_any_pod(self, session: aiohttp.ClientSession) -> _Stream:
        try:
            return await self._open(session)
        except KubeError:  # the Pod may have been replaced
            self._path = await asyncio.to_thread(self._find_pod)
            return await self._open(session)

    async def _carry(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # Whatever fails, the client sees its connection close, and tries again or says so.
        with suppress(ProctorError, aiohttp.ClientError, OSError, asyncio.IncompleteReadError):
            async with _session() as session, await self._open_any_pod(session) as stream:
                first = await reader.readexactly(len(_CONNECT))
                if first == _CONNECT:
                    await reader.readuntil(b"\r\n\r\n")
                    writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                else:
                    await stream.send_bytes(_DATA + first)
                sending = asyncio.create_task(_send(reader, stream))
                try:
                    await _receive(stream, writer)
                finally:
                    sending.cancel()
        writer.close()


def _session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_OPEN_SECONDS))


async def _send(reader: asyncio.StreamReader, stream: _Stream) -> None:
    with suppress(aiohttp.ClientError, OSError):
        while data := await reader.read(_CHUNK_BYTES):
            await stream.send_bytes(_DATA + data)
    await stream.close()


async def _receive(stream: _Stream, writer: asyncio.StreamWriter) -> None:
    greeted: set[bytes] = set()  # a channel's first message only repeats the port
    async for message in stream:
        if message.type != aiohttp.WSMsgType.BINARY:
            return
        channel, data = message.data[:1], message.data[1:]
        if channel not in greeted:
            greeted.add(channel)
        elif channel == _DATA:
            writer.write(data)
            await writer.drain()
        else:
            return


def _is_ready(pod: Json) -> bool:
    conditions = {each["type"]: each["status"] for each in pod["status"].get("conditions", ())}
    return conditions.get("Ready") == "True" and "deletionTimestamp" not in pod["metadata"]


def _port_number(pod: Json, target: int | str) -> int | None:
    if isinstance(target, int):
        return target
    ports = (port for container in pod["spec"]["containers"] for port in container.get("ports", ()))
    return next((port["containerPort"] for port in ports if port.get("name") == target), None)
