"""A Harbor job's datasets and tasks as benchmarks."""

import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from proctor_api.clients.kube import Json
from proctor_cli.starting.objects import slug
from proctor_runner.harbor.job_config import DatasetConfig, JobConfig, TaskConfig

# The fields that are read here, or that only say where Harbor keeps its downloads.
CARRIED = (
    *("path", "name", "version", "ref", "repo", "registry_url", "registry_path", "git_url", "git_commit_id"),
    *("task_names", "exclude_task_names", "n_tasks", "source", "overwrite", "download_dir"),
)


@dataclass
class Part:
    title: str
    source: Json
    names: list[str] = field(default_factory=list)  # patterns; none for all of its tasks
    excluded: list[str] = field(default_factory=list)


def parts_of(job: JobConfig, lost: list[str], steps: list[str]) -> list[Part]:
    parts = [_dataset(dataset, f"datasets[{index}]", lost, steps) for index, dataset in enumerate(job.datasets)]
    single: list[Part] = []
    for index, task in enumerate(job.tasks):
        part = _task(task, f"tasks[{index}]", lost, steps)
        if same := next((each for each in single if each.source == part.source), None):
            same.names += part.names
        else:
            single.append(part)
    return parts + single


def sample_of(job: JobConfig, lost: list[str]) -> int | None:
    counts = {dataset.n_tasks for dataset in job.datasets}
    if not any(counts):
        return None
    if len(counts) > 1 or job.tasks:
        lost.append("n_tasks: a run has one tasks.sample for all benchmarks, so all tasks are run.")
        return None
    lost.append("n_tasks: Harbor takes the first tasks, and tasks.sample draws as many at random.")
    return counts.pop()


def _dataset(dataset: DatasetConfig, place: str, lost: list[str], steps: list[str]) -> Part:
    if dataset.is_package():
        source = {"harbor": {"dataset": dataset.name, "ref": dataset.ref or dataset.version or "latest"}}
        part = Part(_bare(str(dataset.name)), source)
    elif dataset.is_local() and dataset.path:
        part = _pushed(dataset.path, steps)
    else:
        named = str(dataset.name or dataset.path or f"the repository in {place}")
        part = _downloaded(named + f"@{dataset.version}" * bool(dataset.version), steps)
    part.names = [_bare(name) for name in dataset.task_names or ()]
    for name in dict.fromkeys(map(_bare, dataset.exclude_task_names or ())):
        if re.search(r"[*?\[]", name):
            lost.append(f"{place}.exclude_task_names: {name} is a pattern. List its tasks in the suite's exclude.")
        else:
            part.excluded.append(name)
    part.names = [name for name in part.names if name not in part.excluded] or part.names
    return part


def _task(task: TaskConfig, place: str, lost: list[str], steps: list[str]) -> Part:
    if task.path is None:
        return _downloaded(str(task.name) + f"@{task.ref}" * bool(task.ref), steps)
    if task.git_url:
        url = re.sub(r"(?<=://)[^/]*@|\?.*", "", task.git_url)
        if url != task.git_url:
            lost.append(f"{place}.git_url: its credentials. Name a Secret in the source's secretName.")
        git = {"url": url, "ref": task.git_commit_id or "HEAD", "path": "/".join(task.path.parent.parts)}
        part = Part(_bare(url.rstrip("/")).removesuffix(".git"), {"git": git})
    else:
        part = _pushed(task.path.parent, steps)
    part.names = [task.path.name] if task.path.name else []
    return part


def _pushed(folder: Path, steps: list[str]) -> Part:
    # The whole path, so that two folders of one name do not replace each other.
    prefix = f"sources/{slug(str(folder))}"
    steps.append(f"proctor tasks push {shlex.quote(str(folder))} --prefix {prefix}")
    return Part(folder.name, {"s3": {"prefix": prefix}})


def _downloaded(name: str, steps: list[str]) -> Part:
    prefix = f"sources/{slug(name)}"
    steps.append(f"Download {name} with Harbor, and run: proctor tasks push FOLDER --prefix {prefix}")
    return Part(_bare(name), {"s3": {"prefix": prefix}})


def _bare(name: str) -> str:
    """Without the organisation that the hub puts first."""
    return name.rpartition("/")[2]
