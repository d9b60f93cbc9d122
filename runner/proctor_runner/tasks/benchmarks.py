"""One benchmark: fetch its source, choose its tasks and check each."""

import difflib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from proctor_api.clients.store import Store
from proctor_api.errors import RefusedError
from proctor_api.resources.suite import Benchmark, Source
from proctor_runner import limits
from proctor_runner.tasks import rubric_tasks
from proctor_runner.tasks.checking import Checked, check_task
from proctor_runner.tasks.discovery import Found, find_tasks
from proctor_runner.tasks.given import NOTHING, Given
from proctor_runner.tasks.sources import archive, git, s3
from proctor_runner.tasks.sources.errors import SourceError
from proctor_runner.tasks.sources.tree import Fetched

type Keep = Callable[[Checked, Path], None]


@dataclass(frozen=True)
class ReadBenchmark:
    spec: Benchmark
    origin: str
    pinned: bool
    tasks: list[Checked]
    problems: list[str]  # not those of single tasks; each starts with a field of the benchmark


def read_benchmark(
    benchmark: Benchmark, secrets: Path, store: Callable[[], Store], keep: Keep | None = None
) -> ReadBenchmark:
    def finish(checked: Checked, copy: Path) -> None:
        if checked.task:
            checked.problems += rubric_tasks.problems(copy, benchmark)
        if keep:
            keep(checked, copy)

    # One source at a time is on disk.
    with tempfile.TemporaryDirectory(prefix="proctor-") as work:
        try:
            fetched = _fetch(benchmark.source, Path(work), secrets, store)
        except RefusedError as error:
            return ReadBenchmark(benchmark, "", False, [], [str(error)])
        chosen, problems = choose(benchmark, find_tasks(fetched.folder), fetched.origin)
        tasks = check_tasks(chosen, Given.by(benchmark), finish)
    return ReadBenchmark(benchmark, fetched.origin, fetched.pinned, tasks, problems)


@contextmanager
def _named_by_field(source: Source) -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        (kind,) = source.to_json_data()
        raise RefusedError(f"source.{kind}.{error.field}".rstrip(".") + f": {error}") from None
    except OSError as error:
        raise RefusedError(f"source: cannot be unpacked: {error.strerror}. Check the free space.") from None


def check_source(source: Source) -> None:
    """What can be told without fetching. A refusal starts with the field."""
    with _named_by_field(source):
        if source.git:
            git.check(source.git)
        if source.s3:
            s3.check(source.s3)
        if source.archive:
            archive.check(source.archive)


def _fetch(source: Source, work: Path, secrets: Path, store: Callable[[], Store]) -> Fetched:
    with _named_by_field(source):
        if source.git:
            return git.fetch(source.git, work, secrets)
        if source.s3:
            return s3.fetch(source.s3, work, secrets, store())
        if source.archive:
            return archive.fetch(source.archive, work)
        # Imported late because the hub's client is slow to load.
        from proctor_runner.tasks.sources import hub

        assert source.harbor
        return hub.fetch(source.harbor, work)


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


def check_tasks(found: list[Found], given: Given = NOTHING, keep: Keep | None = None) -> list[Checked]:
    """`keep` is shown each task's clean copy, which is gone afterwards."""
    results = []
    with tempfile.TemporaryDirectory(prefix="proctor-") as work:
        copy = Path(work) / "task"
        for task in found:
            results.append(check_task(task, copy, given))
            if keep:
                keep(results[-1], copy)
            shutil.rmtree(copy, ignore_errors=True)
    return results
