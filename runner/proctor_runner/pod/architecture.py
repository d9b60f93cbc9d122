"""A node pulls an image with one manifest whatever it was built for, and our own supervisor runs in it all the same."""

import platform

from proctor_api.ledger.failures import WRONG_ARCHITECTURE, Fault, FaultKind
from proctor_api.mount_paths import BUSYBOX
from proctor_runner.sandbox.container import Container

# Prints the ELF machine of the second program if it differs from the first's, unless the node emulates it.
_FOREIGN_MACHINE = """
machine() { od -An -j18 -N2 -tu2 "$1"; }
[ "$(head -c 4 "$2" | tail -c 3)" = ELF ] && [ "$(machine "$1")" != "$(machine "$2")" ] || exit 0
[ "$("$2" -c 'echo runs' 2>/dev/null)" = runs ] || machine "$2"
"""
_MACHINES = {"21": "ppc64le", "22": "s390x", "40": "arm", "62": "x86_64", "183": "aarch64", "243": "riscv64"}


async def architecture_fault(container: Container, ours: str = BUSYBOX, shell: str = "/bin/sh") -> Fault | None:
    if not (machine := (await container.tool(_FOREIGN_MACHINE, ours, shell)).strip()):
        return None
    message = (
        f"The image {container.image.reference} is for {_MACHINES.get(machine, 'another architecture')}, and this "
        f"node is {platform.machine()}. Create a new EvalRun with an image for these nodes, or with "
        "kubernetes.io/arch in spec.pod.nodeSelector."
    )
    return Fault(kind=FaultKind.MISCONFIGURED, cause=WRONG_ARCHITECTURE, message=message)
