"""Keeps a Dockerfile's steps from the addresses at which clouds hand out the node's and the Pod's identity.

The rules belong to the Pod's network, so they outlast the container that sets them. The builder cannot change them.
"""

from proctor_api.plans.builds import BuildOrder
from proctor_runner import programs
from proctor_runner.jobs.builds.handover import UnfitNodeError
from proctor_runner.wall import nftables


def close(order: BuildOrder) -> None:
    if order.is_walled:
        _nft(nftables.metadata_ruleset())
        print(_nft(f"list table {nftables.TABLE}\n"), flush=True)


def lift(order: BuildOrder) -> None:
    if order.is_walled:
        _nft(nftables.NO_RULES)


def _nft(script: str) -> str:
    try:
        return programs.run(["/usr/sbin/nft", "-f", "-"], given=script.encode(), timeout=60).decode()
    except programs.ProgramError as error:
        raise UnfitNodeError(
            f"The cloud's metadata addresses cannot be closed to the Dockerfile's steps: {str(error)[:300]}. That "
            "takes NET_ADMIN and a kernel with nftables. Where builds have no identity to lose, or a NetworkPolicy "
            "closes those addresses, set the chart's builds.wall to false."
        ) from None
