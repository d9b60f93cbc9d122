"""Reads and checks tasks. The prepare Job and the CLI use only the names here, so both accept the same tasks."""

from proctor_runner.tasks.benchmarks import ReadBenchmark, check_source, check_tasks, read_benchmark
from proctor_runner.tasks.checking import Checked
from proctor_runner.tasks.discovery import find_tasks
from proctor_runner.tasks.given import Given
from proctor_runner.tasks.pinning import pin
from proctor_runner.tasks.push import push_tasks
from proctor_runner.tasks.templates import verifier_problems

__all__ = [
    "Checked",
    "Given",
    "ReadBenchmark",
    "check_source",
    "check_tasks",
    "find_tasks",
    "pin",
    "push_tasks",
    "read_benchmark",
    "verifier_problems",
]
