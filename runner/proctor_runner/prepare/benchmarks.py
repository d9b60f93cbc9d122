"""One benchmark: fetch its source, choose its tasks and check each."""

import difflib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from proctor_api.resources.suite import Benchmark, Source
from proctor_api.store import Store
from proctor_runner.prepare import limits
from proctor_runner.prepare.checks import Checked, check_task
from proctor_runner.prepare.discovery import Found
from proctor_runner.prepare.problems import RefusedError, SourceError
from proctor_runner.prepare.sources import git, s3
from proctor_runner.prepare.sources.tree import Fetched


@contextmanager
def _named_by_field(source: Source) -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        (kind,) = source.to_json_data()
        raise RefusedError(f"source.{kind}.{error.field}".rstrip(".") + f": {error}") from None


def check_source(source: Source) -> None:
    """What can be told without fetching. A refusal starts with the field."""
    with _named_by_field(source):
        if source.git:
            git.check(source.git)
        if source.s3:
            s3.check(source.s3)


def fetch(source: Source, work: Path, secrets: Path, store: Store) -> Fetched:
    with _named_by_field(source):
        if source.git:
            return git.fetch(source.git, work, secrets)
        assert source.s3
        return s3.fetch(source.s3, work, secrets, store)


def choose(benchmark: Benchmark, found: list[Found], origin: str) -> tuple[list[Found], list[str]]:
    """The tasks left after exclusions, and problems that each start with a field of the benchmark."""
    if not found:
        return [], [f"source: {origin} holds no tasks. Name the folder whose subfolders each have a task.toml."]
    names = [task.name for task in found]
    problems = []
    for index, exclusion in enumerate(benchmark.exclude):
        if exclusion.task not in names:
            near = difflib.get_close_matches(exclusion.task, names, n=1)
            remedy = f'Write "{near[0]}" if that is meant, or remove the entry.' if near else "Remove the entry."
            problems.append(f'exclude[{index}].task: the source has no task "{exclusion.task}". {remedy}')
    excluded = {exclusion.task for exclusion in benchmark.exclude}
    chosen = [task for task in found if task.name not in excluded]
    if not chosen:
        problems.append("exclude: every task is excluded. Keep one at least, or remove the benchmark.")
    elif benchmark.expected_tasks not in (None, len(chosen)):
        problems.append(
            f"expectedTasks: {benchmark.expected_tasks} are expected, but {origin} has {len(chosen)} after "
            f"{len(found) - len(chosen)} excluded. Correct the source or the count."
        )
    if len(chosen) > limits.BENCHMARK_TASKS:
        return [], [
            *problems,
            f"source: {len(chosen):,} tasks are more than the limit of {limits.BENCHMARK_TASKS:,}. Split the source.",
        ]
    return chosen, problems


def check_tasks(found: list[Found], keep: Callable[[Checked, Path], None] | None = None) -> list[Checked]:
    """`keep` is shown each task's clean copy, which is gone afterwards."""
    results = []
    with tempfile.TemporaryDirectory(prefix="proctor-") as work:
        copy = Path(work) / "task"
        for task in found:
            results.append(check_task(task, copy))
            if keep:
                keep(results[-1], copy)
            shutil.rmtree(copy, ignore_errors=True)
    return results
