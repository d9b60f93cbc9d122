"""Brings a trial folder back from the store."""

import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from proctor_api.clients.store import Store
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.ledger.follow_ups import History
from proctor_api.ledger.reader import read_history, read_repairs
from proctor_api.plans.plan import AttemptId, Plan, RunId, WorkId

_READERS = 8


def history(store: Store, plan: Plan, attempt: AttemptId) -> History:
    found = read_history(store, plan, attempt, read_repairs(store, plan.run))
    if not found.tries:
        raise ProctorError(f"{attempt} has no record in {store.url(layout.run_folder(plan.run))}. Restore it.")
    return found


def download(store: Store, run: RunId, work: WorkId, target: Path, only: tuple[str, ...] = ("",)) -> None:
    """`only` holds the beginnings of the paths that are wanted."""
    prefix = f"{layout.trial_folder(run, work)}/"
    names = [key.removeprefix(prefix) for key, _ in store.sizes(prefix)]
    wanted = [name for name in names if name.startswith(only) and not {"", ".."} & set(name.split("/"))]
    target.mkdir(parents=True, exist_ok=True)

    def fetch(name: str) -> None:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        store.download(prefix + name, target / name)

    with ThreadPoolExecutor(_READERS) as pool:
        list(pool.map(fetch, wanted))
    if store.exists(remainder := layout.trial_remainder(run, work)):
        with tempfile.NamedTemporaryFile() as file:
            store.download(remainder, Path(file.name))
            _unpack(Path(file.name), target, only)


def _unpack(file: Path, target: Path, only: tuple[str, ...]) -> None:
    def checked(member: tarfile.TarInfo, destination: str) -> tarfile.TarInfo | None:
        try:
            safe = tarfile.data_filter(member, destination)
        except tarfile.FilterError:
            return None
        # The filter may respell a link.
        return safe.replace(linkname=member.linkname, deep=False) if member.name.startswith(only) else None

    with tarfile.open(file, "r:gz") as archive:
        archive.extractall(target, filter=checked)
