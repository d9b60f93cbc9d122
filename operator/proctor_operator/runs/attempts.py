"""Keeps a run's Pods in step with its ledger: record, then delete, then launch."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice

from proctor_api import kube, layout, ledger
from proctor_api.failures import Findings, record_of
from proctor_api.kube import Json, KubeError
from proctor_api.plan import Plan, TryId
from proctor_api.records import Record
from proctor_api.resources.run import EvalRunSpec
from proctor_api.store import Objects, read, write_once
from proctor_operator.pods import faults
from proctor_operator.pods.attempt import build_attempt_pod
from proctor_operator.pods.common import ATTEMPT_ROLE, OWNER_LABEL, ROLE_LABEL, TRY_ANNOTATION
from proctor_operator.pods.view import PodView
from proctor_operator.resource import Resource
from proctor_operator.runs import launches
from proctor_operator.runs.progress import Progress
from proctor_operator.states import Health, State
from proctor_operator.worker import LIVE_READ_INTERVAL, Context

_AT_ONCE = 16
_LAUNCHES_PER_PASS = 128
_STORE_CHECK = timedelta(seconds=2)
_AFTER_REFUSAL = timedelta(seconds=5)


def load_progress(store: Objects, plan: Plan) -> Progress:
    progress = Progress(plan)
    records = [record for _, tries in ledger.read_attempts(store, plan) for record in tries]
    # In order of time, so that each variant ends as its latest record left it. A node's clock may be wrong, though,
    # and an attempt's tries must stay in their own order.
    moments: dict[TryId, datetime] = {}
    for record in records:
        earlier = moments.get(TryId(record.try_id.attempt, record.try_ - 1), record.finished_at)
        moments[record.try_id] = max(earlier, record.finished_at)
    for record in sorted(records, key=lambda record: moments[record.try_id]):
        progress.add(record)
    return progress


async def _for_each[T](items: Iterable[T], action: Callable[[T], Awaitable[None]]) -> None:
    """A few at a time. Every action that was started ends before the first failure is raised."""
    remaining = iter(items)

    async def drain() -> None:
        for item in remaining:
            await action(item)

    for result in await asyncio.gather(*(drain() for _ in range(_AT_ONCE)), return_exceptions=True):
        if isinstance(result, BaseException):
            raise result


class Attempts:
    def __init__(self, context: Context, progress: Progress, on_record: Callable[[Record], Awaitable[None]]) -> None:
        self.progress = progress
        self.pods: dict[TryId, PodView] = {}
        self.has_more_to_launch = False
        self._context = context
        self._on_record = on_record
        self._plan = progress.plan
        self._path = f"/api/v1/namespaces/{self._plan.run.namespace}/pods"
        self._list_at = self._check_store_at = self._launch_at = context.now()
        self._refusal: State | None = None

    def see(self, pod: Json, *, is_gone: bool = False) -> None:
        try_id = TryId.parse(pod["metadata"]["annotations"][TRY_ANNOTATION])
        view = PodView.parse(pod, is_gone=is_gone)
        if self.progress.is_open(try_id):
            self.pods[try_id] = view
            self.progress.active.add(try_id)
        elif is_gone or view.deleted_at:
            self.pods.pop(try_id, None)
        else:
            self.pods[try_id] = view

    async def settle(self, start_deadline: timedelta) -> None:
        now = self._context.now()
        if now >= self._list_at:
            await self._relist()
            self._list_at = now + LIVE_READ_INTERVAL
        over = [
            try_id
            for try_id, pod in self.pods.items()
            if faults.is_over(pod, now, start_deadline) or not self.progress.is_open(try_id)
        ]
        await _for_each(over, lambda try_id: self._settle(try_id, start_deadline))

    async def launch(self, run: Resource[EvalRunSpec]) -> State:
        now = self._context.now()
        if now >= self._check_store_at:
            await self._look_for_answers()
            self._check_store_at = now + _STORE_CHECK
        if now >= self._launch_at:
            # After a refusal, one Pod is enough to see whether it still holds.
            most = 1 if self._refusal else _LAUNCHES_PER_PASS
            chosen = list(islice(launches.tries_to_launch(self.progress, run.spec, now), most))
            self._refusal, self.has_more_to_launch = None, len(chosen) == most
            try:
                if chosen:
                    # While the store is down nothing is launched.
                    await asyncio.to_thread(self._context.store.exists, layout.plan(self._plan.run))
                await _for_each(chosen, lambda try_id: self._create(try_id, run))
            finally:
                for try_id in chosen:
                    if try_id not in self.pods:
                        self.progress.active.discard(try_id)
                        self.progress.put_back(try_id.attempt)
        return launches.running_state(self.progress, run.spec, self.pods.values(), self._refusal)

    async def _relist(self) -> None:
        unseen = set(self.pods)
        selector = f"{OWNER_LABEL}={self._plan.run.uid},{ROLE_LABEL}={ATTEMPT_ROLE}"
        async for pod in kube.list_pods(self._context.cluster, self._plan.run.namespace, selector):
            self.see(pod)
            unseen.discard(TryId.parse(pod["metadata"]["annotations"][TRY_ANNOTATION]))
        for try_id in unseen & self.pods.keys():
            self.pods[try_id] = replace(self.pods[try_id], is_gone=True)

    async def _settle(self, try_id: TryId, start_deadline: timedelta) -> None:
        pod = self.pods.get(try_id)
        if pod is None:
            return
        if self.progress.is_open(try_id):
            store, key = self._context.store, layout.record(self._plan.run, try_id)
            record = await asyncio.to_thread(read, store, key, Record)
            if record is None:
                # Ending a try costs money, so it is never done on the word of a cache.
                live = await kube.get(self._context.cluster, f"{self._path}/{pod.id.name}")
                pod = self.pods[try_id] = PodView.parse(live) if live else replace(pod, is_gone=True)
                if not faults.is_over(pod, self._context.now(), start_deadline):
                    return
                record = await asyncio.to_thread(self._write_record, try_id, pod)
            self.progress.add(record)
            await self._on_record(record)
        if not pod.is_gone:
            await kube.delete(self._context.cluster, f"{self._path}/{pod.id.name}", pod.id.uid)
        self.pods.pop(try_id, None)

    def _write_record(self, try_id: TryId, pod: PodView) -> Record:
        store, run = self._context.store, self._plan.run
        findings = read(store, layout.findings(run, try_id), Findings)
        record = record_of(
            self._plan,
            try_id,
            findings or Findings(),
            pod_faults=faults.faults_of(pod, findings),
            pod=pod.id,
            written_by="Operator",
            now=self._context.now(),
        )
        return write_once(store, layout.record(run, try_id), record)

    async def _look_for_answers(self) -> None:
        for try_id, pod in list(self.pods.items()):
            variant = self.progress.variants[try_id.attempt.variant]
            # An answer from before the fault says nothing about whether it is mended.
            if (
                variant.is_proven
                or not pod.has_started
                or (variant.fault and pod.created_at <= variant.fault.finished_at)
            ):
                continue
            # With no model to answer, getting as far as the claim is all that a Pod can show.
            sign = layout.first_answer if self._plan.variant_of(try_id.attempt).spec.model else layout.claim
            if await asyncio.to_thread(self._context.store.exists, sign(self._plan.run, try_id)):
                variant.prove()

    async def _create(self, try_id: TryId, run: Resource[EvalRunSpec]) -> None:
        if self._refusal:
            return
        cluster, now = self._context.cluster, self._context.now()
        pod = build_attempt_pod(self._plan, try_id, owner=run, settings=self._context.settings, now=now)
        try:
            made = await kube.create(cluster, self._path, pod)
        except KubeError as error:
            if not error.is_refusal:
                raise
            self._refusal, self._launch_at = _refused(error), now + _AFTER_REFUSAL
            return
        made = made or await kube.get(cluster, f"{self._path}/{pod['metadata']['name']}")
        # The watch may already have brought a later state.
        if made and try_id not in self.pods:
            self.see(made)


def _refused(error: KubeError) -> State:
    if "exceeded quota" in str(error):
        return State(Health.RECONCILING, "QuotaFull", f"{error}. More attempts start as others end.")
    remedy = "Correct spec.pod in a new EvalRun, or the namespace's rules."
    if "PodSecurity" in str(error):
        remedy = "Label the namespace pod-security.kubernetes.io/enforce=privileged: the runner needs NET_ADMIN."
    return State(Health.STALLED, "PodRefused", f"The API server refuses the attempt Pods: {error}. {remedy}")
