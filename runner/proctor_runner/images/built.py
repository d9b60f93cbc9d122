"""Images that are built from a Dockerfile: how each is tagged, and the orders that have them built."""

from collections.abc import Iterable, Mapping

from proctor_api.base import digest_of
from proctor_api.errors import RefusedError
from proctor_api.plans.builds import Build, BuildOrder
from proctor_api.plans.prepared import PreparedTask
from proctor_runner.images import needed, references
from proctor_runner.images.references import Reference
from proctor_runner.images.refusals import RegistryError
from proctor_runner.images.registries import Resolved


def tag_of(build: Build, pinned_bases: Mapping[str, str]) -> str:
    """The same through any mirror. Changing this rebuilds every image, and results stop being comparable."""
    return digest_of([build.digest, [pinned_bases[name].rpartition("@")[2] for name in build.bases]])


def repository_named(text: str) -> Reference:
    try:
        reference = references.parse(f"{text}:tag")
    except RefusedError:
        reference = None
    if reference is None or not str(reference).startswith(f"{text}:"):
        raise RefusedError(f"{text!r} is not a repository. Write it as registry/name, with no scheme and no tag.")
    return reference


def nowhere_to_push(build: Build) -> RefusedError:
    return RefusedError(
        f"{build.dockerfile} has to be built, but the chart's builds.repository is not set. "
        "Set it, or push the image yourself and name it in the task."
    )


def repository_problem(repository: str, error: RefusedError) -> str:
    cause = error.complaint if isinstance(error, RegistryError) else str(error).rstrip(".")
    return (
        f"the chart's builds.repository: {repository} cannot be used: {cause}. Check that it exists, that "
        "builds.secretName or the Pod's cloud identity may push and pull there, and the chart's caConfigMap or "
        "registry.insecure."
    )


def orders_for(
    tasks: Iterable[PreparedTask], images: Mapping[str, object], repository: Reference, insecure: list[str]
) -> dict[str, BuildOrder]:
    """By the image's reference, for each whose bases are resolved. Tasks with the same context share one."""
    pinned = {name: image.pinned for name, image in images.items() if isinstance(image, Resolved)}
    orders: dict[str, BuildOrder] = {}
    for task in tasks:
        for reference, build in needed.builds_of(task).items():
            earlier = orders.get(reference)
            is_needless = earlier and earlier.build.timeout_seconds >= build.timeout_seconds
            if not is_needless and all(name in pinned for name in build.bases):
                orders[reference] = BuildOrder(
                    build=build,
                    task=task.name,
                    task_digest=task.digest,
                    pinned_bases={name: pinned[name] for name in build.bases},
                    image=str(repository._replace(tag=tag_of(build, pinned))),
                    insecure_registries=insecure,
                )
    return orders
