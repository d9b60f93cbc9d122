"""Limits that a Pod got from its cluster, as from a LimitRange, and not from its task."""

from collections.abc import Mapping

from proctor_api.ledger.failures import Fault, FaultKind
from proctor_api.ledger.records import ImposedLimit
from proctor_api.resources import GROUP

# JSON: by container, the limits that were planned. The runner has it in a variable too.
PLANNED_ANNOTATION = f"{GROUP}/planned-limits"
PLANNED_VARIABLE = "PROCTOR_POD_LIMITS"
# Likewise, the limits that the operator gave it for the sake of the namespace's rules.
GIVEN_VARIABLE = "PROCTOR_POD_GIVEN_LIMITS"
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


def raised(planned: Limits, got: Limits) -> dict[str, float]:
    """Those above what the task states, as by a LimitRange's minimum."""
    return {name: amount for name, amount in got.items() if name in planned and amount * _ROUNDING > planned[name]}


def is_no_higher(amount: float, other: float) -> bool:
    return amount * _ROUNDING <= other


def spelled(resource: str, amount: float) -> str:
    return f"{amount:g} CPUs" if resource == CPU else f"{amount / (1 << 20):.0f} MiB of {resource}"


def disclosure(container: str, resource: str, amount: float) -> str:
    limit = spelled(resource, amount)
    return f"The cluster limited the container {container} to {limit}, which the task did not ask for."


def fault_of(container: str, resource: str, amount: float) -> Fault:
    remedy = (
        "It is not paid for again until the namespace's LimitRange, quota or policy gives it more, or you run "
        "`proctor retry`. Or state the need in task.toml or the chart's runner.resources."
    )
    message = f"{disclosure(container, resource, amount)} That was not enough. {remedy}"
    limit = ImposedLimit(container=container, resource=resource, amount=amount)
    return Fault(kind=FaultKind.MISCONFIGURED, cause=LIMIT_IMPOSED, message=message, imposed_limit=limit)
