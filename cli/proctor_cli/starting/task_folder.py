"""A folder of tasks as a suite. Its name holds a hash of the tasks, so an edit never reaches an earlier run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from proctor_api.clients.kube import Json
from proctor_api.clients.store import Store
from proctor_api.errors import ProctorError
from proctor_api.plans.prepared import PreparedTask
from proctor_cli.starting.objects import hashed, manifest, slug
from proctor_runner.tasks import check_tasks, find_tasks, push_tasks

STEM_LIMIT = 36


@dataclass(frozen=True)
class TaskFolder:
    path: Path
    tasks: list[PreparedTask]  # with their images only named

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_dir():
            remedy = f"Write -f {path} for a manifest" if path.exists() else "For a suite in the cluster, give --suite"
            raise ProctorError(f"{path} is not a folder of tasks. {remedy}.")
        try:
            checked = check_tasks(find_tasks(path.resolve()))
        except OSError as error:
            raise ProctorError(
                f"{error.filename or path} cannot be read: {error.strerror}. Make it readable."
            ) from None
        if not checked:
            raise ProctorError(f"{path} holds no tasks. Name the folder whose subfolders each have a task.toml.")
        if problems := [f'task "{task.name}": {problem}' for task in checked for problem in task.problems]:
            raise ProctorError("\n".join([*problems, "Nothing was started."]))
        return cls(path, [each.task for each in checked if each.task])

    @property
    def stem(self) -> str:
        return slug(self.path.resolve().name, STEM_LIMIT)

    @property
    def suite_name(self) -> str:
        return hashed(self.stem, {task.name: task.digest for task in self.tasks})

    @property
    def prefix(self) -> str:
        return f"sources/{self.suite_name}"

    @property
    def suite(self) -> Json:
        benchmark = {"name": self.stem, "source": {"s3": {"prefix": self.prefix}}, "expectedTasks": len(self.tasks)}
        return manifest("BenchmarkSuite", self.suite_name, {"benchmarks": [benchmark]})

    def push(self, store: Store) -> None:
        push_tasks(store, self.path, self.prefix)
