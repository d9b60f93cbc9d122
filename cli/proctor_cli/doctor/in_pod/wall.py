"""Whether the wall's rules take hold on this node, tried on a listener of our own."""

import json
import os
import socket
import subprocess

from proctor_api.errors import ProctorError
from proctor_api.plans.sandboxes import WallSettings
from proctor_cli.doctor import addresses
from proctor_runner.wall import nftables
from proctor_runner.wall.wall import NftablesWall


def examine(settings: WallSettings) -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        wall = NftablesWall(settings)
        wall.apply("doctor", nftables.CLOSED)
        was_open = _connects(port)
        # All of a Pod's own addresses are open to it, so one rule sends this port the way of outside traffic.
        detour = (
            f"insert rule {nftables.TABLE} outgoing tcp dport {port} meta mark != {nftables.RUNNER_MARK} goto phase"
        )
        subprocess.run(["/usr/sbin/nft", detour], check=True)
        faults = {
            "loopback is closed, where the gateway would be": not was_open,
            "a sandbox's connection got through": _connects(port),
            "the runner's own connection was refused": not _connects(port, mark=nftables.RUNNER_MARK),
            "the refusal was not logged": port not in (json.loads(line)["port"] for line in wall.log().splitlines()),
        }
    if found := [fault for fault, holds in faults.items() if holds]:
        raise ProctorError(f"The wall's rules were accepted, but {' and '.join(found)}. {nftables.NO_WALL_REMEDY}")
    of_cluster = addresses.examine(settings, os.environ)
    return f"Its rules refused and logged a sandbox's connection, and let the runner's through. {of_cluster}"


def _connects(port: int, mark: int = 0) -> bool:
    with socket.socket() as client:
        client.settimeout(5)
        try:
            if mark:
                client.setsockopt(socket.SOL_SOCKET, socket.SO_MARK, mark)
            client.connect(("127.0.0.1", port))
        except OSError:
            return False
        return True
