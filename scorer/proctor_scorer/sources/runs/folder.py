"""A run on disk: an export, or a plain copy of its folder in the store.

An export's `proctor/` mirrors the store, except that each deciding try's trial lies at the top, where Harbor looks.
"""

import re
from functools import cached_property
from pathlib import Path

from proctor_api.base import digest_of
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.ledger.reused import read_all_reused
from proctor_api.plans.plan import Plan, TryId
from proctor_api.reading.files import read_file
from proctor_api.reading.loose_json import parse_object

MIRROR = "proctor"
UNFINISHED = "export-unfinished"
_TASK_NAME_LENGTH = 64
_IN_TRIAL = re.compile(r"((?:[^/]+/){4}attempts(?:/[^/]+){5}(?:/(?:review|regrade)/\d+)?)/trial(?:/|$)")


def holds_run(folder: Path) -> bool:
    """Also where the plan is lost. Read as a Harbor job, a run would count discarded tries and lose its rules."""
    if (folder / UNFINISHED).exists() or _is_export(folder):
        return True
    if not (folder / "attempts").is_dir():
        return False
    return "formatVersion" in parse_object(read_file(folder / "plan.json")) or _has_records(folder)


def _is_export(folder: Path) -> bool:
    return (folder / MIRROR / "plan.json").exists() or _has_records(folder / MIRROR)


def _has_records(folder: Path) -> bool:
    return any(folder.glob("attempts/*/*/*/*/*/record.json"))


def trial_name(try_id: TryId) -> str:
    # All the names together would be too long for a file system.
    return f"{try_id.attempt.task[:_TASK_NAME_LENGTH]}__{digest_of(str(try_id))[:10]}"


def trial_file(relative_key: str) -> tuple[TryId, str] | None:
    """The try, and the path in its trial folder, that a key below the run's folder stands for."""
    parts = relative_key.split("/", 7)
    if len(parts) == 8 and parts[0] == "attempts" and parts[6] == "trial" and (parts[4] + parts[5]).isdecimal():
        return TryId.parse("/".join(parts[1:6])), parts[7]
    return None


class RunFolder:
    """Answers for the store's keys, and cannot be written to."""

    def __init__(self, folder: Path) -> None:
        if (folder / UNFINISHED).exists():
            raise ProctorError(f"The export to {folder} did not finish. Run `proctor export` again.")
        self._folder = folder
        self._mirror = folder / MIRROR if _is_export(folder) else folder
        path = self._mirror / "plan.json"
        if (data := read_file(path)) is None:
            raise ProctorError(
                f"{path} is missing, and a run cannot be scored without it. Export or copy the run again."
            )
        self.plan = Plan.decode(data, str(path))

    @cached_property
    def _own_folders(self) -> dict[str, str]:
        """An export holds the evidence of reused attempts as if it were the run's own."""
        run = self.plan.run
        return {
            layout.try_folder(*record.kept_in(run)): layout.try_folder(run, record.work_id)
            for _, history in read_all_reused(self, self.plan)
            for record in history.records
        }

    def url(self, key: str) -> str:
        if (found := _IN_TRIAL.match(key)) and not key.startswith(layout.run_folder(self.plan.run) + "/"):
            key = self._own_folders.get(found[1], found[1]) + key[found.end(1) :]
        relative = key.removeprefix(layout.run_folder(self.plan.run) + "/")
        place = trial_file(relative)
        if place is None or (self._mirror / relative).exists():
            return str(self._mirror / relative)
        return str(self._folder / trial_name(place[0]) / place[1])

    def get(self, key: str) -> bytes | None:
        return read_file(Path(self.url(key)))

    def put(self, key: str, data: bytes) -> None:
        raise ProctorError(f"{self._folder} is a copy of a run, and cannot be changed. Name the run in its store.")

    def create(self, key: str, data: bytes) -> bool:
        self.put(key, data)
        return False
