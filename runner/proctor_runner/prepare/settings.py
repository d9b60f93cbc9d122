"""What follows from task.toml alone: the time that a task needs, and settings that cannot be honoured."""

import math
from collections.abc import Iterator

from proctor_runner.prepare import harbor_task
from proctor_runner.prepare.harbor_task import (
    EnvironmentConfig,
    HealthcheckConfig,
    StepConfig,
    TaskConfig,
    VerifierEnvironmentDefinition,
)

type Verifiers = list[VerifierEnvironmentDefinition]


def _environments(config: TaskConfig, verifiers: Verifiers) -> Iterator[tuple[str, EnvironmentConfig]]:
    yield "[environment]", config.environment
    if verifiers and config.verifier.environment:
        yield "[verifier.environment]", config.verifier.environment


def _sections(config: TaskConfig) -> Iterator[tuple[str, TaskConfig | StepConfig]]:
    yield "", config
    yield from (("steps.", step) for step in config.steps or [])


def unsupported(config: TaskConfig, verifiers: Verifiers) -> list[str]:
    causes = []
    for section, environment in _environments(config, verifiers):
        if environment.os != "linux":
            causes.append(f"{section} os: Proctor runs only Linux tasks")
        if environment.tpu:
            causes.append(f"{section} tpu: Proctor cannot give a task a TPU")
        if environment.gpus:
            causes.append(f"{section} gpus: Proctor cannot give a task a GPU yet")
    if config.steps:
        causes.append("[[steps]]: Proctor cannot run multi-step tasks yet")
    return [f"task.toml {cause}. Exclude the task." for cause in causes]


def unfilled_templates(config: TaskConfig, verifiers: Verifiers) -> list[str]:
    """Harbor fills `${VAR}` from the host's environment, and an attempt has no such host."""
    tables = {f"{section[:-1]}.env]": environment.env for section, environment in _environments(config, verifiers)}
    tables["[solution.env]"] = config.solution.env
    wanted = [
        (f"{section} {key}", harbor_task.unfilled_variable(value))
        for section, table in tables.items()
        for key, value in table.items()
    ]
    wanted += [
        (f"[{prefix}verifier.env] {key}", harbor_task.unfilled_variable(value))
        for prefix, section in _sections(config)
        for key, value in section.verifier.env.items()
    ]
    wanted += [
        (f"[[environment.mcp_servers]] header {key}", harbor_task.unfilled_header_variable(value))
        for server in config.environment.mcp_servers
        for key, value in server.headers.items()
    ]
    return [
        f"task.toml {place}: nothing fills ${{{variable}}}. Write a value, or a default as ${{{variable}:-value}}."
        for place, variable in wanted
        if variable
    ]


def impossible_numbers(config: TaskConfig, verifiers: Verifiers) -> list[str]:
    numbers: list[tuple[str, float | None]] = []
    for section, environment in _environments(config, verifiers):
        keys = ("cpus", "memory_mb", "storage_mb", "build_timeout_sec")
        numbers += [(f"{section} {key}", getattr(environment, key)) for key in keys]
        if environment.healthcheck:
            numbers.append((f"{section} healthcheck's time", _health_seconds(environment.healthcheck)))
    for prefix, part in _sections(config):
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
    """To start each sandbox, the verifier's included."""
    environments = [config.environment, *(verifier.config for verifier in verifiers)]
    return sum(each.build_timeout_sec + _health_seconds(each.healthcheck) for each in environments)


def agent_seconds(config: TaskConfig) -> float | None:
    return config.agent.timeout_sec


def verifier_seconds(config: TaskConfig) -> float:
    return config.verifier.timeout_sec + sum(hook.timeout_sec for hook in config.verifier.collect)
