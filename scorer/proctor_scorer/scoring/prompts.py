"""Whether every attempt at a task was given the same prompt."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from proctor_api.wording import counted, some_of
from proctor_scorer.attempts import Attempt, Variant


def prompt_differences(variants: Sequence[Variant]) -> list[str]:
    """All of them. A digest is of what the agent was handed, so a variant's own templates are named as well."""
    users: dict[str, list[str]] = defaultdict(list)
    for variant in variants:
        users[variant.conditions.get("prompt", "")].append(variant.name)
    templates = [f"The prompt of {some_of(who)} was {prompt}." for prompt, who in sorted(users.items())]
    return _by_digest(variants, lambda variant, attempt: None) + (templates if len(users) > 1 else [])


def unexplained_prompt_differences(variants: Sequence[Variant]) -> list[str]:
    """Those that follow neither from another version of a task nor from a variant's settings."""
    versions = {variant.name: {item.name: item.tasks for item in variant.benchmarks} for variant in variants}

    def terms(variant: Variant, attempt: Attempt) -> Hashable:
        return versions[variant.name][attempt.benchmark][attempt.task], variant.conditions.get("prompt")

    return _by_digest(variants, terms)


def _by_digest(variants: Sequence[Variant], terms: Callable[[Variant, Attempt], Hashable]) -> list[str]:
    given: dict[tuple[str, Hashable], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for variant in variants:
        for attempt in variant.attempts:
            if (conduct := attempt.deciding.seen.conduct) and conduct.prompt_digest:
                task = f"{attempt.benchmark}/{attempt.task}"
                given[task, terms(variant, attempt)][conduct.prompt_digest].add(variant.name)
    tasks: dict[str, set[str]] = defaultdict(set)
    for (task, _), groups in given.items():
        if len(groups) > 1:
            tasks["; ".join(sorted(f"one for {some_of(who)}" for who in groups.values()))].add(task)
    return [
        f"The prompts' digests differ for {counted(len(names), 'task')} ({some_of(names)}): {sides}."
        for sides, names in sorted(tasks.items())
    ]
