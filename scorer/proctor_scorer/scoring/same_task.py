"""The same-task record of each attempt."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from typing import Any

from pydantic.alias_generators import to_camel

from proctor_api.evidence.behaviours import behaviours_of
from proctor_api.evidence.trajectories import TRAJECTORY, has_agent_step
from proctor_api.ledger.records import Conduct, Outcome
from proctor_api.reading.loose_json import parse_object
from proctor_api.resources.variant import LATEST
from proctor_api.results.same_task import AgentSummary, SameTaskRecord, SameTaskRecords
from proctor_scorer.attempts import DIFF, TIMING_BOUNDARY, Attempt, Try, Variant
from proctor_scorer.scoring.prompts import prompt_differences
from proctor_scorer.scoring.reviews import Standing
from proctor_scorer.scoring.rules import Verdict
from proctor_scorer.scoring.scores import Scored

# Each holds a whole trajectory.
_READERS = 4
# The second and third are where DeepSWE's tasks leave theirs.
DIFFS = (DIFF, "artifacts/model.patch", "artifacts/logs/artifacts/model.patch")
_SUPPLIED = ("human_interventions", "review_corrections", "useful_result_time_minutes", "repair_note")

type _Judged = tuple[Variant, Attempt, Verdict, Standing | None]


def records_of(variants: Sequence[Variant]) -> SameTaskRecords:
    """Harbor's trials and an older runner's records leave the behaviours to be read from the evidence."""
    with ThreadPoolExecutor(_READERS) as pool:
        records = list(pool.map(lambda item: record_of_attempt(*item), _in_order(variants)))
    return _document(variants, [record for record in records if record.complete], records)


def encoded_records(variants: Sequence[Variant]) -> bytes:
    """The same from a run's records alone. Encoded one by one, they need not all be held as models."""
    lines, complete = [], []
    for item in _in_order(variants):
        record = _record(*item, *_recorded(item[1].deciding))
        lines.append(record.model_dump_json().encode())
        if record.complete:
            complete.append(record)
    start, _, end = _document(variants, complete, []).encode().rpartition(b"[]")
    return b"".join((start, b"[\n", b",\n".join(lines), b"\n]", end))


def record_of_attempt(
    variant: Variant, attempt: Attempt, verdict: Verdict, standing: Standing | None
) -> SameTaskRecord:
    return _record(variant, attempt, verdict, standing, *conduct_of(variant, attempt.deciding))


def conduct_of(variant: Variant, try_: Try) -> tuple[Conduct, bool]:
    """And whether its trajectory has a step of the agent's."""
    is_unread = try_.seen.has_trajectory is None and try_.outcome.is_final and try_.location
    return _read_conduct(variant, try_) if is_unread else _recorded(try_)


def _in_order(variants: Sequence[Variant]) -> list[_Judged]:
    def place(item: _Judged) -> tuple[str, str, str, int, str]:
        variant, attempt, *_ = item
        return attempt.benchmark, attempt.task, variant.name, len(attempt.name), attempt.name

    judged = (
        (scored.variant, *pair, standing)
        for scored in map(Scored, variants)
        for pair, standing in zip(scored.verdicts, scored.standings, strict=True)
    )
    return sorted(judged, key=place)


def _document(
    variants: Sequence[Variant], complete: Sequence[SameTaskRecord], records: list[SameTaskRecord]
) -> SameTaskRecords:
    differences = prompt_differences(variants)
    conducts = [attempt.deciding.seen.conduct for variant in variants for attempt in variant.attempts]
    is_known = bool(conducts) and all(conduct and conduct.prompt_digest for conduct in conducts)
    return SameTaskRecords(
        timing_boundary=TIMING_BOUNDARY,
        same_prompt=False if differences else is_known or None,
        prompt_differences=differences,
        agents=[_summary(variant, complete) for variant in sorted(variants, key=lambda variant: variant.name)],
        records=records,
    )


def _summary(variant: Variant, complete: Sequence[SameTaskRecord]) -> AgentSummary:
    own = [record for record in complete if record.variant == variant.name]

    def mean_of(name: str) -> float | None:
        known = [value for record in own if (value := getattr(record, name)) is not None]
        return fmean(known) if known else None

    return AgentSummary(
        variant=variant.name,
        records=len(variant.attempts),
        complete=len(own),
        first_attempt_passes=sum(bool(record.first_attempt_passed) for record in own) if own else None,
        useful_result_time_minutes=mean_of("useful_result_time_minutes"),
        human_interventions=mean_of("human_interventions"),
        review_corrections=mean_of("review_corrections"),
    )


def _recorded(try_: Try) -> tuple[Conduct, bool]:
    return try_.seen.conduct or Conduct(), bool(try_.seen.has_trajectory)


def _read_conduct(variant: Variant, try_: Try) -> tuple[Conduct, bool]:
    trajectory = parse_object(variant.read(f"{try_.location}/{TRAJECTORY}"))
    diffs = (variant.read(f"{try_.location}/{name}") for name in DIFFS)
    diff = next((data.decode(errors="replace") for data in diffs if data is not None), None)
    conduct = _recorded(try_)[0].model_copy(update=behaviours_of([trajectory], diff)._asdict())
    return conduct, has_agent_step(trajectory)


def _record(
    variant: Variant, attempt: Attempt, verdict: Verdict, standing: Standing | None, conduct: Conduct, has_steps: bool
) -> SameTaskRecord:
    try_ = attempt.deciding
    passed = _passed(verdict, standing)
    supplied = {name: _latest(attempt, name) for name in _SUPPLIED}
    if passed and supplied["useful_result_time_minutes"] is None and try_.seen.timing.task_seconds is not None:
        supplied["useful_result_time_minutes"] = try_.seen.timing.task_seconds / 60
    interventions = supplied["human_interventions"]
    fields: dict[str, Any] = {
        **dict(conduct),
        "tool_version": conduct.tool_version or (_pinned_version(variant) if try_.outcome.is_final else None),
        "checked_at": try_.finished_at,
        **supplied,
        "first_attempt_passed": passed,
        "human_intervention": None if interventions is None else interventions > 0,
        "raw_evidence_path": _evidence_path(variant, try_),
    }
    # A failure may never have led to a useful result. Its repair note says what did follow.
    optional = "useful_result_time_minutes" if passed is False else "repair_note"
    missing = [to_camel(name) for name, value in fields.items() if value is None and name != optional]
    return SameTaskRecord(
        variant=variant.name,
        benchmark=attempt.benchmark,
        task=attempt.task,
        attempt=attempt.address or attempt.name,
        complete=not missing and has_steps,
        missing=missing if has_steps else [*missing, "trajectory"],
        annotations=list(attempt.annotations),
        **fields,
    )


def _pinned_version(variant: Variant) -> str | None:
    versions = variant.agent_versions if variant.sources[0].run else ()
    return versions[0] if len(versions) == 1 and versions[0] != LATEST else None


def _passed(verdict: Verdict, standing: Standing | None) -> bool | None:
    """Neither an error of ours nor a pending review is the agent's failure."""
    if verdict.outcome not in (Outcome.GRADED, Outcome.AGENT_ERROR):
        return None
    return None if verdict.score == 1 and standing and standing.ruling is None else verdict.score == 1


def _latest(attempt: Attempt, name: str) -> Any:
    values = (getattr(annotation, name) for annotation in reversed(attempt.annotations))
    return next((value for value in values if value is not None), None)


def _evidence_path(variant: Variant, try_: Try) -> str | None:
    if not try_.location or not try_.has_evidence:
        return None
    # An export keeps the trial's files in two places, and this one lies with most of them.
    return variant.locate(f"{try_.location}/{TRAJECTORY}")[: -len(TRAJECTORY) - 1]
