"""Slips of the hand in task.toml, whose unknown keys Harbor ignores.

Published tasks have keys of their own, so only those are refused that plainly stand for a known one.
"""

import difflib
import re
from collections.abc import Collection, Iterator
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.alias_generators import to_snake

from proctor_runner.harbor.tasks import (
    AgentConfig,
    EnvironmentConfig,
    SolutionConfig,
    StepConfig,
    TaskConfig,
    VerifierConfig,
)

type Table = dict[str, Any]

# Harbor still reads these sizes, though they are not fields, but only if they are text such as "2G".
_OLDER_SIZES = ("memory", "storage")
_TABLES: dict[str, type[BaseModel]] = {
    "at the top, before any table": TaskConfig,
    "in [environment]": EnvironmentConfig,
    "in [agent]": AgentConfig,
    "in [verifier]": VerifierConfig,
    "in [solution]": SolutionConfig,
    "in [[steps]]": StepConfig,
}
# These only describe a task, so it runs the same wherever they stand.
_DESCRIPTIVE = ("metadata", "name", "schema_version", "source", "task")
_HOMES = {
    key: [where for where, other in _TABLES.items() if key in other.model_fields]
    for model in _TABLES.values()
    for key in model.model_fields
    if key not in _DESCRIPTIVE
}
# In a table that may hold anything, a word such as `user` or `os` proves nothing.
_UNMISTAKABLE = {*(key for key in _HOMES if "_" in key), "artifacts", "cpus", "gpus", "workdir"}
_UNITS = re.compile(r"_(in_)?(m?s|secs?|seconds?|m|mins?|minutes?|h|hours?|[kmgt]i?b?|bytes)$")
_OTHER_WORDS = {
    word: key
    for key, words in {
        "allowed_hosts": ("allowlist", "allowed_domains"),
        "cpus": ("num_cpus", "cpu_count"),
        "gpus": ("num_gpus", "gpu_count"),
        "memory_mb": ("ram", "memory_limit"),
        "network_mode": ("no_network", "network_policy"),
        "storage_mb": ("disk",),
        "timeout_sec": ("time_limit",),
        "workdir": ("working_dir",),
    }.items()
    for word in words
}


def key_problems(data: Table, *, has_dockerfile: bool) -> list[str]:
    # Beside a Dockerfile these note its base, which as a setting would take the place of the task's own image.
    harmless = {("environment", "image"), ("metadata", "docker_image")} if has_dockerfile else set()
    return list(_Search(data, harmless).problems(data, TaskConfig, "", ()))


class _Search:
    def __init__(self, data: Table, harmless: Collection[tuple[str, ...]]) -> None:
        self._harmless = harmless
        tables = [data, *(table for name in TaskConfig.model_fields.keys() - {"metadata"} for table in _in(data, name))]
        self._in_effect = [pair for table in tables for pair in table.items()]

    def problems(
        self, table: Table, model: type[BaseModel] | None, header: str, place: tuple[str, ...]
    ) -> Iterator[str]:
        """`model` is None in a table that may hold any key."""
        if model:
            model.model_rebuild()  # Harbor names some tables' models before it defines them
        for key, value in table.items():
            field = model.model_fields.get(key) if model else None
            remedy = None if field else _remedy(key, value, model) if model else self._remedy_among_data(key, value)
            if remedy and (*place, key) not in self._harmless:
                yield f"task.toml {header}{key}: {remedy}, or remove it."
            elif model:
                name = ".".join((*place, key))
                inner_header = f"[[{name}]] " if isinstance(value, list) else f"[{name}] "
                for inner in _in(table, key):
                    yield from self.problems(inner, field and _model_in(field.annotation), inner_header, (*place, key))

    def _remedy_among_data(self, key: str, value: object) -> str | None:
        """[metadata] may repeat a setting."""
        return _moved(key, key) if key in _UNMISTAKABLE and (key, value) not in self._in_effect else None


def _in(table: Table, key: str) -> list[Table]:
    value = table.get(key)
    return [inner for inner in (value if isinstance(value, list) else [value]) if isinstance(inner, dict)]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _remedy(key: str, value: object, model: type[BaseModel]) -> str | None:
    if model is EnvironmentConfig and key in _OLDER_SIZES:
        return None if isinstance(value, str) else f"has no unit, and would be ignored. Write {key}_mb"
    if key in _HOMES:
        is_of_verifier = model is VerifierConfig and key in EnvironmentConfig.model_fields
        return _moved(key, key) + (" or in [verifier.environment]" if is_of_verifier else "")
    if key in (*_DESCRIPTIVE, "version"):
        return None
    written = to_snake(key.replace(" ", "_"))
    own = [name for name in model.model_fields if model is not TaskConfig or name not in _DESCRIPTIVE]
    if meant := _meant(written, own):
        return f"is not a key, and would be ignored. Write {' or '.join(meant)}"
    table, _, rest = written.removeprefix("max_").partition("_")
    if (home := _TABLES.get(f"in [{table}]")) and (meant := _meant(rest, list(home.model_fields))):
        return f"is not a key, and would be ignored. Write {' or '.join(meant)} in [{table}]"
    return next((_moved(key, each) for each in _meant(written, list(_HOMES))), None)


def _moved(key: str, meant: str) -> str:
    what = "is in the wrong table" if key == meant else "is not a key"
    return f"{what}, and would be ignored. Write {meant} {' or '.join(_HOMES[meant])}"


def _meant(written: str, known: list[str]) -> list[str]:
    stem, by_stem = _UNITS.sub("", written), {_UNITS.sub("", key): key for key in known}
    if (key := by_stem.get(stem) or _OTHER_WORDS.get(stem)) and key in known:
        return [key]
    return (
        difflib.get_close_matches(written, known, 1, 0.8)
        or [key for key in known if _is_short_for(stem, key)]
        or [by_stem[near] for near in difflib.get_close_matches(stem, by_stem, 1, 0.8)]
    )


def _is_short_for(stem: str, key: str) -> bool:
    """Each of its words starts one of the key's, in order: `net_mode`, `mem` or `hosts`."""
    words = iter(key.split("_"))
    return len(stem) >= 3 and all(any(word.startswith(part) for word in words) for part in stem.split("_"))
