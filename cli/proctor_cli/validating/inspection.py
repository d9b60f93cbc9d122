"""Checking manifests and tasks without a cluster, by the prepare Job's own checks."""

from dataclasses import dataclass, field
from pathlib import Path

from proctor_api.errors import noted
from proctor_api.mount_paths import SECRETS_FOLDER
from proctor_api.resources.suite import BenchmarkSuiteSpec, ImageRewrite
from proctor_api.resources.variant import AgentVariantSpec
from proctor_api.wording import printable
from proctor_cli.cluster.stores import open_store
from proctor_cli.validating.manifests import read_resources
from proctor_cli.validating.variants import problems_of
from proctor_runner.images import references
from proctor_runner.tasks import (
    Checked,
    Given,
    check_source,
    check_tasks,
    find_tasks,
    read_benchmark,
    verifier_problems,
)

_MANIFEST_SUFFIXES = (".yaml", ".yml")


@dataclass
class InspectedTask:
    checked: Checked
    benchmark: str | None = None
    rewrites: list[ImageRewrite] = field(default_factory=list)

    @property
    def label(self) -> str:
        return f"{self.benchmark}/{self.checked.name}" if self.benchmark else self.checked.name


@dataclass
class Inspection:
    fetch: bool  # whether the sources of suites are fetched, and their tasks checked
    secrets: Path
    tasks: list[InspectedTask] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # all but those of single tasks
    resources: int = 0
    variants: list[tuple[str, AgentVariantSpec]] = field(default_factory=list)  # each with its label

    @property
    def all_problems(self) -> list[str]:
        of_tasks = [f'task "{task.label}": {problem}' for task in self.tasks for problem in task.checked.problems]
        return self.problems + of_tasks

    def add(self, path: Path) -> None:
        before = (len(self.tasks), len(self.problems), self.resources)
        try:
            if path.is_dir():
                self._add_folder(path)
            elif path.name == "task.toml" and path.exists():
                self._add_folder(path.parent)
            elif path.exists():
                self._add_manifest(path)
            else:
                self.problems.append(f"{path} does not exist. Name a manifest, or a folder of tasks or manifests.")
        except OSError as error:
            self.problems.append(f"{error.filename or path} cannot be read: {error.strerror}. Make it readable.")
        if before == (len(self.tasks), len(self.problems), self.resources):
            self.problems.append(
                f"{path} holds no tasks and none of Proctor's resources. "
                "Name a manifest, or the folder whose subfolders each have a task.toml."
            )

    def check_agents(self) -> None:
        """Apart from `add`, since it takes seconds, however few the variants."""
        found = problems_of([spec for _, spec in self.variants])
        for (label, _), problems in zip(self.variants, found, strict=True):
            self.problems += [printable(f"{label}: {problem}") for problem in problems]

    def _add_folder(self, folder: Path) -> None:
        root = folder.resolve()
        found = find_tasks(root)
        self.tasks += [InspectedTask(checked) for checked in check_tasks(found, Given.by_any_suite())]
        # YAML within a task is the task's own business.
        tasks = {task.folder for task in found}
        for parent, folders, files in root.walk() if root not in tasks else ():
            folders[:] = sorted(name for name in folders if parent / name not in tasks and _is_wanted(name))
            for name in sorted(name for name in files if name.endswith(_MANIFEST_SUFFIXES) and _is_wanted(name)):
                self._add_manifest(folder / parent.relative_to(root) / name)

    def _add_manifest(self, file: Path) -> None:
        for resource in read_resources(file, self.problems):
            self.resources += 1
            if isinstance(resource.spec, BenchmarkSuiteSpec):
                self.problems += [f"{resource.label}: {problem}" for problem in self._check_suite(resource.spec)]
            elif isinstance(resource.spec, AgentVariantSpec):
                self.variants.append((resource.label, resource.spec))

    def _check_suite(self, spec: BenchmarkSuiteSpec) -> list[str]:
        problems = references.rewrite_problems(spec.image_rewrites, "spec.imageRewrites")
        rewrites = [] if problems else spec.image_rewrites
        for index, benchmark in enumerate(spec.benchmarks):
            wrong = verifier_problems(benchmark)
            with noted(wrong):
                check_source(benchmark.source)
                if self.fetch:
                    read = read_benchmark(benchmark, self.secrets, open_store)
                    wrong += read.problems
                    self.tasks += [InspectedTask(checked, benchmark.name, rewrites) for checked in read.tasks]
            problems += [f"spec.benchmarks[{index}].{problem}" for problem in wrong]
        return problems


def _is_wanted(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def inspect(paths: list[Path], *, fetch: bool, secrets: Path | None) -> Inspection:
    inspection = Inspection(fetch, secrets or SECRETS_FOLDER)
    for path in paths:
        inspection.add(path)
    inspection.problems = [printable(problem) for problem in inspection.problems]
    return inspection
