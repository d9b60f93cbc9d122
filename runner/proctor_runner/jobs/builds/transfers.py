"""The steps of a build that hold credentials: bringing its task and base images, and pushing the result."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from proctor_api.clients.store import Store, StoreSettings
from proctor_api.errors import ProctorError, RefusedError
from proctor_api.ledger import layout
from proctor_api.mount_paths import PULL_SECRETS_FOLDER
from proctor_api.plans.builds import TRANSFER_SECONDS, WAITING_SECONDS, BuildOrder
from proctor_runner import bundles
from proctor_runner.images import built, pull_secrets, references
from proctor_runner.images.refusals import MissingImageError
from proctor_runner.images.registries import Registries
from proctor_runner.jobs.builds import build_wall
from proctor_runner.jobs.builds.handover import Work, check_is_plain


def fetch(order: BuildOrder, work: Work) -> None:
    if _is_built(order):
        return
    store = Store(StoreSettings.from_env())
    with tempfile.TemporaryDirectory() as scratch:
        store.download(layout.task_bundle(order.task_digest), Path(scratch, "bundle"))
        bundles.unpack(Path(scratch, "bundle"), work.task)
    logins = pull_secrets.read_all(PULL_SECRETS_FOLDER)
    with Registries(logins, order.insecure_registries, store, WAITING_SECONDS) as registries:
        for index, name in enumerate(order.build.bases):
            try:
                registries.download(references.parse(order.pinned_bases[name]), work.base(index))
            except RefusedError as error:
                raise ProctorError(f"The base image {name} cannot be fetched: {error}") from None
    build_wall.close(order)


def push(order: BuildOrder, work: Work) -> None:
    build_wall.lift(order)
    # Two builds of one Dockerfile need not give the same image, so a tag that a run may have seen never moves.
    if _is_built(order):
        return
    check_is_plain(work.image)
    with _repository(order) as registries:
        registries.upload(work.image, references.parse(order.image), TRANSFER_SECONDS)


def _is_built(order: BuildOrder) -> bool:
    with _repository(order) as registries:
        try:
            registries.digest_of(references.parse(order.image))
        except MissingImageError:
            return False
        return True


@contextmanager
def _repository(order: BuildOrder) -> Iterator[Registries]:
    try:
        logins = pull_secrets.read_all(PULL_SECRETS_FOLDER, filter(None, [order.repository_secret]))
        with Registries(logins, order.insecure_registries, patience=WAITING_SECONDS) as registries:
            yield registries
    except RefusedError as error:
        raise ProctorError(built.repository_problem(references.parse(order.image).repository, error)) from None
