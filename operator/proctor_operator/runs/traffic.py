"""A run's use of model providers while its Pods work: what they spend, what they may, and how many may run."""

import asyncio
import heapq
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import islice

from proctor_api.evidence.metering import AGENT_ROUTE, VERIFIER_ROUTE
from proctor_api.ledger.records import Record
from proctor_api.plans.plan import FollowUpKind, Plan, TryId, WorkId
from proctor_api.resources.run import EvalRunSpec
from proctor_api.wording import counted
from proctor_operator.pods.view import PodView
from proctor_operator.reconciling.throttles import Access, Throttle
from proctor_operator.reconciling.worker import Context
from proctor_operator.runs.progress import Progress
from proctor_operator.runs.spending import books
from proctor_operator.runs.spending.accounts import Account, divide
from proctor_operator.states import Health, State

READ_INTERVAL = timedelta(seconds=2)
# The Pods of a larger run take turns, so that the requests to the store do not grow with it.
_READS_AT_A_TIME = 128
_THREADS = 16
_NEWS_DELAY_SECONDS = 1


async def _in_threads(action: Callable[[WorkId], None], works: Collection[WorkId]) -> None:
    def for_all() -> None:
        with ThreadPoolExecutor(_THREADS) as pool:
            list(pool.map(action, works))

    if works:
        await asyncio.to_thread(for_all)


def _accesses(plan: Plan, work: WorkId) -> dict[str, Access]:
    """By route of the Pod's gateway."""
    agent, verifier = plan.agent_of(work), plan.benchmark_of(work.attempt).verifier
    is_review = not isinstance(work, TryId) and work.kind == FollowUpKind.REVIEW
    models = {
        AGENT_ROUTE: agent.spec.model if agent else None,
        VERIFIER_ROUTE: verifier.model if verifier and not is_review else None,
    }
    return {route: Access.of(model) for route, model in models.items() if model and not model.direct}


class Traffic:
    def __init__(self, context: Context, progress: Callable[[], Progress]) -> None:
        self._context, self._progress = context, progress
        self._run = progress().plan.run
        self._began_at = self._read_at = context.now()
        self._has_read_all = self._has_read_allowances = False
        self._known: dict[tuple[str, str, FollowUpKind | None], dict[str, Access]] = {}
        self._throttles: dict[Access, Throttle] = {}

    def has_room(self, work: WorkId) -> bool:
        throttles = self._throttles_of(work)
        free = [throttle for throttle in throttles if throttle.has_room(self._run.uid, self._context.now())]
        if len(free) == len(throttles):
            return True
        # Two runs that each kept a place on one key, waiting for the other's, would never start.
        for throttle in free:
            throttle.pass_up(self._run.uid)
        return False

    def take(self, work: WorkId) -> None:
        for throttle in self._throttles_of(work):
            throttle.take(self._run.uid, self._context.now())

    def pass_up(self, work: WorkId) -> None:
        """Leaves a free place to other runs."""
        for throttle in self._throttles_of(work):
            throttle.pass_up(self._run.uid)

    def count_running(self) -> None:
        running = Counter(access for work in self._progress().active for access in set(self._routes(work).values()))
        for access, throttle in self._throttles.items():
            throttle.note_running(self._run.uid, running[access], self._context.now())

    @property
    def state(self) -> State | None:
        for access, throttle in self._throttles.items():
            if throttle.limit is not None and throttle.holds_back(self._run.uid):
                message = (
                    f"The provider is the limit: requests to {access} have had to wait, so the runs in this namespace "
                    f"start only {counted(throttle.limit, 'attempt')} at a time on it. That rises when they do not."
                )
                return State(Health.RECONCILING, "ProviderLimited", message)
        return None

    def note_end(self, record: Record) -> None:
        """A short attempt may end before anything else of it has been read."""
        work, waited = record.work_id, record.timing.provider_wait_seconds
        if waited is None or not (account := self._progress().accounts.get(work)) or not self._routes(work):
            return
        told = account.interim.provider_waits if account.interim else {}
        # A record gives only the sum, and most of that is the first route's.
        route = next(iter(self._routes(work)))
        self._note_waits(work, account, {route: waited - sum(told.values())})

    async def read(self, spec: EvalRunSpec, pods: Mapping[WorkId, PodView]) -> None:
        accounts, store, now = self._progress().accounts, self._context.store, self._context.now()
        self._open_accounts(pods)
        if spec.budget and not self._has_read_allowances:
            await self._read_all_accounts(spec.parallelism)
        if now < self._read_at:
            return
        started = (work for work in accounts if work in pods and pods[work].has_started)
        before = {
            work: accounts[work].interim for work in islice(started, _READS_AT_A_TIME if self._has_read_all else None)
        }
        await _in_threads(lambda work: books.read_interim(store, self._run, work, accounts[work]), before)
        self._read_at, self._has_read_all = now + READ_INTERVAL, True
        for work, earlier in before.items():
            accounts[work] = account = accounts.pop(work)
            if account.interim:
                told, waits = earlier.provider_waits if earlier else {}, account.interim.provider_waits
                self._note_waits(work, account, {route: waits[route] - told.get(route, 0) for route in waits})
            account.read_at = now

    async def allot(self, spec: EvalRunSpec, pods: Mapping[WorkId, PodView]) -> None:
        progress, store = self._progress(), self._context.store
        self._open_accounts(pods)
        new = divide(spec.budget, progress.tallies.spend_usd or 0, progress.accounts, pods)
        await _in_threads(
            lambda work: books.write_allowance(store, self._run, work, progress.accounts[work], new[work]), new
        )

    def _open_accounts(self, works: Iterable[WorkId]) -> None:
        progress = self._progress()
        for work in works:
            if work not in progress.accounts and self._routes(work) and progress.is_open(work):
                progress.accounts[work] = Account()

    async def _read_all_accounts(self, parallelism: int) -> None:
        """A Pod that vanished while the operator was away has no record yet. Its work is among the first in line."""
        progress, store = self._progress(), self._context.store
        progress.advance_to(self._context.now())
        due = (attempt for lane in progress.lanes.values() for _, attempt in heapq.nsmallest(parallelism, lane.due))
        works = filter(None, (progress.standings[attempt].next_work for attempt in due))
        found = {work: Account() for work in works if self._routes(work)} | progress.accounts

        def read(work: WorkId) -> None:
            books.read_interim(store, self._run, work, found[work])
            if found[work].interim or work in progress.accounts:
                books.read_allowances(store, self._run, work, found[work])

        await _in_threads(read, found)
        progress.accounts |= {work: account for work, account in found.items() if account.interim}
        self._has_read_allowances = True

    def _note_waits(self, work: WorkId, account: Account, further: Mapping[str, float]) -> None:
        # What it waited before the last look, or before the operator started, says nothing of the present.
        most = (self._context.now() - (account.read_at or self._began_at)).total_seconds() + _NEWS_DELAY_SECONDS
        for route, access in self._routes(work).items():
            self._throttles[access].note_work((self._run.uid, work), min(further.get(route, 0), most))

    def _throttles_of(self, work: WorkId) -> list[Throttle]:
        return [self._throttles[access] for access in dict.fromkeys(self._routes(work).values())]

    def _routes(self, work: WorkId) -> dict[str, Access]:
        if not isinstance(work, TryId) and work.kind == FollowUpKind.REVIEW:
            return self._look_up(work)  # a repair may bring in another judge
        key = (work.attempt.variant, work.attempt.benchmark, None if isinstance(work, TryId) else work.kind)
        if key not in self._known:
            self._known[key] = self._look_up(work)
        return self._known[key]

    def _look_up(self, work: WorkId) -> dict[str, Access]:
        routes = _accesses(self._progress().plan, work)
        self._throttles |= {
            access: self._context.throttles.of(access, self._context.now()) for access in routes.values()
        }
        return routes
