"""A real Kubernetes cluster, with a registry and an S3 server, on this Linux machine."""

from proctor_cli.local.cluster import LocalCluster
from proctor_cli.local.machine import MachineError
from proctor_cli.local.shell import CommandError

__all__ = ["CommandError", "LocalCluster", "MachineError"]
