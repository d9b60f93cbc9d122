"""What a sandbox may be given: capabilities, GPUs, and a closed network's settings."""

from typing import Literal, Self, get_args

from pydantic import Field

from proctor_api.base import Model

# Docker's defaults without NET_RAW, which could forge the runner's mark. Each with the kernel's number.
USUAL_CAPABILITIES = {
    "AUDIT_WRITE": 29,
    "CHOWN": 0,
    "DAC_OVERRIDE": 1,
    "FOWNER": 3,
    "FSETID": 4,
    "KILL": 5,
    "MKNOD": 27,
    "NET_BIND_SERVICE": 10,
    "SETFCAP": 31,
    "SETGID": 6,
    "SETPCAP": 8,
    "SETUID": 7,
    "SYS_CHROOT": 18,
}
# The only others that no setting of the wall depends on, and that do not act on the node.
ExtraCapability = Literal["IPC_LOCK", "IPC_OWNER", "SYS_NICE", "SYS_PTRACE", "SYS_RESOURCE"]
EXTRA_CAPABILITIES: tuple[str, ...] = get_args(ExtraCapability)


class GpuSettings(Model):
    resource: str = "nvidia.com/gpu"
    type_label: str = "nvidia.com/gpu.product"
    types: dict[str, list[str]] = Field(default_factory=dict)  # the label's values, by a task's name for the type

    def label_values(self, wanted: list[str]) -> list[str]:
        names = {name.casefold() for name in wanted}
        return sorted({value for name, values in self.types.items() if name.casefold() in names for value in values})


class WallSettings(Model):
    enabled: bool = True
    denied_cidrs: list[str] = Field(default_factory=list)
    allowed_cidrs: list[str] = Field(default_factory=list)

    def denying(self, ranges: list[str]) -> Self:
        return self.model_copy(update={"denied_cidrs": [*self.denied_cidrs, *ranges]})


class SandboxSettings(Model):
    allowed_capabilities: list[ExtraCapability] = Field(default_factory=list)
    gpus: GpuSettings = Field(default_factory=GpuSettings)
    sysctls: bool = True
    use_proxy: bool = False
    use_ca_config_map: bool = False
    use_packages: bool = False
