"""A variant's tokens in all, and what they are made of."""

from itertools import accumulate
from typing import NamedTuple

from proctor_api.results.figures import Mean
from proctor_scorer.attempts import Variant

KINDS = {
    "input_tokens": "Input",
    "cache_read_tokens": "Cache read",
    "cache_write_tokens": "Cache write",
    "reasoning_tokens": "Reasoning",
    "output_tokens": "Output",
}


class Share(NamedTuple):
    kind: str
    start: float
    size: float


class Mix(NamedTuple):
    total: Mean
    shares: list[Share]  # of the kinds that there were any of


def mix_of(variant: Variant) -> Mix:
    """Over the attempts with both input and output, since means over different attempts do not add up.

    In those, a kind that is missing was not split out, and is within one of the two.
    """
    usages = [attempt.deciding.seen.usage for attempt in variant.attempts]
    whole = [usage for usage in usages if usage.input_tokens is not None and usage.output_tokens is not None]
    sums = {kind: count for kind in KINDS if (count := sum(getattr(usage, kind) or 0 for usage in whole))}
    total = sum(sums.values())
    starts = accumulate(sums.values(), initial=0)
    return Mix(
        Mean(mean=total / len(whole) if whole else None, attempts=len(whole)),
        [Share(kind, start / total, count / total) for (kind, count), start in zip(sums.items(), starts, strict=False)],
    )
