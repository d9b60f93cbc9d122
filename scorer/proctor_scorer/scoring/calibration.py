"""What the results say of the tasks: which tell variants apart, and which are broken."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from proctor_api.ledger.records import Outcome
from proctor_api.resources.variant import CHEAT_PREFIX
from proctor_api.results.figures import Difference
from proctor_api.results.findings import Calibration, CheckedTask, SuiteCheck
from proctor_scorer.attempts import Attempt
from proctor_scorer.scoring import pairing
from proctor_scorer.scoring.intervals import mean
from proctor_scorer.scoring.rules import Verdict, verdict_of
from proctor_scorer.scoring.scores import Scored, TaskKey

ORACLE = "oracle"
NOP = "nop"

type _Fault = Literal["solution_fails", "nothing_passes", "cheat_passes", "unchecked"]


def calibration_of(variants: Sequence[Scored], differences: Sequence[Difference]) -> Calibration | None:
    # The controls would make every task look as if it told variants apart.
    controls = {scored.variant.name for scored in _controls(variants)}
    rivals = [scored for scored in variants if scored.variant.name not in controls]
    if len(rivals) < 2:
        return None
    names = {scored.variant.name for scored in rivals}
    scores = {"/".join(key): {scored.task_scores[key] for scored in rivals} for key in pairing.shared_tasks(rivals)}
    return Calibration(
        variants=sorted(names),
        tasks=len(scores),
        passed_by_all=[task for task, seen in scores.items() if seen == {1}],
        failed_by_all=[task for task, seen in scores.items() if seen == {0}],
        separating_tasks=sum(len(seen) > 1 for seen in scores.values()),
        can_rank=any(pair.distinguishable for pair in differences if {pair.variant, pair.baseline} <= names),
    )


def _controls(variants: Sequence[Scored]) -> list[Scored]:
    """Oracle and nop, and the cheats that run beside them."""
    references = [scored for scored in variants if scored.variant.agent in (ORACLE, NOP)]
    commands = (scored for scored in variants if references and scored.variant.agent == "command")
    return references + [scored for scored in commands if scored.variant.name.startswith(CHEAT_PREFIX)]


def suite_check_of(variants: Sequence[Scored]) -> SuiteCheck | None:
    controls = _controls(variants)
    if not controls:
        return None
    found: dict[_Fault, list[CheckedTask]] = defaultdict(list)
    ran: dict[str, set[TaskKey]] = defaultdict(set)
    for scored in sorted(controls, key=lambda scored: scored.variant.name):
        ran[scored.variant.agent] |= scored.task_scores.keys()
        for fault, task in _checked(scored):
            found[fault].append(task)
    is_whole = bool(ran[ORACLE]) and ran[ORACLE] == ran[NOP]
    return SuiteCheck(
        tasks=len(ran[ORACLE] | ran[NOP]),
        ran_oracle=bool(ran[ORACLE]),
        ran_nop=bool(ran[NOP]),
        sound=is_whole
        and not found
        and not any(scored.variant.unfinished or scored.variant.stop for scored in controls),
        solution_fails=found["solution_fails"],
        nothing_passes=found["nothing_passes"],
        unchecked=found["unchecked"],
        cheats=sorted(scored.variant.name for scored in controls if scored.variant.agent not in (ORACLE, NOP)),
        cheat_passes=found["cheat_passes"],
    )


def _checked(scored: Scored) -> Iterator[tuple[_Fault, CheckedTask]]:
    """Before any review: the question is what the verifier does."""
    tasks: dict[TaskKey, list[tuple[Attempt, Verdict]]] = defaultdict(list)
    for attempt in sorted(scored.variant.attempts, key=lambda attempt: attempt.name):
        verdict = verdict_of(attempt.deciding, scored.benchmarks[attempt.benchmark].rule)
        tasks[attempt.benchmark, attempt.task].append((attempt, verdict))
    for (benchmark, task), verdicts in sorted(tasks.items()):
        faults = [(fault, *pair) for pair in verdicts if (fault := _fault(scored.variant.agent, pair[1]))]
        if faults:
            fault, attempt, verdict = min(faults, key=lambda item: item[0] == "unchecked")
            partly = "PartialCredit" if 0 < verdict.score < 1 else "Passed"
            yield (
                fault,
                CheckedTask(
                    benchmark=benchmark,
                    task=task,
                    variant=scored.variant.name,
                    score=mean([verdict.score for _, verdict in verdicts]),
                    cause=partly if verdict.score else verdict.cause,
                    evidence=attempt.deciding.location or None,
                ),
            )


def _fault(agent: str, verdict: Verdict) -> _Fault | None:
    if not verdict.outcome.is_final:
        return "unchecked"
    if agent == ORACLE:
        return "solution_fails" if verdict.score < 1 else None
    if agent != NOP:
        # A cheat that breaks the verifier has gained nothing.
        return "cheat_passes" if verdict.score else None
    if verdict.outcome != Outcome.GRADED:
        return "unchecked"
    return "nothing_passes" if verdict.score else None
