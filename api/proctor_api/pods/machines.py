"""The names of architectures, as images and Kubernetes spell them."""

import platform

_BY_MACHINE = {"x86_64": "amd64", "aarch64": "arm64"}


def architecture_of(machine: str) -> str:
    """`machine` is the kernel's name for it."""
    return _BY_MACHINE.get(machine, machine)


def own_architecture() -> str:
    return architecture_of(platform.machine())
