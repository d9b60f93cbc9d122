"""What follows from task.toml alone: the time that a task needs, and settings that cannot be honoured."""

import math
from collections.abc import Iterator

from proctor_runner.harbor.tasks import (
    EnvironmentConfig,
    HealthcheckConfig,
    StepConfig,
    TaskConfig,
    VerifierEnvironmentDefinition,
)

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
            numbers.append((f"{section} healthcheck's time", _health_seconds(environment.healthcheck)))
    for step in config.steps or []:
        numbers.append(("[steps.healthcheck]'s time", _health_seconds(step.healthcheck) or None))
    for prefix, part in sections_of(config):
        numbers.append((f"[{prefix}agent] timeout_sec", part.agent.timeout_sec))
        numbers.append((f"[{prefix}verifier] timeout_sec", part.verifier.timeout_sec))
        numbers += [(f"[[{prefix}verifier.collect]] timeout_sec", hook.timeout_sec) for hook in part.verifier.collect]
    return [
        f"task.toml {place} is {number}. Give a finite number above 0."
        for place, number in numbers
        if number is not None and not 0 < number < math.inf
    ]


def _health_seconds(check: HealthcheckConfig | None) -> float:
    if check is None:
        return 0
    # One more round, for the check that may be under way when the start period ends.
    return check.start_period_sec + (check.retries + 1) * (check.timeout_sec + check.interval_sec)


def setup_seconds(config: TaskConfig, verifiers: Verifiers) -> float:
    """To start each sandbox, the verifier's included, and to set up each step."""
    environments = [config.environment, *(verifier.config for verifier in verifiers)]
    seconds = sum(each.build_timeout_sec + _health_seconds(each.healthcheck) for each in environments)
    return seconds + sum(step_setup_seconds(config, step) for step in config.steps or [])


def step_setup_seconds(config: TaskConfig, step: StepConfig) -> float:
    """Harbor gives a step's setup.sh no limit, so it is allowed as long as the sandbox's start."""
    return float(config.environment.build_timeout_sec + _health_seconds(step.healthcheck))


def agent_seconds(config: TaskConfig) -> float | None:
    if not config.steps:
        return config.agent.timeout_sec
    limits = [step.agent.timeout_sec or config.agent.timeout_sec for step in config.steps]
    return None if None in limits else sum(filter(None, limits))


def verifier_seconds(config: TaskConfig) -> float:
    hooks = sum(hook.timeout_sec for hook in config.verifier.collect)
    if not config.steps:
        return config.verifier.timeout_sec + hooks
    # A step that sets no timeout has Harbor's default, not the task's.
    return sum(
        step.verifier.timeout_sec + hooks + sum(hook.timeout_sec for hook in step.verifier.collect)
        for step in config.steps
    )
