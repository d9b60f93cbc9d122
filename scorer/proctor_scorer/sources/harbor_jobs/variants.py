"""Gathers the trials of jobs into variants to score."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from proctor_api.base import digest_of
from proctor_api.ledger.records import Outcome, Ruling
from proctor_api.reading.files import read_file, valid_text
from proctor_api.resources.variant import REFERENCE_AGENTS
from proctor_api.results.sources import Source
from proctor_api.wording import counted, some_of
from proctor_scorer.attempts import TIMING_BOUNDARY, Attempt, Benchmark, Variant
from proctor_scorer.sources.harbor_jobs import analysis
from proctor_scorer.sources.harbor_jobs.config import Identity
from proctor_scorer.sources.harbor_jobs.folders import Job
from proctor_scorer.sources.harbor_jobs.placing import UNKNOWN, placed
from proctor_scorer.sources.harbor_jobs.trial import Trial, prompt_condition


@dataclass
class _Row:
    identity: Identity
    jobs: list[Job] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)

    def accepts(self, trials: Sequence[Trial]) -> bool:
        """Attempts at one task are pooled only if the task and its limits were the same."""
        own = {_task(trial): _terms(trial) for trial in self.trials if trial.task_digest and not trial.problem}
        return all(
            own.get(_task(trial), _terms(trial)) == _terms(trial)
            for trial in trials
            if trial.task_digest and not trial.problem
        )


def variants_of_jobs(jobs: Sequence[Job], benchmark_names: Mapping[str, str]) -> list[Variant]:
    """One variant's trials make one row even across jobs, since a job often holds just one data set."""
    rows: list[_Row] = []
    seen: set[str] = set()
    copies: dict[str, list[Trial]] = defaultdict(list)
    for trial in (trial for job in jobs for trial in job.trials):
        copies[trial.fingerprint].append(trial)
    for job in _distinctly_named([placed(job, benchmark_names) for job in _with_all_steps(jobs)]):
        by_digest: dict[str, list[Trial]] = defaultdict(list)
        for trial in job.trials:
            if trial.fingerprint not in seen:
                by_digest[(trial.identity or UNKNOWN).digest].append(_with_all_said(trial, copies[trial.fingerprint]))
                seen.add(trial.fingerprint)
        for digest, trials in by_digest.items():
            row = next((row for row in rows if row.identity.digest == digest and row.accepts(trials)), None)
            if row is None:
                rows.append(row := _Row(trials[0].identity or UNKNOWN))
            row.jobs.append(job)
            row.trials += trials
    return [_variant(row) for row in rows]


def _with_all_steps(jobs: Sequence[Job]) -> list[Job]:
    """A job does not say how many steps a task has, so the task's longest trial does."""
    of_task: dict[tuple[str, str], list[Trial]] = defaultdict(list)
    for trial in (trial for job in jobs for trial in job.trials):
        of_task[trial.task, trial.task_digest].append(trial)

    def rescored(trial: Trial) -> Trial:
        if not trial.step_rewards or trial.try_.outcome != Outcome.GRADED:
            return trial
        others = of_task[trial.task, trial.task_digest]
        graded = [other.step_rewards for other in others if other.step_rewards]
        reward = trial.step_rewards.combined(graded, max(other.step_count for other in others))
        return replace(trial, try_=replace(trial.try_, reward=reward))

    return [replace(job, trials=[*map(rescored, job.trials)]) for job in jobs]


def _with_all_said(trial: Trial, copies: Sequence[Trial]) -> Trial:
    """Only one copy of a trial counts, but another may be the one that was reviewed or annotated."""
    if len(copies) == 1:
        return trial
    annotations = {annotation for copy in copies for annotation in copy.annotations}
    reviews = [copy.review for copy in copies if copy.review.judgement]
    flagged = [review for review in reviews if review.judgement and review.judgement.ruling == Ruling.FLAGGED]
    review = next(iter(flagged + reviews), trial.review)
    return replace(trial, review=review, annotations=sorted(annotations, key=lambda annotation: annotation.made_at))


def _distinctly_named(jobs: Sequence[Job]) -> list[Job]:
    folders: dict[str, set[str]] = defaultdict(set)
    for job in jobs:
        folders[job.name].add(str(job.folder))
    named = [job if len(folders[job.name]) == 1 else replace(job, name=valid_text(str(job.folder))) for job in jobs]
    return sorted(named, key=lambda job: job.name)


def _variant(row: _Row) -> Variant:
    identity, trials = row.identity, row.trials
    agent = identity.agent
    if ":" in agent:
        agent = min((trial.reported_agent for trial in trials if trial.reported_agent), default=agent.split(":")[-1])
    versions = sorted({trial.reported_version for trial in trials} - {"", "unknown"})
    policies = {trial.resource_policy for trial in trials if trial.task_config or not trial.problem}
    benchmarks = _benchmarks(row)
    return Variant(
        name=f"{agent}/{identity.model.rpartition('/')[2]}" if identity.model else agent,
        digest=identity.digest,
        agent=agent,
        agent_versions=versions,
        model=identity.model,
        settings=identity.settings,
        benchmarks=benchmarks,
        attempts=[*map(attempt_of, trials)],
        sources=[Source(name=job.name, kind="HarborJob") for job in row.jobs],
        conditions={
            "timing boundary": TIMING_BOUNDARY,
            "resource policy": "; ".join(sorted(policy or "the tasks' own" for policy in policies or {""})),
            "prompt": prompt_condition(identity),
            **{
                f"review of {item.name}": f"by {analysis.JUDGE}" if item.needs_review else "none" for item in benchmarks
            },
            "kind of task digest": "Harbor's",
        },
        objections=[*_objections(row, policies - {""})],
        notes=[*_notes(row, versions)],
        read=lambda location: read_file(Path(location)),
    )


def attempt_of(trial: Trial) -> Attempt:
    return Attempt(
        trial.dataset,
        trial.task,
        trial.name,
        trial.try_,
        problem=trial.problem,
        address=trial.name,
        review=trial.review,
        annotations=trial.annotations,
    )


def _benchmarks(row: _Row) -> list[Benchmark]:
    # What any variant of a job ran is what the job asked for.
    asked: dict[str, set[str]] = defaultdict(set)
    for trial in (trial for job in row.jobs for trial in job.trials):
        asked[trial.dataset].add(trial.task)
    ran: dict[str, dict[str, str]] = {dataset: {} for dataset in asked}
    for (dataset, task), digests in sorted(_digests(row.trials).items()):
        ran[dataset][task] = digest_of(sorted(digests)) if len(digests) > 1 else next(iter(digests), "")
    # Once some passes are reviewed all must be, or whoever chose them would choose the score.
    trials = [*row.trials, *(trial for job in row.jobs for trial in job.trials)]
    reviewed = {trial.dataset for trial in trials if trial.try_.reward and trial.review.location}
    return [
        Benchmark(dataset, ran[dataset], suite_tasks=len(asked[dataset]), needs_review=dataset in reviewed)
        for dataset in sorted(asked)
    ]


def _objections(row: _Row, policies: set[str]) -> Iterator[str]:
    if policies:
        yield f"The tasks' limits were changed: {some_of(policies)}."
    if mixed := ["/".join(key) for key, digests in _digests(row.trials).items() if len(digests) > 1]:
        yield f"{counted(len(mixed), 'task')} ran in more than one version: {some_of(mixed)}."
    if undated := [trial.name for trial in row.trials if not trial.is_dated and not trial.problem]:
        yield f"There is no date on {counted(len(undated), 'trial')}: {some_of(undated)}."
    idle = [trial.name for trial in row.trials if trial.is_idle_pass]
    if idle and row.identity.agent not in REFERENCE_AGENTS:
        passes = counted(len(idle), "pass", "passes")
        yield f"There is no sign of work (no trajectory, tokens or tool call) in {passes}: {some_of(idle)}."
    for job in row.jobs:
        if job.planned_trials > len(job.trials):
            yield f"{job.name} planned {job.planned_trials:,} trials and holds {len(job.trials):,}. Only those count."
        if row.identity != UNKNOWN and (lost := [trial.name for trial in job.trials if trial.identity == UNKNOWN]):
            yield f"{counted(len(lost), 'damaged trial')}, scored under `unknown`, may be its own: {some_of(lost)}."


def _notes(row: _Row, versions: Sequence[str]) -> Iterator[str]:
    if len(versions) > 1:
        yield f"Its trials report {len(versions)} versions of the agent, and are scored as one: {some_of(versions)}."
    if len(row.jobs) > 1:
        yield f"It pools trials from {len(row.jobs):,} folders: {some_of(job.name for job in row.jobs)}."
    if unchecked := [trial.name for trial in row.trials if not trial.task_digest and not trial.problem]:
        yield f"There is no task digest in {counted(len(unchecked), 'trial')}, so tasks are matched by name alone."
    if retries := sum(job.retries for job in row.jobs):
        yield f"Harbor discarded {counted(retries, 'try', 'tries')} in its jobs, and their cost is not known."
    if errors := [trial.name for trial in row.trials if trial.try_.outcome != Outcome.GRADED and not trial.problem]:
        yield f"{counted(len(errors), 'trial')} had no valid reward and scored 0: {some_of(errors)}."
    if any(trial.try_.reward and trial.review.judgement for trial in row.trials):
        yield f"Its reviews are from `{analysis.JUDGE}`, which records no judge or rubric. Their cost is not counted."
    passed = [trial for trial in row.trials if trial.try_.reward == 1]
    if lucky := [trial.name for trial in passed if trial.try_.seen.rubric and trial.try_.seen.rubric.unscored]:
        yield (
            f"{counted(len(lucky), 'trial')} got a reward of 1 with rubric items unscored, "
            f"which is no pass under a rubric rule: {some_of(lucky)}."
        )


def _digests(trials: Sequence[Trial]) -> dict[tuple[str, str], set[str]]:
    digests: dict[tuple[str, str], set[str]] = defaultdict(set)
    for trial in trials:
        digests[_task(trial)] |= {trial.task_digest} - {""}
    return digests


def _task(trial: Trial) -> tuple[str, str]:
    return trial.dataset, trial.task


def _terms(trial: Trial) -> tuple[str, str]:
    return trial.task_digest, trial.resource_policy
