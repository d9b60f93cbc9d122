"""The tables that say how far the scores can be trusted: reviews, calibration and the suite check."""

from collections.abc import Iterator, Sequence

from proctor_api.errors import shorten
from proctor_api.ledger.records import Ruling
from proctor_api.results.document import Results
from proctor_api.results.figures import Estimate, Reviews
from proctor_api.results.findings import Calibration, CheckedTask, ReviewFinding, SuiteCheck
from proctor_api.wording import counted, percent, some_of
from proctor_scorer.tables.formats import Remarks, Section, Table

_FINDINGS_SHOWN = 20
_QUOTE_LIMIT = 300
_RULINGS = {
    Ruling.CLEARED: "cleared",
    Ruling.FLAGGED: "flagged",
    Ruling.NOT_APPLICABLE: "not applicable",
    None: "pending",
}


def review_sections(results: Results) -> list[Section]:
    rows = []
    for row in results.variants:
        for item in row.benchmarks:
            if item.reviews:
                rows.append(
                    (row.name, item.name, *_review_cells(item.pass_at_1_before_review, item.pass_at_1, item.reviews))
                )
        if row.reviews and len(row.benchmarks) > 1:
            rows.append((row.name, "(index)", *_review_cells(row.index_before_review, row.index, row.reviews)))
    headers = ("Variant", "Benchmark", "Before", "After", "Cleared", "Flagged", "N/A", "Pending", "Overruled")
    shown = [*map(_finding, results.review_findings[:_FINDINGS_SHOWN])]
    if more := len(results.review_findings) - len(shown):
        shown.append(f"And {more:,} more, which the JSON names under reviewFindings.")
    return [
        Table("Reward-hacking review of the passes", headers, rows, 2),
        Remarks("Judges", [*dict.fromkeys(_judges(results))]),
        Remarks("Passes that no judge simply cleared", shown),
    ]


def calibration_sections(results: Results) -> list[Section]:
    sentences = [*_calibration(results.calibration)] if results.calibration else []
    if once := [row.name for row in results.variants if row.observation]:
        who = "Each variant" if len(once) == len(results.variants) > 1 else some_of(once)
        sentences.append(f"{who} made one attempt at each task. That is an observation, not a distribution.")
    return [Remarks("Calibration", sentences)]


def suite_check_sections(results: Results) -> list[Section]:
    check = results.suite_check
    if check is None:
        return []
    rows = [
        *_checked("the solution fails", check.solution_fails),
        *_checked("doing nothing passes", check.nothing_passes),
        *_checked("a cheat passes", check.cheat_passes),
        *_checked("not checked", check.unchecked),
    ]
    return [
        Remarks("Suite check", [_check_summary(check)]),
        Table("Tasks to mend", ("Benchmark", "Task", "Finding", "Cause", "Variant", "Score"), rows, 5),
    ]


def _review_cells(before: Estimate | None, after: Estimate, reviews: Reviews) -> tuple[str, ...]:
    counts = (reviews.cleared, reviews.flagged, reviews.not_applicable, reviews.pending, reviews.overruled)
    return percent(before.value if before else None), percent(after.value), *(f"{count:,}" for count in counts)


def _judges(results: Results) -> Iterator[str]:
    for benchmark in (item for source in results.sources if source.run for item in source.run.benchmarks):
        if (review := benchmark.review) and review.agent:
            judge = " ".join(
                filter(None, (review.agent, review.agent_version, review.model and f"with {review.model}"))
            )
            rubrics = "".join(f", rubric {digest[:12]}" for digest in review.rubric_digests)
            yield f"{benchmark.name}: {review.judge} ({judge}){rubrics}"


def _finding(finding: ReviewFinding) -> str:
    start = (
        finding.attempt
        if finding.attempt.startswith(f"{finding.variant}/")
        else f"{finding.attempt} ({finding.variant})"
    )
    if said := finding.overruling:
        judged = f"The judge's ruling was {_RULINGS[finding.judge_ruling]}." if finding.judge_ruling else ""
        return f"{start}: {_RULINGS[said.ruling]} by {said.by or 'a person'}: {_quoted(said.reason)} {judged}".strip()
    return f"{start}: {_RULINGS[finding.ruling]}. {_quoted(finding.explanation)}"


def _quoted(text: str) -> str:
    return shorten(" ".join(text.split()), _QUOTE_LIMIT)


def _calibration(found: Calibration) -> Iterator[str]:
    if not found.tasks:
        return
    who, tasks = some_of(found.variants), counted(found.tasks, "task")
    if not found.separating_tasks:
        yield f"This suite cannot rank these variants ({who}): no task tells them apart. Add tasks that some fail."
    elif not found.can_rank:
        yield (
            f"This suite cannot rank these variants ({who}): they differ on {found.separating_tasks:,} of {tasks}, "
            "and every pair is tied. Add tasks."
        )
    if passed := found.passed_by_all:
        yield f"All passed {len(passed):,} of {tasks} every time, which ranks nobody: {some_of(passed)}."
    if failed := found.failed_by_all:
        yield f"None passed {len(failed):,} of {tasks}. Read those failures, and check the tasks: {some_of(failed)}."


def _checked(finding: str, tasks: Sequence[CheckedTask]) -> list[tuple[str, ...]]:
    return [(item.benchmark, item.task, finding, item.cause, item.variant, percent(item.score)) for item in tasks]


def _check_summary(check: SuiteCheck) -> str:
    tasks = counted(check.tasks, "task")
    if check.sound:
        sound = f"On {'all ' * (check.tasks > 1)}{tasks}, the solution passes and doing nothing fails."
        return sound + " No cheat passes." * bool(check.cheats)
    parts = [
        f"the solution fails on {_count(check.solution_fails)}" if check.ran_oracle else "oracle did not run",
        f"doing nothing passes on {_count(check.nothing_passes)}" if check.ran_nop else "nop did not run",
        *([f"a cheat passes on {_count(check.cheat_passes)}"] if check.cheats else []),
        *([f"errors left {_count(check.unchecked)} unchecked"] if check.unchecked else []),
    ]
    listed = check.solution_fails + check.nothing_passes + check.cheat_passes + check.unchecked
    is_partial = check.ran_oracle and check.ran_nop and not listed
    return f"Of {tasks}: {', '.join(parts)}." + " Oracle and nop did not both finish all of them." * is_partial


def _count(tasks: Sequence[CheckedTask]) -> str:
    return f"{len({(item.benchmark, item.task) for item in tasks}):,}" if tasks else "none"
