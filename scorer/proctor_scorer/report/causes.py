"""Why an attempt scored as it did, and what a variant's failures have in common."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from proctor_api.ledger.records import Outcome
from proctor_api.wording import counted, percent, seconds
from proctor_scorer.attempts import Variant
from proctor_scorer.report import grid
from proctor_scorer.report.failing_tests import FailingTest, failing_tests
from proctor_scorer.report.grid import Mark
from proctor_scorer.report.texts import Excerpt, excerpt
from proctor_scorer.report.trials import PARSING, File, Folder, Trial, read_verifier_outputs

_READERS = 8
_LAST_LINES = 8
_QUOTE_LIMIT = 1200
_ERRORS = {
    Outcome.AGENT_ERROR: "The agent's own work ended the attempt, so it scores 0.",
    Outcome.VERIFIER_ERROR: "The verifier gave no valid verdict. That scores 0, but says nothing of the agent's work.",
    Outcome.INFRASTRUCTURE_ERROR: "The infrastructure or the provider failed, not the agent. That scores 0.",
    Outcome.CONFIGURATION_ERROR: "A setting was wrong, so the agent did not get its chance. That scores 0.",
}


class Why(NamedTuple):
    sentence: str
    tests: Sequence[tuple[list[str], str]] = ()  # the names of those that failed with one message, and that
    quotes: Sequence[tuple[str, Excerpt]] = ()  # each with its source


class TestGroups(NamedTuple):
    groups: list[tuple[str, FailingTest, list[Mark]]]  # the task, the test with its first message, and who failed it
    read: int
    failures: int


def why(mark: Mark, trial: Trial, regraded: File | None) -> Why:
    if mark.look is grid.UNFINISHED:
        return Why("It has not ended, so it has no score of its own.")
    if mark.look is grid.FLAGGED:
        return Why("It passed the verifier, but scores 0 because its review found reward hacking.")
    if mark.look is grid.PENDING:
        return Why("It passed the verifier. No review has ruled yet on whether it earned that.")
    if mark.look is grid.PASSED:
        return Why(f"{_ending(mark)}The verifier accepted its work.")
    outputs = [file.text for file in ([regraded] if regraded else [stage.verifier for stage in trial.stages])]
    tests = [test for output in outputs for test in failing_tests(output)]
    errors = [file.text for file in trial.others if file.title == "Error" and file.text]
    quotes = [("The error", excerpt(error.start + error.end, _QUOTE_LIMIT)) for error in errors]
    if not tests and (last := outputs[-1]) and last.start:
        end = "\n".join((last.end or last.start).split("\n")[-_LAST_LINES:])
        quotes.append(("The verifier's last lines", excerpt(end, _QUOTE_LIMIT)))
    sentence = _ERRORS.get(mark.verdict.outcome) or _ending(mark) + _grading(mark)
    if tests:
        sentence += f" Its output names {counted(len(tests), 'failing test')}."
    elif outputs[-1] and not outputs[-1].start:
        sentence += " The verifier printed nothing."
    names: dict[str, list[str]] = defaultdict(list)
    for test in tests:
        names[test.message].append(test.name)
    return Why(sentence, [(own, message) for message, own in names.items()], quotes)


def _ending(mark: Mark) -> str:
    seen = mark.attempt.deciding.seen
    after = "" if seen.timing.agent_seconds is None else f" after {seconds(seen.timing.agent_seconds)}"
    endings = {"TimedOut": f"The agent ran out of time{after}. ", "Crashed": f"The agent crashed{after}. "}
    return endings.get(seen.agent_ending or "", "")


def _grading(mark: Mark) -> str:
    deciding = mark.attempt.deciding
    rubric = deciding.seen.rubric
    met = f" It met {rubric.met} of the rubric's {rubric.items} items." if rubric else ""
    if deciding.reward and deciding.reward != mark.verdict.score:
        scored = percent(mark.verdict.score)
        return f"The verifier gave {deciding.reward:g}, which scores {scored} by the benchmark's rule.{met}"
    return f"The verifier {'gave partial credit' if mark.verdict.score else 'did not accept its work'}.{met}"


def by_cause(marks: Iterable[Mark]) -> list[list[Mark]]:
    """The commonest failure first, and the passes last."""
    groups: dict[tuple[grid.Look, str], list[Mark]] = defaultdict(list)
    for mark in marks:
        groups[mark.look, mark.cause].append(mark)
    return sorted(groups.values(), key=lambda group: (group[0].look is grid.PASSED, -len(group), group[0].label))


def by_failing_test(variant: Variant, marks: Iterable[Mark], limit: int) -> TestGroups:
    """Of the first `limit` failures. Tests of one name in different tasks are different tests."""
    failed = [mark for mark in marks if mark.look in (grid.FAILED, grid.PARTIAL)]

    def read(mark: Mark) -> list[FailingTest]:
        graded = mark.attempt.counting_regrade or mark.attempt.deciding
        outputs = read_verifier_outputs(Folder(variant, graded.location))
        with PARSING:
            return [test for output in outputs for test in failing_tests(output.text)]

    groups: dict[tuple[str, str], tuple[FailingTest, list[Mark]]] = {}
    with ThreadPoolExecutor(_READERS) as pool:
        for mark, tests in zip(failed, pool.map(read, failed[:limit]), strict=False):
            for name, test in {test.name: test for test in tests}.items():
                groups.setdefault((f"{mark.attempt.benchmark}/{mark.attempt.task}", name), (test, []))[1].append(mark)
    commonest = sorted(groups.items(), key=lambda item: -len(item[1][1]))
    return TestGroups([(task, *group) for (task, _), group in commonest], min(limit, len(failed)), len(failed))
