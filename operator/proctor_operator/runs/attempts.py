"""Keeps a run's Pods in step with its ledger: record, then delete, then launch."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import islice

from proctor_api.clients import kube
from proctor_api.clients.kube import Json
from proctor_api.clients.store import read, write_once
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.ledger.failures import CANCELLED, Fault, FaultKind, Findings, record_of
from proctor_api.ledger.records import Record
from proctor_api.plans.plan import AttemptId, Plan, WorkId, parse_work
from proctor_api.resources.run import EvalRunSpec
from proctor_operator.pods import faults, sizing
from proctor_operator.pods.attempt import GRACE_SECONDS, build_attempt_pod
from proctor_operator.pods.common import OWNER_LABEL, ROLE_LABEL, TRY_ANNOTATION, WORK_ROLES
from proctor_operator.pods.limit_deaths import Death, are_widespread
from proctor_operator.pods.refusals import ASK_AGAIN, Misfits
from proctor_operator.pods.view import PodView
from proctor_operator.reconciling.pod_maker import PodMaker
from proctor_operator.reconciling.worker import LIVE_READ_INTERVAL, Context
from proctor_operator.resource import Resource
from proctor_operator.runs import launches
from proctor_operator.runs.progress import Progress
from proctor_operator.runs.spending import books
from proctor_operator.runs.traffic import Traffic
from proctor_operator.states import State

_AT_ONCE = 16
_CREATIONS_AT_ONCE = 64
_PODS_PER_PASS = 512
_STORE_CHECK = timedelta(seconds=2)
# Deadlines pass without an event, so every Pod is looked at this often.
_SWEEP = timedelta(seconds=3)
_CANCELLED = Fault(kind=FaultKind.DISRUPTED, cause=CANCELLED, message="The run was cancelled.")


async def _for_each[T](items: Iterable[T], action: Callable[[T], Awaitable[None]], at_once: int = _AT_ONCE) -> None:
    """A few at a time. Every action that was started ends before the first failure is raised."""
    remaining = list(items)[::-1]

    async def drain() -> None:
        while remaining:
            await action(remaining.pop())

    for result in await asyncio.gather(*(drain() for _ in remaining[:at_once]), return_exceptions=True):
        if isinstance(result, BaseException):
            raise result


def _work_of(pod: Json) -> WorkId:
    return parse_work(pod["metadata"]["annotations"][TRY_ANNOTATION])


class Attempts:
    def __init__(
        self, context: Context, owner_uid: str, progress: Progress, on_record: Callable[[Record], Awaitable[None]]
    ) -> None:
        self.progress = progress
        self.pods: dict[WorkId, PodView] = {}
        self.leaving: dict[WorkId, PodView] = {}  # recorded and deleted, but not gone
        self.has_more_to_launch = False
        self.is_cancelled = False
        self.is_stopping = False  # because the run or its repair was cancelled
        self._owner_uid = owner_uid
        self._context = context
        self._on_record = on_record
        self._path = kube.path_of("pods", self._plan.run.namespace)
        self._changed: set[WorkId] = set()
        self._told: set[WorkId] = set()  # since the last listing began
        self._list_at = self._sweep_at = self._check_store_at = context.now()
        self._rate_limits: dict[WorkId, str] = {}  # that a Pod's pull has met
        self._maker = PodMaker(context)
        self._traffic = Traffic(context, lambda: self.progress)

    @property
    def _plan(self) -> Plan:
        return self.progress.plan

    def see(self, pod: Json, *, is_gone: bool = False) -> None:
        work, view = _work_of(pod), PodView.parse(pod, is_gone=is_gone)
        self._told.add(work)
        if self._has_ended(work) and (is_gone or view.deleted_at):
            self._let_go(work, view)
            return
        self.pods[work] = view
        if rate_limit := faults.rate_limit_of(view):
            self._rate_limits[work] = rate_limit
        self._changed.add(work)
        if self.progress.is_open(work):
            self.progress.activate(work)

    def go_on_with(self, progress: Progress) -> None:
        """One that was loaded anew does not know of the Pods under way, or of what they have spent."""
        self._maker.misfits = Misfits()
        accounts, self.progress = self.progress.accounts, progress
        progress.accounts = {work: account for work, account in accounts.items() if progress.is_open(work)}
        for work in filter(progress.is_open, self.pods):
            progress.activate(work)

    async def settle(self, start_deadline: timedelta) -> None:
        now = self._context.now()
        if now >= self._list_at:
            await self._relist()
            self._list_at = now + LIVE_READ_INTERVAL
        if now >= self._sweep_at:
            await self.remove_stranded()
            self._changed.update(self.pods)
            self._sweep_at = now + _SWEEP
        over = [
            work
            for work in self._changed
            if (pod := self.pods.get(work))
            and (faults.is_over(pod, now, start_deadline) or not self.progress.is_open(work))
        ]
        self._changed.clear()
        try:
            await _for_each(over, lambda work: self._settle(work, start_deadline))
        except BaseException:
            self._changed.update(over)
            raise
        finally:
            self._traffic.count_running()

    async def remove_stranded(self) -> None:
        """A Pod on a lost node would stay for ever, and count against the quota."""
        for work, pod in list(self.leaving.items()):
            if faults.is_stranded(pod, self._context.now()):
                await kube.delete(self._context.cluster, f"{self._path}/{pod.id.name}", pod.id.uid, force=True)
                self.leaving.pop(work, None)

    async def stop_all(self) -> None:
        """Each runner uploads what it has, and the Pod gets its record as any that was deleted."""

        async def stop(work: WorkId) -> None:
            if pod := self.pods.get(work):
                await kube.delete(self._context.cluster, f"{self._path}/{pod.id.name}", pod.id.uid)
                if self.pods.get(work) is pod:
                    grace = timedelta(seconds=GRACE_SECONDS)
                    self.pods[work] = replace(pod, deleted_at=self._context.now() + grace)

        await _for_each([work for work, pod in self.pods.items() if not (pod.deleted_at or pod.is_gone)], stop)

    async def launch(self, run: Resource[EvalRunSpec]) -> State:
        now = self._context.now()
        await self._traffic.read(run.spec, self.pods)
        if now >= self._check_store_at:
            await self._look_for_answers()
            self._check_store_at = now + _STORE_CHECK
        if now >= self._maker.tries_again_at:
            # After a refusal, one Pod is enough to see whether it still holds.
            most = 1 if self._maker.refusal else _PODS_PER_PASS
            chosen = list(islice(launches.work_to_launch(self.progress, run.spec, now, self._traffic), most))
            self._maker.refusal, self.has_more_to_launch = None, len(chosen) == most
            try:
                if chosen:
                    # While the store is down nothing is launched.
                    await asyncio.to_thread(self._context.store.exists, layout.plan(self._plan.run))
                await _for_each(chosen, lambda work: self._create(work, run), _CREATIONS_AT_ONCE)
            finally:
                for work in chosen:
                    if work not in self.pods:
                        self.progress.deactivate(work)
                        self.progress.put_back(work.attempt)
                        if until := self._maker.misfits.rests_until(work, now):
                            self.progress.rest(work.attempt, until)
                            self.has_more_to_launch = True
        await self._traffic.allot(run.spec, self.pods)
        slowed = self._maker.misfits.state(self.progress.is_open, others_run=bool(self.pods)) or self._traffic.state
        return launches.running_state(self.progress, run.spec, self.pods.values(), self._maker.refusal, slowed)

    def _let_go(self, work: WorkId, pod: PodView) -> None:
        self.pods.pop(work, None)
        if pod.is_gone or not pod.deleted_at:
            self.leaving.pop(work, None)
        else:
            self.leaving[work] = pod

    def _has_ended(self, work: WorkId) -> bool:
        standing = self.progress.standings.get(work.attempt)
        return standing is None or standing.has_ended(work)

    async def _relist(self) -> None:
        """A long listing is older than what the watch tells meanwhile, which may be a Pod's last event."""
        unseen, self._told = set(self.pods), set()
        selector = f"{OWNER_LABEL}={self._owner_uid},{ROLE_LABEL} in ({','.join(WORK_ROLES)})"
        async for pod in kube.list_pods(self._context.cluster, self._plan.run.namespace, selector):
            unseen.discard(work := _work_of(pod))
            if work not in self._told:
                self.see(pod)
        for work in unseen & self.pods.keys():
            self.pods[work] = replace(self.pods[work], is_gone=True)
            self._changed.add(work)

    async def _settle(self, work: WorkId, start_deadline: timedelta) -> None:
        if not self._has_ended(work):
            await self._catch_up(work.attempt, until=work)
        pod = self.pods.get(work)
        if pod is None:
            return
        if self.progress.is_open(work):
            self.progress.activate(work)
            if not faults.has_told_all(pod, self._context.now(), start_deadline):
                return
            # Ending a try costs money, so it is never done on the word of a cache.
            live = await kube.get(self._context.cluster, f"{self._path}/{pod.id.name}")
            pod = self.pods[work] = PodView.parse(live) if live else replace(pod, is_gone=True)
            if not faults.has_told_all(pod, self._context.now(), start_deadline):
                return
            await self._add(await asyncio.to_thread(self._write_record, work, pod))
        if pod.is_gone or (pod.deleted_at and self._has_ended(work)):
            self._let_go(work, self.pods.get(work, pod))
        elif self._has_ended(work):
            # With nothing left to stop, waiting for the kubelet would only keep the Pod's room taken.
            await kube.delete(self._context.cluster, f"{self._path}/{pod.id.name}", pod.id.uid, force=pod.has_stopped)
            self.pods.pop(work, None)

    async def _catch_up(self, attempt: AttemptId, until: WorkId) -> None:
        """During a rollout the other operator may be further on, and its Pods must not be taken for strays."""
        standing = self.progress.standings[attempt]
        while (work := standing.next_work) and not standing.has_ended(until):
            record = await asyncio.to_thread(read, self._context.store, layout.record(self._plan.run, work), Record)
            if record is None:
                return
            if record.work_id != work:
                url = self._context.store.url(layout.record(self._plan.run, work))
                raise ProctorError(f"{url} is the record of {record.work_id}. Restore it from a backup.")
            await self._add(record)

    async def _add(self, record: Record) -> None:
        if self.progress.is_open(record.work_id):
            self._rate_limits.pop(record.work_id, None)
            self._traffic.note_end(record)
            self.progress.add(record)
            await self._on_record(record)

    def _write_record(self, work: WorkId, pod: PodView) -> Record:
        store, run = self._context.store, self._plan.run
        if not pod.has_stopped and (account := self.progress.accounts.get(work)):
            books.close(store, run, work, account)
        findings = read(store, layout.findings(run, work), Findings)
        findings = findings or read(store, layout.spend_so_far(run, work), Findings)
        is_claimed = findings is not None or pod.reason != "Evicted" or store.exists(layout.claim(run, work))
        rate_limit = self._rate_limits.get(work, "")
        disk = sizing.stated_disk(self._plan.task_of(work.attempt))
        pod_faults = faults.faults_of(pod, findings, is_claimed=is_claimed, rate_limit=rate_limit, stated_disk=disk)
        if (self.is_cancelled or self.is_stopping) and any(fault.kind == FaultKind.DISRUPTED for fault in pod_faults):
            pod_faults = [_CANCELLED]
        record = record_of(
            self._plan,
            work,
            findings or Findings(),
            pod_faults=pod_faults,
            pod=pod.id,
            written_by="Operator",
            now=self._context.now(),
        )
        return write_once(store, layout.record(run, work), record)

    async def _look_for_answers(self) -> None:
        if all(lane.is_proven for lane in self.progress.lanes.values() if lane.active):
            return
        for work, pod in list(self.pods.items()):
            if not pod.has_started or not self.progress.is_open(work):
                continue
            lane = self.progress.lane_of(work)
            # An answer from before the fault says nothing about whether it is mended.
            if lane.is_proven or (lane.fault and pod.created_at <= lane.fault.at):
                continue
            # With no model to answer, getting as far as the claim is all that a Pod can show.
            sign = layout.first_answer if lane.has_model else layout.claim
            if await asyncio.to_thread(self._context.store.exists, sign(self._plan.run, work)):
                lane.note_answer()

    async def _create(self, work: WorkId, run: Resource[EvalRunSpec]) -> None:
        lane, now = self.progress.lane_of(work), self._context.now()

        def hold(deaths: list[Death]) -> None:
            if are_widespread(deaths):
                lane.limited_until = now + ASK_AGAIN

        build = partial(
            build_attempt_pod,
            self._plan,
            work,
            owner=run,
            settings=self._context.settings,
            now=now,
            tools_first=self.progress.had_late_runner,
            is_unanswered=lane.is_unanswered,
        )
        if made := await self._maker.make(work, build, self.progress.limit_deaths, hold):
            lane.limited_until = None
            # The watch may already have brought a later state.
            if work not in self.pods:
                self.see(made)
