"""Answers all of the Pod's DNS queries, so that names resolve only as far as the phase allows.

It has threads of its own, because the runner's blocking look-ups come through it too.
"""

import contextlib
import socket
import socketserver
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Protocol, Self

from proctor_runner.wall import own_traffic

_UPSTREAM_TIMEOUT_SECONDS = 3
_QUERIES_AT_ONCE = 64
_LARGEST_MESSAGE = 65535


class Gate(Protocol):
    def may_resolve(self, host: str) -> bool: ...
    def resolved(self, host: str, addresses: list[str]) -> None: ...
    def refused(self, host: str) -> None: ...


@dataclass(frozen=True)
class ResolverSettings:
    servers: tuple[str, ...]
    search: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        lines = [line.split() for line in text.splitlines()]
        servers = [line[1] for line in lines if line[:1] == ["nameserver"] and len(line) > 1]
        search = [domain.lower().rstrip(".") for line in lines if line[:1] == ["search"] for domain in line[1:]]
        return cls(tuple(servers), tuple(search))

    def spellings_of(self, name: str) -> list[str]:
        """A queried name, and what was asked for if the resolver added one of its search domains."""
        return [name, *(name.removesuffix(f".{domain}") for domain in self.search if name.endswith(f".{domain}"))]


def _read_framed(stream: BinaryIO) -> bytes:
    return stream.read(int.from_bytes(stream.read(2)))


def _framed(message: bytes) -> bytes:
    return len(message).to_bytes(2) + message


class DnsProxy:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._settings = ResolverSettings.parse(Path("/etc/resolv.conf").read_text())

    @property
    def servers(self) -> tuple[str, ...]:
        return self._settings.servers

    def start(self) -> int:
        """Listen on loopback by UDP and TCP, and return the port."""
        port = self._serve(socketserver.TCPServer, socket.AF_INET, ("127.0.0.1", 0), self._handle_stream)
        self._serve(socketserver.UDPServer, socket.AF_INET, ("127.0.0.1", port), self._handle_datagram)
        if any(":" in server for server in self._settings.servers):
            self._serve(socketserver.TCPServer, socket.AF_INET6, ("::1", port), self._handle_stream)
            self._serve(socketserver.UDPServer, socket.AF_INET6, ("::1", port), self._handle_datagram)
        return port

    def _serve(
        self, kind: type[socketserver.TCPServer], family: int, address: tuple[str, int], handle: Callable[..., None]
    ) -> int:
        slots = threading.BoundedSemaphore(_QUERIES_AT_ONCE)

        class Server(socketserver.ThreadingMixIn, kind):  # type: ignore[valid-type,misc]
            address_family = family
            daemon_threads = True

            def verify_request(self, request: object, client: object) -> bool:
                # A flood from the sandbox must not cost the runner its memory.
                return slots.acquire(blocking=False)

            def finish_request(self, request: object, client: object) -> None:
                try:
                    with contextlib.suppress(OSError):
                        handle(request, client)
                finally:
                    slots.release()

        server = Server(address, None)
        threading.Thread(target=server.serve_forever, args=(3600,), daemon=True).start()
        return int(server.server_address[1])

    def _handle_datagram(self, request: tuple[bytes, socket.socket], client: tuple[str, int]) -> None:
        query, listener = request
        if answer := self._answer(query, socket.SOCK_DGRAM):
            listener.sendto(answer, client)

    def _handle_stream(self, connection: socket.socket, _: object) -> None:
        connection.settimeout(_UPSTREAM_TIMEOUT_SECONDS)
        with connection.makefile("rb") as stream:
            while answer := self._answer(_read_framed(stream), socket.SOCK_STREAM):
                connection.sendall(_framed(answer))

    def _answer(self, wire: bytes, transport: socket.SocketKind) -> bytes | None:
        # Imported late, since most attempts never ask for a name.
        import dns.exception
        import dns.message
        import dns.rcode
        import dns.rdatatype

        try:
            query = dns.message.from_wire(wire)
            (question,) = query.question
        except (dns.exception.DNSException, ValueError):
            return None
        spellings = self._settings.spellings_of(question.name.to_text(omit_final_dot=True).lower())
        host = next(filter(self._gate.may_resolve, reversed(spellings)), None)
        response = dns.message.make_response(query, recursion_available=True)
        if host is None and not any(name in own_traffic.names_being_resolved for name in spellings):
            self._gate.refused(min(spellings, key=len))
            response.set_rcode(dns.rcode.NXDOMAIN)
            return response.to_wire()
        answer = self._ask_upstream(wire, transport)
        if answer is None:
            if host is not None:
                self._gate.resolved(host, [])
            response.set_rcode(dns.rcode.SERVFAIL)
            return response.to_wire()
        if host is not None:
            with contextlib.suppress(dns.exception.DNSException):
                records = dns.message.from_wire(answer).answer
                kinds = (dns.rdatatype.A, dns.rdatatype.AAAA)
                self._gate.resolved(host, [item.to_text() for rows in records if rows.rdtype in kinds for item in rows])
        return answer

    def _ask_upstream(self, query: bytes, transport: socket.SocketKind) -> bytes | None:
        for server in self._settings.servers:
            family = socket.AF_INET6 if ":" in server else socket.AF_INET
            with contextlib.suppress(OSError), socket.socket(family, transport) as upstream:
                upstream.settimeout(_UPSTREAM_TIMEOUT_SECONDS)
                upstream.connect((server, 53))
                if transport == socket.SOCK_DGRAM:
                    upstream.send(query)
                    return upstream.recv(_LARGEST_MESSAGE)
                upstream.sendall(_framed(query))
                with upstream.makefile("rb") as stream:
                    return _read_framed(stream)
        return None
