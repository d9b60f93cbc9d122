"""Whether this machine can hold a cluster at all."""

import os
import sys

from proctor_api.errors import ProctorError
from proctor_cli.local import shell


class MachineError(ProctorError):
    """The local cluster cannot run here, however sound Proctor's source is."""


def require_root_on_linux() -> None:
    if sys.platform != "linux":
        raise MachineError("The local cluster needs Linux. Use a Linux VM, or install the chart in another cluster.")
    if os.geteuid() != 0:
        raise MachineError("The local cluster needs root, for its namespaces and cgroups. Run the command with sudo.")


def check() -> None:
    require_root_on_linux()
    for program in ("apt-get", "nsenter", "setpriv", "unshare"):
        if not shell.is_installed(program):
            raise MachineError(
                f"The local cluster needs Debian 12 or newer, and {program} is missing here. "
                "Use a Debian VM, or install the chart in another cluster."
            )
    if not shell.succeeds(*shell.CONTAINED, "--net", "true"):
        raise MachineError(
            "The local cluster needs mount, PID and network namespaces, and this machine forbids them. Use a VM."
        )
