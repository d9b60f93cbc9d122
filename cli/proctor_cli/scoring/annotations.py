"""Appends annotations to a run or a Harbor job, and has it scored again."""

import getpass
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from proctor_api.clients.store import Store, require
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.ledger.annotations import Annotation
from proctor_api.plans.plan import Plan
from proctor_api.results.document import Results
from proctor_api.wording import some_of
from proctor_cli.cluster import connection
from proctor_cli.runs import repairs
from proctor_cli.runs.evalruns import EvalRun
from proctor_cli.scoring.sources import find_run, is_folder, read_variants
from proctor_cli.ui.terminal import note, say
from proctor_scorer.attempts import Attempt
from proctor_scorer.job import writing
from proctor_scorer.job.report import store_report
from proctor_scorer.job.status import index_summary
from proctor_scorer.scoring import leaderboard
from proctor_scorer.scoring.rules import verdict_of
from proctor_scorer.sources import annotating
from proctor_scorer.sources.harbor_jobs import annotations as beside_job
from proctor_scorer.sources.harbor_jobs.folders import find_jobs_and_runs
from proctor_scorer.sources.harbor_jobs.variants import attempt_of
from proctor_scorer.sources.runs.records import read_attempt

_OPTIONS = {
    "human_interventions": "--interventions",
    "review_corrections": "--corrections",
    "useful_result_time_minutes": "--useful-minutes",
    "repair_note": "--repair-note",
    "ruling": "--overrule",
    "reason": "--reason",
    "by": "--by",
}


def drafted(by: str | None, **given: str | float | None) -> Annotation:
    """An entry that is yet to name its attempt."""
    if all(value is None for name, value in given.items() if name != "reason"):
        raise ProctorError(f"There is nothing to add. Give one of {', '.join(list(_OPTIONS.values())[:5])}.")
    if blank := [_OPTIONS[name] for name, value in given.items() if isinstance(value, str) and not value.strip()]:
        raise ProctorError(f"{blank[0]} is empty. Give it some text.")
    if given["ruling"] and not given["reason"]:
        raise ProctorError("--overrule needs --reason, which is published with the results. Say why.")
    try:
        fields = {"attempt": "", "made_at": datetime.now(UTC), "by": _login() if by is None else by}
        return Annotation.model_validate(fields | given, by_alias=False, by_name=True)
    except ValidationError as error:
        problems = (f"{_OPTIONS[str(item['loc'][0])]}: {item['msg']}." for item in error.errors())
        raise ProctorError(" ".join(problems) + " Nothing was added.") from None


def add_annotations(source: str, names: Sequence[str], draft: Annotation, wait: bool) -> None:
    """All of the attempts are checked before any entry is written."""
    if is_folder(source):
        _annotate_job(source, names, draft)
        results: Results | None = leaderboard.score(read_variants([source]))
    else:
        store, plan = find_run(source, "Name a Harbor job folder, or a run as")
        _annotate_run(store, plan, names, draft)
        results = _scored_again(store, plan, wait)
    if results:
        say(f"Scored again: {index_summary(results)}")


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return ""


def _entry(draft: Annotation, attempt: Attempt, has_passed: bool) -> Annotation:
    annotating.check_applies(draft, attempt, has_passed)
    return draft.model_copy(update={"attempt": attempt.address})


def _annotate_job(source: str, names: Sequence[str], draft: Annotation) -> None:
    jobs, runs = find_jobs_and_runs(Path(source))
    if runs and not jobs:
        raise ProctorError(
            f"{source} is a copy of a run, and an entry here would never reach the run. "
            "Annotate it by its name, and export it again."
        )
    trials = [(found.folder, trial) for found in jobs for trial in found.trials]
    entries = []
    for name in dict.fromkeys(Path(name).name for name in names):
        named = [(folder, trial) for folder, trial in trials if trial.name == name]
        if not named:
            raise ProctorError(f"{source} has no trial {name}. It has {some_of(trial.name for _, trial in trials)}.")
        if len(named) > 1:
            raise ProctorError(f"{name} is in {some_of(str(folder) for folder, _ in named)}. Name one of those jobs.")
        folder, trial = named[0]
        entries.append((folder, _entry(draft, attempt_of(trial), bool(trial.try_.reward))))
    for folder, entry in entries:
        say(f"Annotated {entry.attempt} in {beside_job.append_annotation(folder, entry)}")


def _annotate_run(store: Store, plan: Plan, names: Sequence[str], draft: Annotation) -> None:
    entries = []
    for attempt_id in dict.fromkeys(annotating.attempt_named(plan, name) for name in names):
        attempt = read_attempt(store, plan, attempt_id)
        score = verdict_of(attempt.deciding, plan.benchmark_of(attempt_id).scoring.rule).score
        entries.append(_entry(draft, attempt, score > 0))
    for entry in entries:
        say(f"Annotated {entry.attempt} in {store.url(annotating.append_annotation(store, plan.run, entry))}")


def _scored_again(store: Store, plan: Plan, wait: bool) -> Results | None:
    run = plan.run
    try:
        cluster = connection.connect(run.namespace)
        found = cluster.get("EvalRun", run.name)
    except ProctorError as error:
        note(f"The cluster could not be asked, so the status of any EvalRun stays as it is. {error}")
        found = None
    if found and (live := EvalRun(found)).run_id == run:
        waits = wait and live.has_ended
        try:
            repairs.rescore(cluster, live, wait=waits)
        except ProctorError as error:
            raise ProctorError(
                f"The entry is stored and need not be repeated, but the run is not scored again. {error}"
            ) from None
        if waits:
            return require(store, layout.results(run), Results)
        note(f"The operator scores the run again when its other work is done. Follow it: proctor watch {run.name}")
    elif store.exists(layout.results(run)):
        scored = writing.score_run(store, run)
        store_report(store, *scored)
        return scored.results
    else:
        note("The run has no results yet. The entry counts whenever it is scored.")
    return None
