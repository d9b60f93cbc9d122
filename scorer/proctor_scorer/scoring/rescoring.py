"""Puts the same attempts under another suite's rules, weights and exclusions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from proctor_api.errors import ProctorError
from proctor_api.ledger.grading import NO_RUBRIC, NO_TRACKED_FILE_CHECK
from proctor_api.ledger.records import Outcome
from proctor_api.ledger.rewards import AMBIGUOUS_REWARD, reward_by_keys
from proctor_api.resources import suite
from proctor_api.wording import counted, some_of
from proctor_scorer.attempts import Benchmark, Try, Variant
from proctor_scorer.scoring.rules import verdict_of


def under_suite(variants: Sequence[Variant], name: str, spec: suite.BenchmarkSuiteSpec) -> list[Variant]:
    ran = {benchmark.name for variant in variants for benchmark in variant.benchmarks}
    targets = _targets(ran, [benchmark.name for benchmark in spec.benchmarks])
    if not targets:
        raise ProctorError(
            f"The suite {name} has the benchmarks {some_of(item.name for item in spec.benchmarks)}, and the attempts "
            f"are of {some_of(ran)}. Use those names in the suite, or for a Harbor job give --dataset NAME=BENCHMARK."
        )
    rescored = [_rescored(variant, name, spec, targets) for variant in variants]
    for wanted in spec.benchmarks:
        attempts = [attempt for variant in rescored for attempt in variant.attempts if attempt.benchmark == wanted.name]
        _check_rule_applies(wanted, [attempt.deciding for attempt in attempts])
        _check_key_applies(wanted, [attempt.deciding for attempt in attempts])
    return rescored


def _check_rule_applies(wanted: suite.Benchmark, tries: Sequence[Try]) -> None:
    """Where no attempt has what a rule needs, a score of 0 would say nothing of the agents."""
    causes = {verdict_of(try_, wanted.scoring.rule).cause for try_ in tries}
    start = f"{wanted.name} cannot be scored by {wanted.scoring.rule}, because none of its attempts has"
    if NO_RUBRIC in causes and all(try_.seen.rubric is None for try_ in tries):
        raise ProctorError(f"{start} rubric counts. In the suite file, set its scoring.rule to Binary or Reward.")
    if NO_TRACKED_FILE_CHECK in causes and all(try_.seen.tracked_files_changed is None for try_ in tries):
        raise ProctorError(
            f"{start} the check of tracked files, which only Proctor's runner makes. "
            "In the suite file, set its scoring.rule to AllRubrics."
        )


def _targets(ran: set[str], wanted: Sequence[str]) -> dict[str, str]:
    """The suite's name for each benchmark that ran. Harbor puts an organisation before a data set's name."""
    if len(ran) == len(wanted) == 1:
        return dict.fromkeys(ran, wanted[0])
    targets: dict[str, str] = {}
    for name in wanted:
        matches = {name} & ran or {own for own in ran if own.rpartition("/")[2] == name}
        if len(matches) > 1:
            raise ProctorError(f"{name} could be any of {some_of(matches)}. Choose with --dataset NAME={name}.")
        targets |= dict.fromkeys(matches, name)
    return targets


def _rescored(variant: Variant, name: str, spec: suite.BenchmarkSuiteSpec, targets: dict[str, str]) -> Variant:
    own = {targets[item.name]: item for item in variant.benchmarks if item.name in targets}
    benchmarks = {wanted.name: _benchmark(own.get(wanted.name), wanted) for wanted in spec.benchmarks}
    keys = {wanted.name: wanted.scoring.reward_key for wanted in spec.benchmarks}
    attempts = [
        replace(
            attempt,
            benchmark=targets[attempt.benchmark],
            deciding=_by_key(attempt.deciding, keys[targets[attempt.benchmark]]),
        )
        for attempt in variant.attempts
        if attempt.benchmark in targets and attempt.task in benchmarks[targets[attempt.benchmark]].tasks
    ]
    surplus = [
        f"{wanted.name} has {counted(len(benchmarks[wanted.name].tasks), 'task')}, where the suite expects {expected}."
        for wanted in spec.benchmarks
        if (expected := wanted.expected_tasks) and len(benchmarks[wanted.name].tasks) > expected
    ]
    return replace(
        variant,
        benchmarks=list(benchmarks.values()),
        attempts=attempts,
        unfinished=[
            replace(item, benchmark=targets[item.benchmark]) for item in variant.unfinished if item.benchmark in targets
        ],
        attempts_asked=spec.attempts_per_task,
        asked=None,  # the question was about the suite that ran
        objections=[*variant.objections, *surplus],
        notes=[*variant.notes, *_notes(variant, name, targets, benchmarks)],
    )


def _by_key(try_: Try, key: str | None) -> Try:
    has_numbers = try_.outcome == Outcome.GRADED or try_.cause == AMBIGUOUS_REWARD
    reward = reward_by_keys(try_.seen.rewards, [key]) if key and has_numbers else None
    if reward is None:
        return try_
    cause = None if try_.cause == AMBIGUOUS_REWARD else try_.cause
    return replace(try_, outcome=Outcome.GRADED, cause=cause, reward=reward)


def _check_key_applies(wanted: suite.Benchmark, tries: Sequence[Try]) -> None:
    key = wanted.scoring.reward_key
    # A run keeps no more than the reward of each step.
    rewards = [try_.seen.rewards for try_ in tries if not any(name.startswith("steps/") for name in try_.seen.rewards)]
    names = {name for numbers in rewards for name in numbers}
    if key and names and all(reward_by_keys(numbers, [key]) is None for numbers in rewards):
        raise ProctorError(
            f"No attempt of {wanted.name} has a number named {key}. "
            f"In the suite file, set its scoring.rewardKey to one of these: {some_of(names, 12)}."
        )


def _benchmark(ran: Benchmark | None, wanted: suite.Benchmark) -> Benchmark:
    ran = ran or Benchmark(wanted.name, {}, suite_tasks=0)
    excluded = {exclusion.task for exclusion in wanted.exclude}
    tasks = {task: digest for task, digest in ran.tasks.items() if task not in excluded}
    # What the first suite excluded and this one does not, never ran.
    whole = ran.suite_tasks - (len(ran.tasks) - len(tasks)) + len(ran.excluded - excluded)
    return Benchmark(
        name=wanted.name,
        tasks=tasks,
        suite_tasks=wanted.expected_tasks or whole,
        weight=wanted.weight,
        rule=wanted.scoring.rule,
        needs_review=wanted.review is not None,
        excluded=frozenset(excluded),
        images=ran.images,
        judge=ran.judge,
    )


def _notes(variant: Variant, name: str, targets: dict[str, str], benchmarks: dict[str, Benchmark]) -> Iterator[str]:
    yield f"Scored under the suite {name}. Its benchmarks were matched by name, and its sources were not checked."
    kept = [item for item in variant.benchmarks if item.name in targets]
    if renamed := [f"{item.name} as {targets[item.name]}" for item in kept if targets[item.name] != item.name]:
        yield f"It takes {some_of(renamed)}."
    if dropped := [item.name for item in variant.benchmarks if item.name not in targets]:
        yield f"Left out, because {name} has no such benchmark: {some_of(dropped)}."
    pairs = [(item, benchmarks[targets[item.name]]) for item in kept]
    if gone := [f"{new.name}/{task}" for old, new in pairs for task in old.tasks.keys() & new.excluded]:
        yield f"Left out, because {name} excludes them: {some_of(gone)}."
    if idle := [f"{new.name}/{task}" for old, new in pairs for task in new.excluded - old.tasks.keys() - old.excluded]:
        yield f"These exclusions of {name} name no task that ran: {some_of(idle)}."
