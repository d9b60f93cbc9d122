"""Keeps a Dockerfile's steps from private networks, and from the addresses at which clouds hand out identities.

The rules belong to the Pod's network, so they outlast the container that sets them. The builder cannot change them.
"""

import os
import socket
from collections.abc import Mapping

from proctor_api.plans.builds import BuildOrder
from proctor_runner import programs
from proctor_runner.jobs.builds.handover import UnfitNodeError
from proctor_runner.outbound import server_url
from proctor_runner.wall import nftables

_SERVER_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "PIP_INDEX_URL", "NPM_CONFIG_REGISTRY")


def servers_in(env: Mapping[str, str]) -> list[tuple[str, int]]:
    """The addresses and ports of the chart's proxies and indexes, which a build is told to use."""
    servers = set()
    for name in filter(env.get, _SERVER_VARIABLES):
        try:
            url = server_url(env[name])
            found = socket.getaddrinfo(url.host, url.port, type=socket.SOCK_STREAM)
        except (OSError, ValueError):
            # No fault, since behind a proxy an index's name need not resolve.
            print(f"The host of {name} has no address here, so none is opened for it.", flush=True)
        else:
            servers |= {(str(place[0]), int(place[1])) for *_, place in found}
    return sorted(servers)


def close(order: BuildOrder) -> None:
    if order.wall.enabled:
        _nft(nftables.build_ruleset(order.wall, servers_in(os.environ)))
        print(_nft(f"list table {nftables.TABLE}\n"), flush=True)


def lift(order: BuildOrder) -> None:
    if order.wall.enabled:
        _nft(nftables.NO_RULES)


def _nft(script: str) -> str:
    try:
        return programs.run(["/usr/sbin/nft", "-f", "-"], given=script.encode(), timeout=60).decode()
    except programs.ProgramError as error:
        raise UnfitNodeError(
            f"Private and metadata addresses cannot be closed to the Dockerfile's steps: {str(error)[:300]}. That "
            "takes NET_ADMIN and a kernel with nftables. Where builds have no identity to lose, or a NetworkPolicy "
            "closes those addresses, set the chart's builds.wall to false."
        ) from None
