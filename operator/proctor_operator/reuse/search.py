"""Looks through earlier runs for a plan's attempts, task by task. It writes nothing, so a dry run can use it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, partial
from itertools import product
from typing import NamedTuple

from proctor_api.clients.store import Bucket, read_if_sound
from proctor_api.ledger import layout
from proctor_api.ledger.follow_ups import History, with_reward_key
from proctor_api.ledger.reused import ReusedAttempt
from proctor_api.plans.plan import AttemptId, Plan, RunId
from proctor_api.plans.prepared import TaskOutline
from proctor_operator.reuse.choice import Cell, Offer, choose
from proctor_operator.reuse.copies import copy_of
from proctor_operator.reuse.earlier import EarlierRun, settings_by_task
from proctor_operator.reuse.identity import match_of, variant_obstacle

NEW = "a new task, variant or attempt"


@dataclass
class Found:
    """Of the tasks of one name."""

    attempts: list[ReusedAttempt] = field(default_factory=list)
    awaited: Counter[RunId] = field(default_factory=Counter)  # the attempts that these runs are paying for
    reasons: Counter[str] = field(default_factory=Counter)  # why the others must be run


class _Pair(NamedTuple):
    ours: Cell
    theirs: Cell


class _Held(NamedTuple):
    holder: EarlierRun
    history: History
    needs_regrade: bool


class Search:
    def __init__(
        self, store: Bucket, plan: Plan, earlier: Sequence[EarlierRun], oldest: datetime, busy: Collection[RunId]
    ) -> None:
        """`busy` holds the runs that have Pods, or may yet start more."""
        self._plan, self._earlier, self._oldest, self._busy = plan, earlier, oldest, busy
        self._outline_of = cache(lambda digest: read_if_sound(store, layout.task_outline(digest), TaskOutline))
        self._ungradable: set[Hashable] = set()  # or the run that paid would offer them again
        self.settings = settings_by_task(plan)

    def find(self, task: str) -> Found:
        plan, obstacles = self._plan, dict[Cell, str]()
        held: dict[Offer, _Held | None] = {}
        chosen: dict[Cell, list[Offer]] = {}
        for needs_regrade, run, pairs in self._matches(task, obstacles):
            lacking = [pair for pair in pairs if len(chosen.get(pair.ours, ())) < plan.attempts_per_task]
            if not lacking:
                continue
            for offer, history in self._offers(run, task, lacking, obstacles):
                held.setdefault(offer, _Held(run, history, needs_regrade) if history else None)
            chosen = choose(held, plan.attempts_per_task)
        found = Found()
        for setting, variant in product(self.settings[task], plan.variants):
            cell = Cell(variant.name, setting.benchmark.name, task)
            for number, offer in enumerate(own := chosen.get(cell, []), 1):
                if offer.awaits:
                    found.awaited[offer.awaits] += 1
                elif source := held[offer]:
                    found.attempts.append(self._copy(source, AttemptId(*cell, number)))
            found.reasons += {obstacles.get(cell, NEW): plan.attempts_per_task - len(own)}
        return found

    def _matches(self, task: str, obstacles: dict[Cell, str]) -> list[tuple[bool, EarlierRun, list[_Pair]]]:
        """Those that need no regrade come first. Two cells may be alike, and each then gets its own attempts back."""
        ranked: dict[tuple[bool, int, bool], list[_Pair]] = defaultdict(list)
        for place, run in enumerate(self._earlier):
            for ours, theirs in product(self.settings[task], run.settings.get(task, ())):
                match = match_of(ours, theirs, self._outline_of)
                for variant, other in product(self._plan.variants, run.plan.variants):
                    if variant.name != other.name and variant.digest != other.digest:
                        continue
                    cell = Cell(variant.name, ours.benchmark.name, task)
                    if obstacle := variant_obstacle(variant, other) or match.obstacle:
                        obstacles.setdefault(cell, obstacle)
                    else:
                        source = Cell(other.name, theirs.benchmark.name, task)
                        ranked[match.needs_regrade, place, source != cell].append(_Pair(cell, source))
        return [(regrade, self._earlier[place], pairs) for (regrade, place, _), pairs in sorted(ranked.items())]

    def _offers(
        self, run: EarlierRun, task: str, pairs: Sequence[_Pair], obstacles: dict[Cell, str]
    ) -> Iterator[tuple[Offer, History | None]]:
        numbers, holder = range(1, run.plan.attempts_per_task + 1), run.plan.run
        places = [(pair.ours, AttemptId(*pair.theirs, number)) for pair in pairs for number in numbers]
        histories = run.histories(task, list(dict.fromkeys(attempt for _, attempt in places)))
        has_evidence = cache(lambda attempt: run.has_evidence(histories[attempt]))
        for cell, attempt in places:
            history = histories.get(attempt, History())
            last = history.tries[-1] if history.tries and history.tries[-1].outcome.is_final else None
            paid_as = last.kept_in(holder) if last else (holder, attempt)
            if holder in self._busy and run.has_more_to_pay(attempt, history):
                yield Offer(cell, paid_as, awaits=holder), None
            elif last is None:
                obstacles[cell] = "an earlier attempt that did not finish"
            elif last.finished_at < self._oldest:
                obstacles[cell] = "an earlier attempt that is older than maxAge"
            elif paid_as in self._ungradable or run.can_never_be_graded(attempt, history):
                self._ungradable.add(paid_as)
                obstacles[cell] = "an earlier attempt that no test can grade any more"
            elif not has_evidence(attempt):
                obstacles[cell] = "an earlier attempt whose evidence is gone"
            else:
                yield Offer(cell, paid_as), history

    def _copy(self, held: _Held, attempt: AttemptId) -> ReusedAttempt:
        plan, theirs, history = self._plan, held.holder.plan, held.history
        judge, judgement = plan.judge_of(attempt), history.judgement
        keeps_reviews = bool(
            judge
            and judgement
            and judge.digest == judgement.judge_digest
            and plan.benchmark_of(attempt).review_rubric
            == theirs.benchmark_of(history.tries[-1].try_id.attempt).review_rubric
        )
        if not plan.task_of(attempt).step_names:
            keyed = partial(with_reward_key, key=plan.benchmark_of(attempt).scoring.reward_key)
            history = replace(history, tries=[*map(keyed, history.tries)], regrades=[*map(keyed, history.regrades)])
        return copy_of(history, theirs, attempt, needs_regrade=held.needs_regrade, keeps_reviews=keeps_reviews)
