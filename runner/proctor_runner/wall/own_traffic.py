"""Lets the runner's own connections and look-ups through the wall, whichever library makes them."""

import socket
from typing import Any

from proctor_runner.wall.nftables import NO_WALL_REMEDY, RUNNER_MARK, WallError

# The C library asks for these from sockets that cannot be marked, so the DNS proxy knows them by name instead.
names_being_resolved: list[str] = []


def exempt_this_process() -> None:
    """Call before the first connection."""
    try:
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_MARK, RUNNER_MARK)
    except OSError as error:
        raise WallError(f"The runner may not mark its sockets ({error.strerror}). {NO_WALL_REMEDY}") from error
    plain_init, plain_getaddrinfo = socket.socket.__init__, socket.getaddrinfo
    last_answers: dict[str, Any] = {}

    def marked_init(self: socket.socket, *arguments: Any, **options: Any) -> None:
        plain_init(self, *arguments, **options)
        if self.family in (socket.AF_INET, socket.AF_INET6):
            self.setsockopt(socket.SOL_SOCKET, socket.SO_MARK, RUNNER_MARK)

    def announced_getaddrinfo(host: bytes | str | None, *arguments: Any, **options: Any) -> Any:
        name = (host.decode() if isinstance(host, bytes) else host or "").lower().rstrip(".")
        names_being_resolved.append(name)
        question = repr((name, arguments, options))
        try:
            last_answers[question] = plain_getaddrinfo(host, *arguments, **options)
        except socket.gaierror:
            # A sandbox can swamp the DNS proxy, and that must not look like the provider's outage.
            if question not in last_answers:
                raise
        finally:
            names_being_resolved.remove(name)
        return last_answers[question]

    socket.socket.__init__ = marked_init  # type: ignore[method-assign]
    socket.getaddrinfo = announced_getaddrinfo
