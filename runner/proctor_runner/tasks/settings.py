"""Finds the settings of task.toml that cannot be honoured."""

import math
from collections.abc import Iterator

from proctor_runner.harbor.durations import health_seconds
from proctor_runner.harbor.tasks import EnvironmentConfig, StepConfig, TaskConfig, VerifierEnvironmentDefinition

type Verifiers = list[VerifierEnvironmentDefinition]


def environments_of(config: TaskConfig, verifiers: Verifiers) -> Iterator[tuple[str, EnvironmentConfig]]:
    yield "[environment]", config.environment
    if verifiers and config.verifier.environment:
        yield "[verifier.environment]", config.verifier.environment


def sections_of(config: TaskConfig) -> Iterator[tuple[str, TaskConfig | StepConfig]]:
    yield "", config
    yield from (("steps.", step) for step in config.steps or [])


def unsupported(config: TaskConfig, verifiers: Verifiers) -> list[str]:
    causes = []
    for section, environment in environments_of(config, verifiers):
        if environment.os != "linux":
            causes.append(f"{section} os: Proctor runs only Linux tasks")
        if environment.tpu:
            causes.append(f"{section} tpu: Proctor cannot give a task a TPU")
    if config.steps and verifiers:
        causes.append("[[steps]]: a Pod cannot give each step a fresh verifier, so steps must use the shared one")
    return [f"task.toml {cause}. Exclude the task." for cause in causes]


def services_named(config: TaskConfig) -> set[str]:
    """By artifacts and collect hooks."""
    parts = [part for _, part in sections_of(config)]
    names = {item.service for part in parts for item in part.artifacts if not isinstance(item, str) and item.service}
    return names | {hook.service for part in parts for hook in part.verifier.collect}


def impossible_numbers(config: TaskConfig, verifiers: Verifiers) -> list[str]:
    numbers: list[tuple[str, float | None]] = []
    for section, environment in environments_of(config, verifiers):
        keys = ("cpus", "memory_mb", "storage_mb", "build_timeout_sec")
        numbers += [(f"{section} {key}", getattr(environment, key)) for key in keys]
        numbers.append((f"{section} gpus", environment.gpus or None))
        if environment.healthcheck:
            numbers.append((f"{section} healthcheck's time", health_seconds(environment.healthcheck)))
    for step in config.steps or []:
        numbers.append(("[steps.healthcheck]'s time", health_seconds(step.healthcheck) or None))
    for prefix, part in sections_of(config):
        numbers.append((f"[{prefix}agent] timeout_sec", part.agent.timeout_sec))
        numbers.append((f"[{prefix}verifier] timeout_sec", part.verifier.timeout_sec))
        numbers += [(f"[[{prefix}verifier.collect]] timeout_sec", hook.timeout_sec) for hook in part.verifier.collect]
    return [
        f"task.toml {place} is {number}. Give a finite number above 0."
        for place, number in numbers
        if number is not None and not 0 < number < math.inf
    ]
