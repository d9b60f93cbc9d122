"""Lets a run with a question begin only the attempts that the answer may need, and writes down each decision."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace

from proctor_api.clients.store import read, write_once
from proctor_api.ledger import layout, reader
from proctor_api.ledger.stops import Finding, Stop
from proctor_api.plans.plan import WorkId
from proctor_api.resources.run import EvalRunSpec
from proctor_api.results.series import Baselines
from proctor_api.stopping.race import Known, Race
from proctor_api.stopping.rule import StoppingRule
from proctor_operator.reconciling.worker import Context
from proctor_operator.resource import Resource
from proctor_operator.runs.attempts import Attempts
from proctor_operator.runs.lanes import LaneId
from proctor_operator.runs.progress import Progress
from proctor_operator.runs.scoring import BaselineChoice
from proctor_operator.runs.standing import Standing
from proctor_operator.states import State


class Referee:
    """Holds a run's attempts back and lets them go. No I/O."""

    def __init__(self, progress: Progress, rule: StoppingRule, stops: Sequence[Stop]) -> None:
        self.progress = progress
        self.race = Race(rule, self._known)
        self._attempts: dict[str, list[Standing]] = defaultdict(list)
        for standing in progress.standings.values():
            self._attempts[standing.attempt.variant].append(standing)
        self._size = rule.sample.size
        self._allowed = dict.fromkeys(self._attempts, self._size)
        self._repairs = len(progress.repairs)
        for stop in stops:
            self.add(stop)

    def add(self, stop: Stop) -> None:
        self.race.add(stop)
        for variant, kept in stop.kept.items():
            self._allow(variant, kept)
            spared = sum(not standing.is_finished for standing in self._attempts[variant][kept:])
            self.progress.tallies.saved[variant] = spared

    def decide(self, pods: Iterable[WorkId]) -> tuple[int, Sequence[Finding], dict[str, int]] | None:
        if self._repairs != len(self.progress.repairs):
            self._repairs = len(self.progress.repairs)
            self.race.forget_scores()
        decision = self.race.decide()
        if decision is None:
            return None
        after, findings = decision
        reached = self._reached(pods)
        begun = {name: self._begun(name, max(after, reached[name])) for name in self.race.running}
        # With nothing left to save, the whole run gives the better answer.
        if all(count == self._size for count in begun.values()):
            self.race.retire()
            return None
        return after, findings, {finding.variant: begun[finding.variant] for finding in findings}

    def release(self, parallelism: int, pods: Iterable[WorkId]) -> None:
        allowed = self.race.allowed(parallelism)
        behind = [name for name in self.race.running if self._allowed[name] > allowed]
        # An attempt that has a Pod is never held back, or it would get no record.
        reached = self._reached(pods) if behind else {}
        for name in self.race.running:
            self._allow(name, max(allowed, reached.get(name, 0)))

    @property
    def is_waiting(self) -> bool:
        """Whether nothing more may begin until the next look."""
        lanes = [self.progress.lanes[LaneId(None, name)] for name in self.race.running]
        is_held = any(self._allowed[name] < self._size for name in self.race.running)
        return is_held and all(lane.open == lane.active for lane in lanes)

    def _known(self, variant: str, place: int) -> Known | None:
        standing = self._attempts[variant][place]
        return None if standing.work_left else (*standing.bounds, standing.cost_usd)

    def _reached(self, pods: Iterable[WorkId]) -> dict[str, int]:
        reached = dict.fromkeys(self._attempts, 0)
        for work in pods:
            if standing := self.progress.standings.get(work.attempt):
                variant = work.attempt.variant
                reached[variant] = max(reached[variant], standing.place // len(self._attempts) + 1)
        return reached

    def _begun(self, variant: str, at_least: int) -> int:
        attempts = self._attempts[variant]
        return next((place for place in range(at_least, self._size) if not attempts[place].tries), self._size)

    def _allow(self, variant: str, count: int) -> None:
        before, self._allowed[variant] = self._allowed[variant], count
        for standing in self._attempts[variant][min(before, count) : max(before, count)]:
            self.progress.withhold(standing, is_withheld=count < before)


class Stopper:
    def __init__(self, context: Context, tell: Callable[[str], Awaitable[None]]) -> None:
        self._context, self._tell = context, tell
        self._referee: Referee | None = None
        self._choice: BaselineChoice | None = None

    async def review(self, attempts: Attempts, run: Resource[EvalRunSpec]) -> None:
        """To be called before anything is launched, and before the run is taken to be complete."""
        progress, store = attempts.progress, self._context.store
        if progress.plan.stop_when is None:
            return
        if self._referee is None or self._referee.progress is not progress:
            self._referee = await self._load(progress, run, is_cancelled=attempts.is_cancelled or run.spec.cancel)
        referee = self._referee
        # Until a cancellation is in the ledger, a look that is due must be taken, or the run would seem complete.
        while not attempts.is_cancelled and (decision := referee.decide(attempts.pods)):
            after, findings, kept = decision
            ours = Stop(decided_at=self._context.now(), after=after, findings=list(findings), kept=kept)
            key = layout.stop(progress.plan.run, len(referee.race.stops) + 1)
            referee.add(stop := await asyncio.to_thread(write_once, store, key, ours))
            stopped = ", ".join(f"{finding.variant} ({finding.reason})" for finding in stop.findings)
            await self._tell(f"After {stop.after:,} attempts of each, no more are needed of {stopped}.")
        referee.release(run.spec.parallelism, attempts.pods)

    def explained(self, state: State) -> State:
        """Says why there are fewer Pods than there is room for."""
        if state.reason == "Running" and self._referee and self._referee.is_waiting:
            return replace(state, message=f"{state.message} More start once these show that they are needed.")
        return state

    def forget(self) -> None:
        """Frees the memory of a run that has ended."""
        self._referee = None

    async def _load(self, progress: Progress, run: Resource[EvalRunSpec], *, is_cancelled: bool) -> Referee:
        plan, store = progress.plan, self._context.store
        baselines = None
        if plan.gates and plan.gates.regression:
            is_chosen = not self._choice and await asyncio.to_thread(store.exists, layout.baseline(plan.run))
            if not (is_chosen or is_cancelled):
                self._choice = self._choice or BaselineChoice(self._context, run)
                await self._choice.finish(run)
                self._choice = None
            baselines = await asyncio.to_thread(read, store, layout.baseline(plan.run), Baselines)
        stops = await asyncio.to_thread(reader.read_stops, store, plan)
        return Referee(progress, StoppingRule(plan, baselines.variants if baselines else None), stops)
