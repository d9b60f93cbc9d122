"""Describes an image that a task has only a Dockerfile for."""

import posixpath
from collections.abc import Mapping
from pathlib import Path

from proctor_api.base import digest_of
from proctor_api.errors import RefusedError
from proctor_api.plans.builds import Build
from proctor_api.plans.prepared import Image
from proctor_api.reading.files import read_text
from proctor_runner import limits
from proctor_runner.bundles import digest_of_task
from proctor_runner.images import dockerfile


def unbuilt(
    task: Path,
    context: str,
    timeout_seconds: float,
    *,
    file: str = "Dockerfile",
    arguments: Mapping[str, str] | None = None,
    target: str | None = None,
) -> Image:
    """An image that is only described so far. `context` is a path in the task, and `file` one in the context."""
    name, arguments = posixpath.normpath(posixpath.join(context, file)), dict(arguments or {})
    text = read_text(task, name)
    try:
        bases = list(dict.fromkeys(use.image for use in dockerfile.image_uses(text, arguments)))
    except RefusedError as error:
        raise RefusedError(f"{name} {error}") from None
    if len(bases) > limits.BUILD_BASES:
        raise RefusedError(f"{name} names {len(bases)} images, but the limit is {limits.BUILD_BASES}. Use fewer.")
    digest = digest_of([digest_of_task(task / context), file, text, arguments, target])
    build = Build(
        context=context,
        dockerfile=name,
        arguments=arguments,
        target=target,
        digest=digest,
        bases=bases,
        timeout_seconds=timeout_seconds,
    )
    return Image(reference=f"{name}#{digest[:32]}", pinned="", build=build)
