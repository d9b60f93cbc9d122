"""The steps of a build that hold credentials: bringing its task and base images, and pushing the result."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from proctor_api.errors import ProctorError, RefusedError
from proctor_api.ledger import layout
from proctor_api.mount_paths import PULL_SECRETS_FOLDER
from proctor_api.plans.builds import REPOSITORY_SECRET_FOLDER, TRANSFER_SECONDS, BuildOrder
from proctor_runner import bundles
from proctor_runner.images import built, references
from proctor_runner.images.registries import MissingImageError, Registries, read_pull_secret
from proctor_runner.jobs.builds.handover import Work

_SECRET_KEY = ".dockerconfigjson"


def fetch(order: BuildOrder, work: Work) -> None:
    # Imported late because the other steps have no store, and its client is slow to load.
    from proctor_api.clients.store import Store, StoreSettings

    if _is_built(order):
        return
    with tempfile.TemporaryDirectory() as scratch:
        Store(StoreSettings.from_env()).download(layout.task_bundle(order.task_digest), Path(scratch, "bundle"))
        bundles.unpack(Path(scratch, "bundle"), work.task)
    secrets = sorted(PULL_SECRETS_FOLDER.glob(f"*/{_SECRET_KEY}"))
    with _registries(order, secrets) as registries:
        for index, name in enumerate(order.build.bases):
            try:
                registries.download(references.parse(order.pinned_bases[name]), work.base(index), TRANSFER_SECONDS)
            except RefusedError as error:
                raise ProctorError(f"The base image {name} cannot be fetched: {error}") from None


def push(order: BuildOrder, work: Work) -> None:
    # Two builds of one Dockerfile need not give the same image, so a tag that a run may have seen never moves.
    if _is_built(order):
        return
    check_is_plain(work.image)
    with _repository(order) as registries:
        registries.upload(work.image, references.parse(order.image), TRANSFER_SECONDS)


def check_is_plain(image: Path) -> None:
    """The task's code could reach this folder, and here a link could lead to the credentials."""
    if image.is_symlink() or not image.is_dir() or any(p.is_symlink() or not p.is_file() for p in image.iterdir()):
        raise ProctorError("The build left something other than an image. Check the Dockerfile's RUN steps.")


def _is_built(order: BuildOrder) -> bool:
    with _repository(order) as registries:
        try:
            registries.resolve(references.parse(order.image))
        except MissingImageError:
            return False
        return True


@contextmanager
def _repository(order: BuildOrder) -> Iterator[Registries]:
    try:
        with _registries(order, list(Path(REPOSITORY_SECRET_FOLDER).glob(_SECRET_KEY))) as registries:
            yield registries
    except RefusedError as error:
        raise ProctorError(built.repository_problem(references.parse(order.image).repository, error)) from None


@contextmanager
def _registries(order: BuildOrder, secrets: list[Path]) -> Iterator[Registries]:
    credentials: dict[str, str] = {}
    for file in secrets:
        credentials = read_pull_secret(file) | credentials
    with tempfile.TemporaryDirectory() as scratch:
        yield Registries(Path(scratch), credentials, order.insecure_registries)
