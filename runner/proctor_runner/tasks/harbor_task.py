"""Loading a task with Harbor's own model."""

import difflib
import re
import tomllib
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from proctor_api.errors import RefusedError, describe_invalid, shorten
from proctor_api.reading.files import read_text
from proctor_runner.harbor.tasks import (
    AgentConfig,
    EnvironmentConfig,
    NetworkMode,
    StepConfig,
    Task,
    TaskConfig,
    TaskPaths,
    VerifierConfig,
    VerifierEnvironmentDefinition,
    embedded_env_var_templates,
    get_required_host_vars,
    resolve_verifier_environment_definition,
)

_KNOWN_KEYS = {
    "agent": [*AgentConfig.model_fields],
    "verifier": [*VerifierConfig.model_fields],
    # Harbor still reads these two older names, though they are not fields.
    "environment": [*EnvironmentConfig.model_fields, "memory", "storage"],
    "steps": [*StepConfig.model_fields],
}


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
        problems += _misspelt_keys(tomllib.loads(text), ())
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


def _misspelt_keys(table: object, place: tuple[str, ...]) -> Iterator[str]:
    """Harbor ignores unknown keys. Only near misses are refused, since published tasks may have keys of their own."""
    if not isinstance(table, dict):
        return
    known = _KNOWN_KEYS[place[-1]] if place else [*TaskConfig.model_fields, "version"]
    for key, value in table.items():
        if key in _KNOWN_KEYS and key in known:
            for inner in value if isinstance(value, list) else [value]:
                yield from _misspelt_keys(inner, (*place, key))
        elif key not in known and (near := difflib.get_close_matches(key.lower().replace("-", "_"), known, 1, 0.8)):
            section = "[[steps]] " if place == ("steps",) else f"[{'.'.join(place)}] " if place else ""
            yield f"task.toml {section}{key}: is not a key, and would be ignored. Write {near[0]}, or remove it."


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


def with_defaults(env: dict[str, str]) -> dict[str, str]:
    """Each template replaced by its default."""
    templates = {key: get_required_host_vars({key: value}) for key, value in env.items()}
    return env | {key: found[0][1] or "" for key, found in templates.items() if found}


def unfilled_header_variable(value: str) -> str | None:
    return next((name for name, default in embedded_env_var_templates(value) if default is None), None)
