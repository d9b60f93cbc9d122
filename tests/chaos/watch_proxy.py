"""Carries the operator's watches to the API server, still encrypted, and cuts or delays them."""

import asyncio
from contextlib import suppress

from tests.chaos.listeners import wait_until

# The watches go to this name. The operator's other requests go to the Service's address, and so pass by.
API_NAME, API_PORT = "kubernetes.default.svc", 443


class WatchProxy:
    def __init__(self, address, port):
        self._upstream = (address, port)
        self.clients = set()
        self.is_stale = False
        self.withheld_bytes = 0

    async def cut(self):
        """Drops every connection, with whatever it has not delivered, and returns how many there were."""
        clients, self.clients = self.clients, set()
        for client in clients:
            client.transport.abort()
        return len(clients)

    async def handle(self, from_client, client):
        self.clients.add(client)
        with suppress(OSError, asyncio.CancelledError):
            from_server, server = await asyncio.open_connection(*self._upstream)
            await asyncio.gather(self._carry(from_client, server), self._carry(from_server, client))
        self.clients.discard(client)
        client.close()

    async def _carry(self, reader, writer):
        try:
            while data := await reader.read(1 << 16):
                if self.is_stale and writer in self.clients:
                    self.withheld_bytes += len(data)
                    await wait_until(lambda: not self.is_stale)
                writer.write(data)
                await writer.drain()
        finally:
            writer.close()
