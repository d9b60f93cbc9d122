"""A compose service's `build`."""

import posixpath
from pathlib import Path
from typing import Any

from proctor_api.errors import RefusedError
from proctor_api.plans.prepared import Image
from proctor_runner.tasks import image_builds
from proctor_runner.tasks.compose.container import HOST_CONTEXT

_TEXT_KEYS = ("context", "dockerfile", "target")
_IDLE_KEYS = ("cache_from", "cache_to", "labels", "no_cache", "pull", "tags")


def unbuilt(task: Path, entry: object, timeout_seconds: float) -> Image:
    """`entry` is as the compose file has it, with every scalar as text. None stands for environment/Dockerfile."""
    fields: dict[str, Any] = entry if isinstance(entry, dict) else {"context": entry}
    fields = {key: value for key, value in fields.items() if value is not None and not str(key).startswith("x-")}
    for key, value in fields.items():
        if key not in (*_TEXT_KEYS, *_IDLE_KEYS, "args"):
            raise RefusedError(f"build.{key} is not supported. Remove it, or push the image and name it.")
        if key in _TEXT_KEYS and not isinstance(value, str):
            raise RefusedError(f"build.{key} is not text. Correct it.")
    context = _within_environment(task, "environment", fields.get("context", "."))
    file = _within_environment(task, context, fields.get("dockerfile", "Dockerfile"))
    if not (task / context).is_dir():
        raise RefusedError(f"{context} is not a folder, or is empty. Correct build.context.")
    return image_builds.unbuilt(
        task,
        context,
        timeout_seconds,
        file=posixpath.relpath(f"/{file}", f"/{context}"),
        arguments=_arguments(fields.get("args", {})),
        target=fields.get("target"),
    )


def _within_environment(task: Path, start: str, written: str) -> str:
    if written.startswith(HOST_CONTEXT):
        start, written = "environment", "." + written.removeprefix(HOST_CONTEXT)
    path = posixpath.normpath(posixpath.join(start, written))
    # Beside environment/ lie the tests and the solution.
    if "\0" in path or "://" in written or not (task / path).resolve().is_relative_to(task / "environment"):
        shown = written.replace("\0", "")
        raise RefusedError(f"build: {shown} is not within environment/. Move it there.")
    return path


def _arguments(given: object) -> dict[str, str]:
    """One without a value would come from the host, and there is none."""
    if isinstance(given, list):
        given = {name: text for name, equals, text in (str(item).partition("=") for item in given) if equals}
    if not isinstance(given, dict) or not all(isinstance(value, str | None) for value in given.values()):
        raise RefusedError("build.args is not a list of NAME=value, nor a map of names to values. Correct it.")
    arguments = {str(name): value for name, value in given.items() if value is not None}
    if any("\0" in value for value in arguments.values()):
        raise RefusedError("build.args names a path or an image of Harbor's host, and there is none. Write a value.")
    return arguments
