"""Finds the jobs and the runs under a folder, whatever its layout."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from proctor_api.errors import ProctorError
from proctor_api.reading.files import read_file, valid_text
from proctor_api.reading.loose_json import parse_object, value_at
from proctor_scorer.sources.harbor_jobs.annotations import read_annotations
from proctor_scorer.sources.harbor_jobs.trial import Trial, names_a_task, read_trial
from proctor_scorer.sources.runs.folder import holds_run

DEPTH_LIMIT = 8
_TRIAL_NAME = re.compile(r".+__[0-9A-Za-z]{7}")
_TRIAL_CONTENTS = ("trial.log", "exception.txt", "verifier/reward.txt", "verifier/reward.json")


@dataclass(frozen=True)
class Job:
    """The trials that lie side by side in one folder. A count is 0 where the job does not tell it."""

    folder: Path
    name: str
    trials: list[Trial]
    planned_trials: int
    retries: int


def find_jobs_and_runs(root: Path) -> tuple[list[Job], list[Path]]:
    root = root.resolve()
    trials: dict[Path, list[Trial]] = defaultdict(list)
    runs = []
    try:
        folders = list(_walk(root, DEPTH_LIMIT, set()))
    except OSError as error:
        raise ProctorError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.") from None
    for folder in folders:
        if holds_run(folder):
            runs.append(folder)
        else:
            trials[folder.parent].append(read_trial(folder))
    if not runs and not any(trial.identity for found in trials.values() for trial in found):
        raise ProctorError(
            f"{root} holds no {'readable ' if trials else ''}trials, to a depth of {DEPTH_LIMIT} folders. Name a "
            "Harbor or Pier job folder, whose trial folders each have a result.json, or one from `proctor export`."
        )
    jobs = [
        Job(
            folder,
            _name(folder, root),
            _annotated(folder, found),
            *((0, 0) if folder == root.parent else _counts(folder)),
        )
        for folder, found in trials.items()
    ]
    return jobs, runs


def _annotated(folder: Path, trials: list[Trial]) -> list[Trial]:
    annotations = defaultdict(list)
    for annotation in read_annotations(folder):
        annotations[annotation.attempt].append(annotation)
    return [replace(item, annotations=annotations[item.name]) if item.name in annotations else item for item in trials]


def _walk(folder: Path, depth: int, seen: set[Path]) -> Iterator[Path]:
    # Links may lead in circles, or to one job twice.
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    # What an agent left in a trial's folder is never searched: it may look like anything.
    if holds_run(folder) or names_a_task(folder) or any((folder / name).exists() for name in _TRIAL_CONTENTS):
        yield folder
        return
    inside = [found for child in (_children(folder) if depth else ()) for found in _walk(child, depth - 1, seen)]
    yield from inside or ([folder] if _was_a_trial(folder) else [])


def _children(folder: Path) -> list[Path]:
    children = [child for child in folder.iterdir() if child.is_dir()]
    return sorted(child for child in children if not child.name.startswith(".") and child.name != "__MACOSX")


def _was_a_trial(folder: Path) -> bool:
    """Whether a folder that names no task, and holds no trial, is what is left of one."""
    result = read_file(folder / "result.json")
    if "n_total_trials" in parse_object(result):
        return False
    return result is not None or bool(_TRIAL_NAME.fullmatch(folder.name))


def _name(folder: Path, root: Path) -> str:
    return valid_text(folder.relative_to(root.parent).as_posix() if folder.is_relative_to(root) else folder.name)


def _counts(folder: Path) -> tuple[int, int]:
    result = parse_object(read_file(folder / "result.json"))
    planned, retries = result.get("n_total_trials"), value_at(result, "stats", "n_retries")
    return planned if isinstance(planned, int) else 0, retries if isinstance(retries, int) else 0
