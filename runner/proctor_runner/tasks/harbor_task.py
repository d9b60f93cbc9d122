"""Loading a task with Harbor's own model."""

import re
import tomllib
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path

from pydantic import ValidationError

from proctor_api.errors import RefusedError, describe_invalid, shorten
from proctor_api.plans.prepared import secret_mark
from proctor_api.reading.files import read_text
from proctor_runner.harbor.tasks import (
    NetworkMode,
    StepConfig,
    Task,
    TaskConfig,
    TaskPaths,
    VerifierEnvironmentDefinition,
    embedded_env_var_templates,
    get_required_host_vars,
    resolve_verifier_environment_definition,
)
from proctor_runner.tasks.misplaced_keys import key_problems


def read_config(folder: Path, problems: list[str]) -> TaskConfig | None:
    if not (folder / "task.toml").exists():
        near = sorted(path.name for path in folder.iterdir() if path.name.lower().startswith(("task.toml", "task.y")))
        remedy = f"Turn {near[0]} into one" if near else "Add one"
        problems.append(f"looks like a task but has no task.toml. {remedy}, or exclude the folder.")
        return None
    text = read_text(folder, "task.toml")
    if not text.strip():
        raise RefusedError("task.toml is empty. Write the task's settings there, or exclude the task.")
    try:
        problems += key_problems(tomllib.loads(text), has_dockerfile=(folder / "environment/Dockerfile").exists())
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return TaskConfig.model_validate_toml(text)
    except tomllib.TOMLDecodeError as error:
        if match := re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error)):
            # Quoted so that a character that looks like a space shows.
            line = shorten(text.split("\n")[int(match[2]) - 1], 60)
            problems.append(f"task.toml line {match[2]}: {match[1]} in {line!r}. Correct the TOML.")
        else:
            problems.append(f"task.toml: {error}. Correct the TOML.")
    except ValidationError as error:
        problems.extend(f"task.toml: {line.rstrip('.')}. Correct the value." for line in describe_invalid(error))
    except (ArithmeticError, TypeError) as error:
        problems.append(f"task.toml: Harbor cannot read it ({error}). Check the sizes and numbers in it.")
    return None


def check_loads(folder: Path) -> None:
    """The test that an attempt's Trial will make."""
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            Task(folder)
    except UnicodeDecodeError as error:
        raise RefusedError(f"Harbor cannot read a file as {error.encoding}. Use UTF-8, and set PYTHONUTF8=1.") from None
    except (OSError, ValueError, RuntimeError) as error:
        cause = str(error).replace(f"Task directory {folder}", "the folder").replace(f"{folder}/", "")
        cause = re.sub(r"declares \[environment\]\.os = 'linux' but ", "", cause)
        raise RefusedError(f"{cause.rstrip('.')}. Complete the task, or exclude it.") from None


def separate_verifiers(folder: Path, config: TaskConfig) -> list[VerifierEnvironmentDefinition]:
    """One for the task, or for each step, unless it shares the agent's sandbox."""
    steps: Sequence[StepConfig | None] = config.steps or []
    definitions = [
        resolve_verifier_environment_definition(config, TaskPaths(folder), step, validate_inputs=False)
        for step in steps or [None]
    ]
    return [definition for definition in definitions if definition]


def needs_wall(config: TaskConfig, verifiers: list[VerifierEnvironmentDefinition]) -> bool:
    modes: list[NetworkMode | None] = [config.environment.network_mode]
    modes += [verifier.config.network_mode for verifier in verifiers]
    steps: Sequence[StepConfig | TaskConfig] = config.steps or []
    for step in steps or [config]:
        modes.append(step.agent.network_mode or config.agent.network_mode)
        modes.append(step.verifier.network_mode or config.verifier.network_mode)
    return any(mode not in (None, NetworkMode.PUBLIC) for mode in modes)


def has_closed_setup(config: TaskConfig) -> bool:
    return bool(config.environment.network_mode != NetworkMode.PUBLIC)


def unfilled_variable(value: str) -> str | None:
    """The variable that an env value asks of the host, if it gives no default."""
    return next((name for name, default in get_required_host_vars({"": value}) if default is None), None)


def with_defaults(env: dict[str, str], secrets: Collection[str]) -> dict[str, str]:
    """Each template replaced by the mark of its secret, or else by its default."""
    return env | {
        key: secret_mark(name) if name in secrets else default or ""
        for key, value in env.items()
        for name, default in get_required_host_vars({key: value})
    }


def unfilled_header_variables(value: str) -> list[str]:
    return [name for name, default in embedded_env_var_templates(value) if default is None]
