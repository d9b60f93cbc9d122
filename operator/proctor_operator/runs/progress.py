"""How far a run has come. It is built from the ledger alone, and each further record costs the same to add."""

import heapq
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from proctor_api.ledger.failures import BUDGET_EXHAUSTED
from proctor_api.ledger.follow_ups import History, Repair, with_late_reward
from proctor_api.ledger.imposed_limits import LIMIT_IMPOSED
from proctor_api.ledger.records import Outcome, Record
from proctor_api.plans.plan import AttemptId, FollowUpKind, Plan, TryId, WorkId
from proctor_api.resources.run_status import AttemptCounts, VariantCounts
from proctor_operator.pods.faults import RUNNER_LATE
from proctor_operator.pods.limit_deaths import LimitDeaths
from proctor_operator.runs.holds import Holds
from proctor_operator.runs.lanes import Ending, Lane, LaneId, lane_of, lanes_of
from proctor_operator.runs.spending.accounts import Account
from proctor_operator.runs.standing import Standing, Terms
from proctor_operator.runs.tallies import Tallies, with_under_way
from proctor_operator.states import back_off

_FEW_TASKS = 4


class Progress:
    def __init__(
        self, plan: Plan, histories: Iterable[tuple[AttemptId, History]] = (), repairs: Sequence[Repair] = ()
    ) -> None:
        self.plan = plan
        self.lanes = lanes_of(plan)
        self.tallies = Tallies(plan)
        self.holds = Holds(plan)
        self.limit_deaths = LimitDeaths()
        self.repairs: list[Repair] = []
        self.blocked: dict[AttemptId, Ending] = {}  # by a configuration error in their last Pod
        self.active: set[WorkId] = set()
        self.accounts: dict[WorkId, Account] = {}  # of work that uses a gateway, until it has a record
        self.had_late_runner = False
        self.standings = _standings_of(plan)
        self._resting: list[tuple[datetime, AttemptId]] = []  # a heap
        self._rest_ends: dict[AttemptId, datetime] = {}
        for standing in self.standings.values():
            self._count(standing, 1)
        for repair in repairs:
            self._note(repair)
        self._load(histories)

    @property
    def is_complete(self) -> bool:
        return not any(lane.open for lane in self.lanes.values())

    @property
    def is_ready_to_score(self) -> bool:
        return self.is_complete and not self.holds.needs_key

    @property
    def awaits_only_failing_judges(self) -> bool:
        """All that is left are reviews whose judge keeps failing, and no Pod is under way."""
        return not (self.active or self.is_complete) and all(
            lane.id.kind == FollowUpKind.REVIEW and lane.fault for lane in self.lanes.values() if lane.open
        )

    @property
    def is_held_by_limits(self) -> bool:
        return bool(self.ended_by_limits) or any(lane.limited_until and lane.open for lane in self.lanes.values())

    @property
    def ended_by_limits(self) -> list[Standing]:
        """The attempts that wait since an imposed limit ended their last Pod."""
        ended = (self.standings[attempt] for attempt, last in self.blocked.items() if last.cause == LIMIT_IMPOSED)
        return [standing for standing in ended if standing.next_work not in self.active]

    @property
    def replaceable_judges(self) -> list[str]:
        """Those that have not ruled. One that has must stay, or passes would be judged by two standards."""
        ruled = {attempt.benchmark for attempt, standing in self.standings.items() if standing.ruling}
        named = {item.name: item.review.agent_variant for item in self.plan.benchmarks if item.review}
        return sorted(set(named.values()) - {named[name] for name in ruled})

    @property
    def counts(self) -> AttemptCounts:
        return self.tallies.attempts(sum(lane.active for lane in self.lanes.values() if lane.id.kind is None))

    @property
    def variant_counts(self) -> list[VariantCounts]:
        under_way = dict.fromkeys((variant.name for variant in self.plan.variants), 0.0)
        for work, account in self.accounts.items():
            under_way[work.attempt.variant] += account.spent_usd
        return [
            self.tallies.variant(name, self.lanes[LaneId(None, name)].active, usd) for name, usd in under_way.items()
        ]

    @property
    def spend_usd(self) -> float | None:
        """With what the Pods under way have told of."""
        return with_under_way(self.tallies.spend_usd, sum(account.spent_usd for account in self.accounts.values()))

    @property
    def next_lane(self) -> Lane | None:
        """That of the work which is first in line."""
        first = min(filter(None, map(self.first_due, self.lanes.values())), key=lambda due: due[0], default=None)
        return self.lane_of(first[1]) if first else None

    def lane_of(self, work: WorkId) -> Lane:
        return self.lanes[lane_of(self.plan, work)]

    def is_open(self, work: WorkId) -> bool:
        """Whether this is the work that its attempt is waiting for."""
        standing = self.standings.get(work.attempt)
        return standing is not None and standing.next_work == work

    def activate(self, work: WorkId) -> None:
        if work not in self.active:
            self.active.add(work)
            self.lane_of(work).active += 1

    def deactivate(self, work: WorkId) -> None:
        if work in self.active:
            self.active.remove(work)
            self.lane_of(work).active -= 1

    def add(self, record: Record) -> None:
        """Seeing a record twice changes nothing."""
        self.deactivate(record.work_id)
        self.accounts.pop(record.work_id, None)
        if self.is_open(record.work_id):
            ending = self._add(with_late_reward(record, self.repairs))
            self.holds.add(ending)
            self.lane_of(ending.work).add(ending)
            self._queue(self.standings[ending.work.attempt], ending)

    def add_repair(self, repair: Repair) -> None:
        for standing in self._note(repair):
            self._queue(standing, None)
        self.forgive()

    def withhold(self, standing: Standing, *, is_withheld: bool) -> None:
        self._count(standing, -1)
        standing.is_withheld = is_withheld
        self._count(standing, 1)
        self._queue(standing, None)

    def forgive(self) -> None:
        """Whoever asks for a repair says that the cause is mended."""
        for lane in self.lanes.values():
            lane.forgive()

    def advance_to(self, now: datetime) -> None:
        """Make the attempts due whose back-off has ended."""
        while self._resting and self._resting[0][0] <= now:
            rest_end, attempt = heapq.heappop(self._resting)
            if self._rest_ends.get(attempt) == rest_end:
                del self._rest_ends[attempt]
                self.put_back(attempt)

    def rest(self, attempt: AttemptId, until: datetime) -> None:
        self._rest_ends[attempt] = until
        heapq.heappush(self._resting, (until, attempt))

    def put_back(self, attempt: AttemptId) -> None:
        standing = self.standings[attempt]
        if work := standing.next_work:
            heapq.heappush(self.lane_of(work).due, (self._place(standing, work), attempt))

    def first_due(self, lane: Lane) -> tuple[int, WorkId] | None:
        while lane.due:
            place, attempt = lane.due[0]
            standing = self.standings[attempt]
            work = standing.next_work
            is_waiting = work is not None and work not in self.active and attempt not in self._rest_ends
            if work and is_waiting and place == self._place(standing, work) and self.lane_of(work) is lane:
                return place, work
            heapq.heappop(lane.due)
        return None

    def _place(self, standing: Standing, work: WorkId) -> int:
        # A new try joins the end of the queue, so that an outage takes one try from many and all from none.
        # A follow-up goes to its front.
        rounds = standing.setbacks - (not isinstance(work, TryId))
        # Where a decision waits for it, it lets only a few others go first.
        stride = _FEW_TASKS * len(self.plan.variants) if self.plan.stop_when and rounds > 0 else len(self.standings)
        return standing.place + rounds * stride

    def _load(self, histories: Iterable[tuple[AttemptId, History]]) -> None:
        endings: list[tuple[datetime, Ending]] = []
        latest: dict[AttemptId, Ending] = {}
        for attempt, history in histories:
            for records in (history.tries, history.regrades, history.reviews):
                moment = None
                for record in records:
                    # A node's clock may be wrong, and an attempt's Pods must stay in their own order.
                    moment = max(moment or record.finished_at, record.finished_at)
                    ending = self._add(record)
                    # That a key worked in an earlier run does not show that it does now.
                    if record.origin is None:
                        endings.append((moment, ending))
                    if attempt not in latest or not ending.outcome.is_final:
                        latest[attempt] = ending
        # In order of time, so that each lane ends as its latest record left it.
        for _, ending in sorted(endings, key=lambda pair: pair[0]):
            self.holds.add(ending)
            self.lane_of(ending.work).add(ending)
        for attempt, standing in self.standings.items():
            self._queue(standing, latest.get(attempt))

    def _add(self, record: Record) -> Ending:
        standing = self.standings[record.try_id.attempt]
        self._count(standing, -1)
        standing.add(record)
        self._count(standing, 1)
        self.tallies.add(record)
        self.limit_deaths.add(record)
        self.had_late_runner |= record.cause == RUNNER_LATE
        return Ending.of(record)

    def _note(self, repair: Repair) -> list[Standing]:
        self.repairs.append(repair)
        self.holds.note(repair)
        self.limit_deaths.excuse(repair.excused_limits)
        reopened = [item for attempt, item in self.standings.items() if repair.cancels or str(attempt) in repair.after]
        for standing in reopened:
            self._count(standing, -1)
            if repair.cancels:
                standing.give_up()
            else:
                standing.reopen(repair.action, repair.after[str(standing.attempt)])
            self._count(standing, 1)
        return reopened

    def _count(self, standing: Standing, times: int) -> None:
        self.tallies.count(standing, times)
        if work := standing.next_work:
            self.lane_of(work).open += times

    def _queue(self, standing: Standing, last: Ending | None) -> None:
        attempt = standing.attempt
        self.blocked.pop(attempt, None)
        self._rest_ends.pop(attempt, None)
        if standing.next_work is None:
            return
        if last is None or not standing.setbacks:
            self.put_back(attempt)
            return
        if last.outcome == Outcome.CONFIGURATION_ERROR and last.cause not in (RUNNER_LATE, BUDGET_EXHAUSTED):
            self.blocked[attempt] = last
        self.rest(attempt, last.at + timedelta(seconds=back_off(standing.setbacks)))


def _standings_of(plan: Plan) -> dict[AttemptId, Standing]:
    judges = {judge.name for judge in plan.judges}
    terms = {
        benchmark.name: Terms(
            benchmark.scoring.rule,
            plan.max_tries,
            needs_review=benchmark.review is not None,
            has_judge=benchmark.review is not None and benchmark.review.agent_variant in judges,
        )
        for benchmark in plan.benchmarks
    }
    return {
        attempt: Standing(attempt, terms[attempt.benchmark], place) for place, attempt in enumerate(plan.attempts())
    }
