"""Enters in a run's ledger what it takes from earlier runs, after its plan is frozen and before its first Pod."""

import asyncio
from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

from proctor_api.clients import kube
from proctor_api.clients.store import Bucket
from proctor_api.ledger import layout
from proctor_api.ledger.catalog import enter_in_catalog, read_catalog, unknown_runs
from proctor_api.ledger.reused import ReusedOfTask, ReusedTasks
from proctor_api.plans.plan import Plan, RunId
from proctor_api.resources.kinds import RUN
from proctor_api.resources.reuse import Reuse
from proctor_api.resources.run import EvalRunSpec
from proctor_api.resources.run_status import ENDED_PHASES, Phase, is_paused_midway
from proctor_api.wording import counted, some_of
from proctor_operator.pods import faults
from proctor_operator.pods.common import OWNER_LABEL, ROLE_LABEL, WORK_ROLES
from proctor_operator.pods.view import PodView
from proctor_operator.reconciling.worker import Context
from proctor_operator.resource import Resource, run_id
from proctor_operator.reuse.choice import runs_to_take_from
from proctor_operator.reuse.earlier import EarlierRun
from proctor_operator.reuse.search import Search
from proctor_operator.states import NotReadyError, StalledError, WaitingError

_READERS = 16
_SEARCH_INTERVAL = timedelta(seconds=60)
_GOING_ON = (None, Phase.PENDING, Phase.PREPARING, Phase.RUNNING)


def take_attempts(
    store: Bucket, plan: Plan, runs: Sequence[RunId], oldest: datetime, busy: Collection[RunId] = ()
) -> Counter[RunId]:
    """Gives the attempts that must be waited for, by the run that pays for them. With none, the ledger is ready."""
    with ThreadPoolExecutor(_READERS) as pool:
        earlier = [run for run in pool.map(lambda run: EarlierRun.read(store, run), runs) if run]
        search = Search(store, plan, earlier, oldest, busy)

        # Nothing is entered before the wait is over, since spec.reuse may be edited, and rulings made, until then.
        waits = pool.map(lambda task: search.find(task).awaited, search.settings if busy else ())
        if awaited := sum(waits, Counter[RunId]()):
            return awaited

        def take(task: str) -> tuple[bool, Counter[RunId]]:
            key = layout.reused_of_task(plan.run, task)
            if not any(task in run.settings for run in earlier):
                return False, Counter()
            if store.exists(key):
                return True, Counter()
            found = search.find(task)
            if found.attempts and not found.awaited:
                store.create(key, ReusedOfTask(attempts=found.attempts).encode())
            return bool(found.attempts), found.awaited

        taken = dict(zip(search.settings, pool.map(take, search.settings), strict=True))
    awaited = sum((counts for _, counts in taken.values()), Counter[RunId]())
    if not awaited:
        tasks = ReusedTasks(tasks=[task for task, (has_any, _) in taken.items() if has_any])
        store.create(layout.reused_tasks(plan.run), tasks.encode())
    return awaited


class Taker:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._wait: tuple[Counter[RunId], int, datetime] | None = None

    async def require_named(self, run: Resource[EvalRunSpec]) -> None:
        """Raises NotReadyError until each run of `from` has a plan, or never will have one."""
        names = [name for name in _from_of(run) if name != run.name]
        if not names:
            return
        listed = [item.run for item in await asyncio.to_thread(read_catalog, self._context.store, run.namespace)]
        live = {name: self._context.directory.find(RUN, name) for name in names}
        if unknown := [name for name in names if not live[name] and all(name != other.name for other in listed)]:
            raise StalledError("EvalRunNotFound", f"{run}: {unknown_runs(unknown, run.namespace)}")
        for other in filter(None, live.values()):
            will_start = other.status.get("phase") not in ENDED_PHASES and run_id(other) not in listed
            if will_start and not self._leads_to(other, run.name, set()):
                raise WaitingError("AwaitingReuse", f"{run}: spec.reuse.from names {other}, which has yet to start.")

    async def take(self, run: Resource[EvalRunSpec], plan: Plan) -> None:
        """Raises NotReadyError while another run is yet to pay for some of the same attempts."""
        store, now, reuse = self._context.store, self._context.now(), run.spec.reuse or Reuse()
        if self._wait:
            counts, generation, until = self._wait
            if generation == run.generation and now < until and set(counts) == await self._busy(counts, reuse):
                raise self._wait_for(counts, run)
        earlier = await asyncio.to_thread(enter_in_catalog, store, plan)
        runs = runs_to_take_from(reuse, run.name, earlier, plan.created_at)
        # Before the records, or an attempt that ends in between would be seen neither running nor finished.
        busy = set() if run.spec.cancel else await self._busy(runs, reuse)
        counts = await asyncio.to_thread(take_attempts, store, plan, runs, plan.created_at - reuse.age_limit, busy)
        if counts:
            self._wait = counts, run.generation, now + _SEARCH_INTERVAL
            raise self._wait_for(counts, run)

    def _wait_for(self, counts: Counter[RunId], run: Resource[EvalRunSpec]) -> NotReadyError:
        alone = "To run them here too, set spec.reuse to {policy: Never}."
        for other, count in counts.items():
            if other.name in _from_of(run) and (live := self._live(other)) and _is_paused(live):
                return StalledError(
                    "EarlierRunPaused",
                    f"{run} needs {counted(count, 'attempt')} that {other.name} has yet to pay for, and that is "
                    f"{live.status['phase'].lower()}. Let it go on, or run `proctor cancel {other.name}`. {alone}",
                )
        names = some_of(other.name for other in counts)
        return WaitingError(
            "AwaitingReuse", f"{run} waits for {counted(counts.total(), 'attempt')} that {names} is paying for. {alone}"
        )

    def _live(self, run: RunId) -> Resource[EvalRunSpec] | None:
        live = self._context.directory.find(RUN, run.name)
        return live if live and run_id(live) == run else None

    def _leads_to(self, run: Resource[EvalRunSpec] | None, name: str, seen: set[str]) -> bool:
        """Runs that name each other must not wait for each other."""
        if run is None or run.name in seen:
            return False
        seen.add(run.name)
        return any(
            other == name or self._leads_to(self._context.directory.find(RUN, other), name, seen)
            for other in _from_of(run)
        )

    async def _busy(self, runs: Collection[RunId], reuse: Reuse) -> set[RunId]:
        return {run for run in runs if await self._is_busy(run, is_named=run.name in reuse.from_)}

    async def _is_busy(self, run: RunId, *, is_named: bool) -> bool:
        """A paused run counts only if it is named, or one that a colleague forgot would hold up every pull request."""
        live = self._live(run)
        phase = live and live.status.get("phase")
        if live and phase in (*_GOING_ON, *ENDED_PHASES):
            return phase in _GOING_ON
        if live and is_named and _is_paused(live):
            return True
        selector = f"{OWNER_LABEL}={live.uid if live else run.uid},{ROLE_LABEL} in ({','.join(WORK_ROLES)})"
        now = self._context.now()
        return any(
            [
                pod.get("status", {}).get("phase") not in ("Succeeded", "Failed")
                and not faults.is_stranded(PodView.parse(pod), now)
                async for pod in kube.list_pods(self._context.cluster, run.namespace, selector)
            ]
        )


def _is_paused(run: Resource[EvalRunSpec]) -> bool:
    return is_paused_midway(run.status.get("phase"), run.status.get("progress"))


def _from_of(run: Resource[EvalRunSpec]) -> list[str]:
    # Not through the model: another run's invalid spec is no reason to stall this one.
    return list(run.body["spec"].get("reuse", {}).get("from", ()))
