"""What a compose file leaves to its images: health checks and ports."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

from proctor_api.errors import RefusedError
from proctor_api.plans.prepared import ComposeSettings, HealthCheck, Sandbox
from proctor_runner.images.registries import Resolved
from proctor_runner.tasks.compose.container import health_command
from proctor_runner.tasks.compose.file import COMPOSE_PATH
from proctor_runner.tasks.compose.services import port_clash

_DURATIONS = {
    "Interval": "interval_seconds",
    "Timeout": "timeout_seconds",
    "StartPeriod": "start_period_seconds",
    "StartInterval": "start_interval_seconds",
}


def completed(settings: ComposeSettings, config: dict[str, Any]) -> ComposeSettings:
    own = config.get("Healthcheck") or {}
    fields: dict[str, Any] = {name: own[key] / 1e9 for key, name in _DURATIONS.items() if own.get(key)}
    if own.get("Retries"):
        fields["retries"] = own["Retries"]
    if settings.health_check:
        fields |= settings.health_check.model_dump(by_alias=False, exclude_unset=True)
    if "command" not in fields:
        fields["command"] = health_command(own.get("Test") or ["NONE"])
    return settings.model_copy(update={"health_check": HealthCheck(**fields) if fields["command"] else None})


def check(containers: Mapping[str, Sandbox], images: Mapping[str, Resolved]) -> None:
    settings = {name: sandbox.compose for name, sandbox in containers.items() if sandbox.compose}
    for name, each in settings.items():
        if name != "main" and not containers[name].start_command:
            raise RefusedError(f"{COMPOSE_PATH} services.{name}: neither it nor its image has a command. Give it one.")
        for other, condition in each.depends_on.items():
            if condition == "healthy" and settings[other].health_check is None:
                raise RefusedError(
                    f"{COMPOSE_PATH} services.{name}.depends_on: {other} has no health check to wait for. Give it one."
                )

    def ports(name: str) -> set[str]:
        # main usually runs nothing, whatever its image exposes.
        if (named := settings[name].ports) is not None or name == "main":
            return set(named or [])
        exposed = images[containers[name].image.reference].config.get("ExposedPorts") or {}
        return {port if "/" in port else f"{port}/tcp" for port in exposed}

    for one, other in combinations(settings, 2):
        if shared := sorted(ports(one) & ports(other)):
            raise RefusedError(f"{COMPOSE_PATH} {port_clash(one, other, shared[0])}")
