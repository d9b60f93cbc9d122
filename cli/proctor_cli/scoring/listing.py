"""The attempts of runs, exports and Harbor jobs, for `proctor attempts` and `grep`. Runs are read one at a time."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from proctor_api.clients.store import Store
from proctor_api.errors import ProctorError
from proctor_api.plans.plan import AttemptId, Plan, RunId
from proctor_api.reading.files import FILE_LIMIT_MIB, valid_text
from proctor_cli.runs.attempt_list import Filter, Listed, Row, finished_row, listed_of, read_listed
from proctor_cli.runs.names import locate
from proctor_cli.runs.stored_runs import StoredRun, find_stored
from proctor_cli.scoring.sources import find_run, is_folder
from proctor_cli.ui.terminal import note, one_line
from proctor_scorer.attempts import Attempt, Variant
from proctor_scorer.sources.harbor_jobs.folders import Job, find_jobs_and_runs
from proctor_scorer.sources.harbor_jobs.variants import variants_of_jobs
from proctor_scorer.sources.naming import distinctly_named
from proctor_scorer.sources.runs.folder import RunFolder
from proctor_scorer.sources.runs.ledger import read_ledger


class Found(NamedTuple):
    row: Row
    attempt: Attempt | None  # None until it has finished
    variant: Variant  # reads the evidence. A run's has no attempts.


@dataclass(frozen=True)
class _Run:
    store: Store | RunFolder
    plan: Plan
    stored: StoredRun | None = None  # where its cluster can tell what is running


class Listing:
    """Every source is found, and every pattern checked, before the first attempt is given."""

    def __init__(self, sources: Sequence[str], chosen: Filter, causes: Sequence[str]) -> None:
        self._chosen, self._causes = chosen, causes
        self._runs: dict[RunId, _Run] = {}
        jobs: list[Job] = []
        for source in sources or [""]:
            found, runs = _open(source)
            jobs += found
            self._runs |= {run.plan.run: run for run in runs}
        self._job_names = {job.folder: job.name for job in jobs}
        self._of_jobs = distinctly_named(variants_of_jobs(jobs, {}))
        plans = [run.plan for run in self._runs.values()]
        names = {variant.name for plan in plans for variant in plan.variants} | {item.name for item in self._of_jobs}
        places = {(item.name, task.name) for plan in plans for item in plan.benchmarks for task in item.tasks}
        places |= {(attempt.benchmark, attempt.task) for variant in self._of_jobs for attempt in variant.attempts}
        chosen.check(" with ".join(sources) or plans[0].run.name, sorted(names), sorted(places))
        self.has_several_sources = len(self._runs) + len(self._job_names) > 1

    def __iter__(self) -> Iterator[Found]:
        known, is_empty = set[str](), True
        for found in self._everything():
            known.update(found.row.causes)
            if not self._causes or found.row.has_cause(self._causes):
                is_empty = False
                yield found
        if is_empty:
            causes = one_line(", ".join(sorted(known)))
            note(f"No attempt has that cause. These have: {causes}." if known else "No attempt fits all the patterns.")

    def _everything(self) -> Iterator[Found]:
        namesakes = Counter(run.name for run in self._runs)
        for id_, run in self._runs.items():
            source = id_.name if namesakes[id_.name] == 1 else f"{id_.namespace}/{id_.name}/{id_.uid}"
            variants = {
                item.name: Variant(item.name, item.digest, item.spec.agent.name, [], [], read=_reader(run.store))
                for item in run.plan.variants
            }
            for row, attempt in self._listed(run):
                yield Found(row.model_copy(update={"source": source}), attempt, variants[row.variant])
        for variant in self._of_jobs:
            yield from self._trials(variant)

    def _listed(self, run: _Run) -> Iterator[Listed]:
        chosen = self._chosen.select(run.plan)
        if run.stored:
            return read_listed(run.stored, chosen)
        return listed_of(run.plan, read_ledger(run.store, run.plan, chosen), run.store.url)

    def _trials(self, variant: Variant) -> Iterator[Found]:
        benchmarks, numbers = {item.name: item for item in variant.benchmarks}, Counter[tuple[str, str]]()
        for attempt in sorted(variant.attempts, key=lambda item: (item.benchmark, item.task, item.name)):
            place = attempt.benchmark, attempt.task
            numbers[place] += 1
            if self._chosen.admits(variant.name, *place):
                source = self._job_names.get(Path(attempt.deciding.location).parent, variant.sources[0].name)
                name, benchmark = AttemptId(variant.name, *place, numbers[place]), benchmarks[attempt.benchmark]
                yield Found(
                    finished_row(source, name, attempt, benchmark, attempt.problem or "", valid_text), attempt, variant
                )


def _reader(store: Store | RunFolder) -> Callable[[str], bytes | None]:
    return partial(store.get, limit=FILE_LIMIT_MIB << 20) if isinstance(store, Store) else store.get


def _open(source: str) -> tuple[list[Job], list[_Run]]:
    if not is_folder(source):
        return [], [_named_run(source)]
    try:
        jobs, folders = find_jobs_and_runs(Path(source))
    except ProctorError as no_job:
        # A run often has the name of the folder that holds its manifests or its report.
        try:
            stored = find_stored(source)
        except ProctorError:
            raise no_job from None
        return [], [_Run(stored.store, stored.plan, stored)]
    runs = [_Run(folder, folder.plan) for folder in map(RunFolder, folders)]
    for run in (each.plan.run for each in runs if each.plan.run.name == source):
        note(f"Reading the folder {source}. For the run in its store, write {run.namespace}/{run.name}.")
    return jobs, runs


def _named_run(source: str) -> _Run:
    if source and not _is_in_a_cluster(source):
        return _Run(*find_run(source, "Name a Harbor job folder, an exported folder, or a run as"))
    stored = find_stored(source)
    return _Run(stored.store, stored.plan, stored)


def _is_in_a_cluster(source: str) -> bool:
    if source.startswith((".", "/", "s3:")):
        return False
    try:
        locate(source)
    except ProctorError:
        return False
    return True
