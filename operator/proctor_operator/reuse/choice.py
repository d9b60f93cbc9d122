"""Chooses the runs to take from, and which of their attempts. It is shown no reward, so it cannot prefer one."""

from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from proctor_api.ledger.catalog import ListedRun
from proctor_api.plans.plan import RunId
from proctor_api.resources.reuse import Reuse, ReusePolicy


class Cell(NamedTuple):
    """One variant at one task."""

    variant: str
    benchmark: str
    task: str


class Offer(NamedTuple):
    cell: Cell  # of ours, which it fits
    paid_as: Hashable  # the same in every run that holds the attempt
    awaits: RunId | None = None  # the run that is paying for it right now


def runs_to_take_from(reuse: Reuse, name: str, earlier: Sequence[ListedRun], now: datetime) -> list[RunId]:
    """Those that are named come first, and among them the newest, which holds what it took from the others."""
    if reuse.policy == ReusePolicy.NEVER:
        return []
    names = {name, *reuse.from_}
    # A long run may have young attempts, and where it has none a dry run is to say so.
    newest = {item.run.name: item.run for item in earlier if item.run.name in names}
    runs = [
        item.run
        for item in reversed(earlier)
        if item.run == newest.get(item.run.name)
        or (now - item.created_at <= reuse.age_limit and (item.run.name in names or reuse.policy == ReusePolicy.ANY))
    ]
    return sorted(runs, key=lambda run: (run.name != name, run.name not in names))


def choose(offers: Iterable[Offer], attempts_per_task: int) -> dict[Cell, list[Offer]]:
    """The first that fit. One under way keeps its place: passing it over would favour the quick, which pass more."""
    chosen: dict[Cell, list[Offer]] = {}
    taken: set[Hashable] = set()
    for offer in offers:
        if offer.paid_as not in taken and len(own := chosen.setdefault(offer.cell, [])) < attempts_per_task:
            own.append(offer)
            taken.add(offer.paid_as)
    return chosen
