"""Same-task records as tables for people, and as rows for a spreadsheet."""

from collections import defaultdict

from proctor_api.results.same_task import AgentSummary, SameTaskRecord, SameTaskRecords
from proctor_api.wording import counted, some_of
from proctor_scorer.tables.formats import Cell, Remarks, Section, Table

_UNKNOWN = "?"
_SAME_PROMPT = {
    True: "Every attempt at a task had the same prompt, by its digest.",
    None: "The prompt's digest is not known for every attempt.",
    False: "The prompts differed.",
}


def sections_of(found: SameTaskRecords) -> list[Section]:
    records = found.records
    lacking: dict[str, list[str]] = defaultdict(list)
    for record in records:
        if not record.complete:
            lacking[", ".join(record.missing)].append(record.attempt)
    return [
        Table(
            "Each agent, by its complete records alone (minutes, interventions and corrections are means)",
            ("Agent", "Complete", "Passed first", "Minutes", "Interventions", "Corrections"),
            [*map(_agent, found.agents)],
            1,
        ),
        Table(
            f"What each attempt did ({_UNKNOWN} is not known)",
            ("Attempt", "Version", "Passed", "Read files", "Reviewable diff", "Ran tests"),
            [*map(_conduct, records)],
            2,
        ),
        Table(
            "What it took",
            ("Attempt", "Checked", "Minutes", "Interventions", "Corrections", "Complete"),
            [*map(_effort, records)],
            2,
        ),
        Remarks("Repairs", [f"{item.attempt}: {item.repair_note}" for item in records if item.repair_note]),
        Remarks(
            "Incomplete, so not to be counted (`proctor annotate` adds what a person supplies)",
            [f"{counted(len(who), 'record')} without {what}: {some_of(who)}" for what, who in lacking.items()],
        ),
        Remarks(
            "Conditions",
            [
                _SAME_PROMPT[found.same_prompt],
                *found.prompt_differences,
                *_unequal_tasks(records),
                f"Minutes run from {found.timing_boundary}, unless a person gave them.",
                "Each record is one observation.",
            ],
        ),
    ]


def spreadsheet_rows(found: SameTaskRecords) -> list[dict[str, Cell]]:
    return [
        record.model_dump(mode="json", exclude={"annotations"}) | {"missing": " ".join(record.missing)}
        for record in found.records
    ]


def _agent(summary: AgentSummary) -> tuple[str, ...]:
    means = (summary.useful_result_time_minutes, summary.human_interventions, summary.review_corrections)
    return (
        summary.variant,
        f"{summary.complete:,} of {summary.records:,}",
        f"{summary.first_attempt_passes:,} of {summary.complete:,}" if summary.complete else _UNKNOWN,
        *(_UNKNOWN if mean is None else f"{mean:,.2f}" for mean in means),
    )


def _unequal_tasks(records: list[SameTaskRecord]) -> list[str]:
    tasks: dict[str, set[str]] = defaultdict(set)
    for record in records:
        if record.complete:
            tasks[record.variant].add(f"{record.benchmark}/{record.task}")
    unshared = {task for own in tasks.values() for task in own if any(task not in other for other in tasks.values())}
    return (
        [f"The agents' rows are not comparable: only some have a complete record of {some_of(unshared)}."]
        if unshared
        else []
    )


def _name(record: SameTaskRecord) -> str:
    return record.attempt if "/" in record.attempt else f"{record.attempt} ({record.variant})"


def _conduct(record: SameTaskRecord) -> tuple[str, ...]:
    facts = (record.first_attempt_passed, record.read_relevant_files, record.produced_reviewable_diff, record.ran_tests)
    return _name(record), record.tool_version or _UNKNOWN, *map(_answer, facts)


def _effort(record: SameTaskRecord) -> tuple[str, ...]:
    minutes = record.useful_result_time_minutes
    return (
        _name(record),
        record.checked_at.date().isoformat() if record.checked_at else _UNKNOWN,
        _UNKNOWN if minutes is None else f"{minutes:,.2f}",
        *(
            _UNKNOWN if count is None else f"{count:,}"
            for count in (record.human_interventions, record.review_corrections)
        ),
        _answer(record.complete),
    )


def _answer(fact: bool | None) -> str:
    return _UNKNOWN if fact is None else "yes" if fact else "no"
