"""Limits that a Pod got from its cluster, as from a LimitRange, and not from its task."""

from collections.abc import Mapping

from proctor_api.ledger.failures import Fault, FaultKind
from proctor_api.resources import GROUP

# JSON: by container, the limits that were planned. The runner has it in a variable too.
PLANNED_ANNOTATION = f"{GROUP}/planned-limits"
PLANNED_VARIABLE = "PROCTOR_POD_LIMITS"
LIMIT_IMPOSED = "LimitImposed"
CPU, MEMORY, DISK = "cpu", "memory", "ephemeral-storage"

type Limits = Mapping[str, float]  # by resource, in cores or bytes

_ROUNDING = 0.99


def imposed(planned: Limits, got: Limits) -> dict[str, float]:
    return {
        name: amount
        for name, amount in got.items()
        if name in (CPU, MEMORY, DISK) and (name not in planned or amount < planned[name] * _ROUNDING)
    }


def disclosure(container: str, resource: str, amount: float) -> str:
    limit = f"{amount:g} CPUs" if resource == CPU else f"{amount / (1 << 20):.0f} MiB of {resource}"
    return f"The cluster limited the container {container} to {limit}, which the task did not ask for."


def fault_of(container: str, resource: str, amount: float) -> Fault:
    remedy = "Raise or remove the default in the namespace's LimitRange or policy, or state the need in task.toml."
    message = f"{disclosure(container, resource, amount)} That was not enough. {remedy}"
    return Fault(kind=FaultKind.MISCONFIGURED, cause=LIMIT_IMPOSED, message=message)
