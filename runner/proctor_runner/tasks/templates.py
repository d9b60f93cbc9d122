"""`${VAR}` in task.toml. Harbor fills it from the host's environment, and an attempt has no such host."""

import re

from proctor_api.resources.suite import Benchmark
from proctor_runner.harbor.tasks import TaskConfig
from proctor_runner.tasks.given import PROTOCOL_OF, SECRET_REMEDY, Given
from proctor_runner.tasks.harbor_task import unfilled_header_variables, unfilled_variable
from proctor_runner.tasks.settings import Verifiers, environments_of, sections_of


def verifier_problems(benchmark: Benchmark) -> list[str]:
    """Each starts with a field of the benchmark."""
    if (given := benchmark.verifier) is None:
        return []
    problems = []
    for key, value in given.env.items():
        variable = unfilled_variable(value)
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", key):
            problems.append(f"verifier.env: {key!r} cannot name a variable. Use letters, digits and _.")
        elif key in given.model_variables():
            problems.append(f"verifier.env.{key}: Proctor sets it from verifier.model. Remove it.")
        elif variable and variable not in {*given.model_variables(), *Given.by(benchmark).secrets}:
            problems.append(f"verifier.env.{key}: nothing fills ${{{variable}}}. Write the value itself.")
    return problems


def task_problems(config: TaskConfig, verifiers: Verifiers, given: Given) -> list[str]:
    tables = {f"{section[:-1]}.env]": environment.env for section, environment in environments_of(config, verifiers)}
    tables["[solution.env]"] = config.solution.env
    wanted = [
        (f"{section} {key}", unfilled_variable(value))
        for section, table in tables.items()
        for key, value in table.items()
    ]
    wanted += [
        (f"[[environment.mcp_servers]] header {key}", variable)
        for server in config.environment.mcp_servers
        for key, value in server.headers.items()
        for variable in unfilled_header_variables(value)
    ]
    problems = [
        f"task.toml {place}: nothing fills ${{{variable}}}. {SECRET_REMEDY}, or a default as ${{{variable}:-value}}."
        for place, variable in wanted
        if variable and not given.supplies(variable)
    ]
    known = {*given.verifier.env, *given.verifier.model_variables()} if given.verifier else set()
    for prefix, section in sections_of(config):
        for key, value in section.verifier.env.items():
            if (variable := unfilled_variable(value)) and not known & {key, variable} and not given.supplies(variable):
                remedy = _verifier_remedy(variable)
                problems.append(f"task.toml [{prefix}verifier.env] {key}: nothing fills ${{{variable}}}. {remedy}")
    return problems


def _verifier_remedy(variable: str) -> str:
    if variable in PROTOCOL_OF:
        return f"Give the benchmark a verifier.model whose protocol is {PROTOCOL_OF[variable]}."
    return f"Set {variable} in the benchmark's verifier.env, or in its secrets."
