"""Settles which variant, benchmark and task each trial of a job belongs to."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from proctor_scorer.sources.harbor_jobs.config import Identity
from proctor_scorer.sources.harbor_jobs.folders import Job
from proctor_scorer.sources.harbor_jobs.trial import NO_DATASET, Trial

UNKNOWN = Identity(digest="", agent="unknown", model=None, settings={})
# Harbor cuts a task's name to this length in the name of a trial's folder.
_FOLDER_NAME_LENGTH = 32


def placed(job: Job, benchmark_names: Mapping[str, str]) -> Job:
    """`benchmark_names` renames a data set, or all those of a job."""
    intact = [trial for trial in job.trials if not trial.task_is_guessed]
    identities = {trial.identity.digest: trial.identity for trial in job.trials if trial.identity}
    sole = next(iter(identities.values())) if len(identities) == 1 else UNKNOWN
    trials = [
        replace(_like_its_kin(trial, intact) if trial.task_is_guessed else trial, identity=trial.identity or sole)
        for trial in job.trials
    ]
    owners: dict[tuple[str, str], set[str]] = defaultdict(set)
    for trial in trials:
        owner, _, task = trial.task.rpartition("/")
        owners[trial.dataset, task] |= {owner} - {""}
    renamed = benchmark_names.get(job.folder.name)
    return replace(
        job,
        trials=[
            replace(
                trial,
                dataset=renamed or benchmark_names.get(trial.dataset, trial.dataset),
                # A suite knows a task without its organisation.
                task=_short(trial.task) if len(owners[trial.dataset, _short(trial.task)]) <= 1 else trial.task,
            )
            for trial in trials
        ],
    )


def _like_its_kin(trial: Trial, intact: Sequence[Trial]) -> Trial:
    """Without its result, a trial must not become a task of its own: its task would weigh twice."""
    if trial.task_config:
        kin = [other for other in intact if other.task_config == trial.task_config]
    else:
        kin = [other for other in intact if trial.task in _folder_names(other)]
    if len({(other.dataset, other.task) for other in kin}) == 1:
        return replace(trial, dataset=kin[0].dataset, task=kin[0].task, task_digest=kin[0].task_digest)
    datasets = {other.dataset for other in intact}
    return replace(trial, dataset=trial.dataset or (min(datasets) if datasets else NO_DATASET))


def _folder_names(trial: Trial) -> set[str]:
    task = _short(trial.task)
    return {task, task[:_FOLDER_NAME_LENGTH].rstrip("_-"), trial.name.rpartition("__")[0]}


def _short(task: str) -> str:
    return task.rpartition("/")[2]
