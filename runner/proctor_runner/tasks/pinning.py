"""Filling in what a checked task left open until its images were known."""

import posixpath
from collections.abc import Mapping

from proctor_api.errors import RefusedError
from proctor_api.plans.prepared import CopyStep, Image, PreparedTask, Sandbox
from proctor_runner.images.registries import Resolved
from proctor_runner.tasks.compose import from_images


def pin(task: PreparedTask, images: Mapping[str, Resolved]) -> PreparedTask:
    verifier = task.verifier and _pinned(task.verifier, images)
    steps = task.verifier_steps
    if verifier and steps:
        if images[verifier.image.reference].config.get("OnBuild"):
            raise RefusedError(
                f"{verifier.image.reference} has ONBUILD steps, which need an image build. "
                "Add a step such as `RUN true` to the verifier's Dockerfile, so that it is built and not replayed."
            )
        steps = [_absolute(step, verifier.image.workdir) if isinstance(step, CopyStep) else step for step in steps]
    main, services = _pinned(task.main, images), [_pinned(service, images) for service in task.services]
    if main.compose:
        from_images.check({"main": main} | {service.name: service for service in services}, images)
    return task.model_copy(update={"main": main, "verifier": verifier, "verifier_steps": steps, "services": services})


def _pinned[S: Sandbox](sandbox: S, images: Mapping[str, Resolved]) -> S:
    resolved = images[sandbox.image.reference]
    config = resolved.config
    image = Image(
        reference=sandbox.image.reference,
        pinned=resolved.pinned,
        user=config.get("User") or "",
        workdir=config.get("WorkingDir") or "",
        env=dict(entry.split("=", 1) for entry in config.get("Env") or [] if "=" in entry),
        entrypoint=config.get("Entrypoint") or [],
        cmd=config.get("Cmd") or [],
    )
    compose = sandbox.compose and from_images.completed(sandbox.compose, config)
    return sandbox.model_copy(update={"image": image, "compose": compose})


def _absolute(step: CopyStep, workdir: str) -> CopyStep:
    path = "/" + posixpath.normpath(posixpath.join("/", workdir, step.target)).strip("/")
    return step.model_copy(update={"target": path.rstrip("/") + "/" if step.target.endswith("/") else path})
