"""The images that a task needs."""

from proctor_api.plans.builds import Build
from proctor_api.plans.prepared import Image, PreparedTask


def _images(task: PreparedTask) -> list[Image]:
    return [sandbox.image for sandbox in (task.main, task.verifier, *task.services) if sandbox]


def images_of(task: PreparedTask) -> list[str]:
    """Those to pull, and those to build on. Each once, as the task names them."""
    names = (name for image in _images(task) for name in (image.build.bases if image.build else [image.reference]))
    return list(dict.fromkeys(names))


def builds_of(task: PreparedTask) -> dict[str, Build]:
    """By the image's reference."""
    return {image.reference: image.build for image in _images(task) if image.build}
