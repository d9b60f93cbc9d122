"""What two or more variants have in common, and how they differ."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import fsum, isclose

from proctor_api.results.document import SharedScore, SharedTasks
from proctor_api.results.figures import Difference
from proctor_api.wording import counted, some_of, span
from proctor_scorer.scoring.efficiency import served_models_of
from proctor_scorer.scoring.intervals import Stratum, difference_interval, score_interval
from proctor_scorer.scoring.prompts import unexplained_prompt_differences
from proctor_scorer.scoring.scores import Scored, TaskKey


def shared_tasks(variants: Sequence[Scored]) -> list[TaskKey]:
    """The tasks that all of them ran, with the same digest and under the same rule."""
    first, *others = variants
    known = dict(first.digests)
    for other in others:
        alike = {name for name, item in other.benchmarks.items() if _rule(first, name) == item.rule}
        known = {
            key: digest or other.digests[key]
            for key, digest in known.items()
            if key[0] in alike and _agree(digest, other.digests.get(key))
        }
    return sorted(known)


def strata_of(values: Mapping[TaskKey, float], variants: Sequence[Scored]) -> list[Stratum]:
    """Values by benchmark. Where the variants weigh those differently, all weigh the same."""
    by_benchmark: dict[str, list[float]] = defaultdict(list)
    for (benchmark, _), value in values.items():
        by_benchmark[benchmark].append(value)
    agreed = all(_weigh_alike(variants[0], other, by_benchmark) for other in variants[1:])
    return [Stratum(variants[0].benchmarks[name].weight if agreed else 1, own) for name, own in by_benchmark.items()]


def difference_of(variant: Scored, baseline: Scored) -> Difference:
    gains = {key: variant.task_scores[key] - baseline.task_scores[key] for key in shared_tasks([variant, baseline])}
    index = difference_interval(strata_of(gains, [variant, baseline]))
    return Difference(
        variant=variant.variant.name,
        baseline=baseline.variant.name,
        tasks=len(gains),
        index=index,
        distinguishable=index.low is not None and index.high is not None and (index.low > 0 or index.high < 0),
    )


def on_shared_tasks(variants: Sequence[Scored]) -> SharedTasks:
    shared = shared_tasks(variants)
    scores = [
        SharedScore(
            name=scored.variant.name,
            index=score_interval(strata_of({key: scored.task_scores[key] for key in shared}, variants)),
        )
        for scored in variants
    ]
    return SharedTasks(tasks=len(shared), benchmarks=sorted({name for name, _ in shared}), variants=scores)


def ran_the_same(variants: Sequence[Scored]) -> bool:
    """Whether their indexes measure the same thing."""
    return not any(any(_suite_differences(*pair)) for pair in _pairs(variants))


def _pairs(variants: Sequence[Scored]) -> Iterator[tuple[Scored, Scored]]:
    """Each of the others with the first whose digests are all known, since an unknown digest agrees with any."""
    if variants:
        first = max(variants, key=lambda scored: "" not in scored.digests.values())
        yield from ((first, other) for other in variants if other is not first)


def mismatches(variants: Sequence[Scored]) -> list[str]:
    """How they differ from one of them in tasks and conditions. Those that differ alike share a sentence."""
    names: dict[tuple[str, str], list[str]] = defaultdict(list)
    for first, other in _pairs(variants):
        # Within one run, a stopped variant differs in nothing but how far it got, which its result says.
        if (first.variant.stop or other.variant.stop) and first.variant.sources == other.variant.sources:
            continue
        kinds = (_suite_differences, _condition_differences, _reused_from_each_other)
        for difference in (difference for kind in kinds for difference in kind(first, other)):
            names[first.variant.name, difference].append(other.variant.name)
    sentences = [f"Against {name}, {some_of(who)} {difference}." for (name, difference), who in names.items()]
    return sentences + unexplained_prompt_differences([scored.variant for scored in variants])


def _reused_from_each_other(first: Scored, other: Scored) -> Iterator[str]:
    tries = [[attempt.deciding for attempt in scored.variant.attempts] for scored in (first, other)]
    reused = {try_.location for own in tries for try_ in own if try_.origin}
    if common := reused.intersection(*([try_.location for try_ in own] for own in tries)):
        yield f"shares {counted(len(common), 'attempt')} through reuse, which makes the two look more alike"


def other_models(baseline: Scored, other: Scored) -> str | None:
    """How the models that answered differ, if both sides' are known. A provider may change what a name stands for."""
    then, now = (served_models_of(scored.variant.attempts).keys() for scored in (baseline, other))
    if not then or not now or then == now:
        return None
    changes = [f"{word} {some_of(names)}" for word, names in (("now", now - then), ("no longer", then - now)) if names]
    return f"the models that answered ({'; '.join(changes)})"


def _suite_differences(first: Scored, other: Scored) -> Iterator[str]:
    if missing := first.digests.keys() - other.digests.keys():
        yield f"did not run {_tasks(missing)}"
    if added := other.digests.keys() - first.digests.keys():
        yield f"also ran {_tasks(added)}"
    if changed := [key for key, digest in first.digests.items() if not _agree(digest, other.digests.get(key, digest))]:
        yield f"ran another version (the digests differ) of {_tasks(changed)}"
    common = sorted(first.benchmarks.keys() & other.benchmarks.keys())
    for name in common:
        if _rule(first, name) != _rule(other, name):
            yield f"scored {name} by {_rule(other, name)}, not {_rule(first, name)}"
    if not _weigh_alike(first, other, common):
        yield "weighed the benchmarks differently, so in comparisons they weigh the same"


def _condition_differences(first: Scored, other: Scored) -> Iterator[str]:
    ours, theirs = (
        {**scored.variant.conditions, "attempts at each task": span(map(len, scored.attempt_scores.values()))}
        for scored in (first, other)
    )
    for name in sorted(ours.keys() & theirs.keys()):
        if ours[name] != theirs[name]:
            yield f"differed in the {name}: {theirs[name]}, not {ours[name]}"
    if rebuilt := [key for key in shared_tasks([first, other]) if not _agree(_images(first, key), _images(other, key))]:
        yield f"had other images for {_tasks(rebuilt)}"


def _images(scored: Scored, key: TaskKey) -> str:
    return scored.benchmarks[key[0]].images.get(key[1], "")


def _agree(digest: str, other: str | None) -> bool:
    # An empty one is not known, as in a trial that never finished.
    return other is not None and (digest == other or "" in (digest, other))


def _rule(scored: Scored, benchmark: str) -> str | None:
    return scored.benchmarks[benchmark].rule if benchmark in scored.benchmarks else None


def _weigh_alike(first: Scored, other: Scored, benchmarks: Iterable[str]) -> bool:
    pairs = [(first.benchmarks[name].weight, other.benchmarks[name].weight) for name in benchmarks]
    our_total, their_total = fsum(ours for ours, _ in pairs), fsum(theirs for _, theirs in pairs)
    return all(isclose(ours / our_total, theirs / their_total) for ours, theirs in pairs)


def _tasks(keys: Iterable[TaskKey]) -> str:
    names = ["/".join(key) for key in keys]
    return f"{counted(len(names), 'task')}: {some_of(names)}"
