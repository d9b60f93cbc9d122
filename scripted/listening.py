"""Where the scripted servers listen."""

import socket

from proctor_cli.local import LocalCluster


def listener_in(cluster: LocalCluster) -> socket.socket:
    """Bound to a free port that Pods can reach. The caller closes it."""
    listener = cluster.open_socket()
    listener.bind((cluster.address, 0))
    return listener
