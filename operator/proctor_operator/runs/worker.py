"""The worker of an EvalRun: freeze the plan, run the attempts with their reviews and repairs, have them scored."""

import asyncio
import logging
from dataclasses import replace
from datetime import timedelta
from typing import override

from proctor_api.clients.kube import Json
from proctor_api.clients.store import read, write_once
from proctor_api.ledger import layout
from proctor_api.ledger.controls import Controls
from proctor_api.ledger.failures import CANCELLED
from proctor_api.ledger.follow_ups import Cancellation
from proctor_api.ledger.records import Record
from proctor_api.plans.plan import Plan
from proctor_api.pods import logs
from proctor_api.resources.kinds import SUITE
from proctor_api.resources.run import EvalRunSpec, RepairAction
from proctor_api.resources.run_status import ENDED_PHASES, Phase, RepairStatus
from proctor_operator.gates.keeper import GateKeeper
from proctor_operator.pods.common import ROLE_LABEL, WORK_ROLES
from proctor_operator.reconciling.worker import Context, Worker
from proctor_operator.resource import Resource, run_id
from proctor_operator.reuse.taking import Taker
from proctor_operator.runs.attempts import Attempts
from proctor_operator.runs.ending import cancelled_state, final_state, restated
from proctor_operator.runs.freezing import Freezer
from proctor_operator.runs.loading import (
    awaits_only_a_repair,
    begin_repair,
    cancel_repairs,
    first_progress,
    load_progress,
    next_repair,
    take_up_reward_keys,
)
from proctor_operator.runs.progress import Progress
from proctor_operator.runs.scoring import Scoring
from proctor_operator.runs.stopping import Stopper
from proctor_operator.runs.traffic import READ_INTERVAL
from proctor_operator.states import Health, StalledError, State, timestamp

_PHASES = {
    "Preparing": Phase.PREPARING,
    "Scoring": Phase.SCORING,
    "Scored": Phase.COMPLETE,
    "NothingRan": Phase.FAILED,
    "Cancelled": Phase.CANCELLED,
}
_PROBE_SECONDS = 2
_PODS_WALKED_A_SECOND = 4000

logger = logging.getLogger(__name__)


class RunWorker(Worker[EvalRunSpec]):
    def __init__(self, context: Context, resource: Resource[EvalRunSpec]) -> None:
        super().__init__(context, resource)
        self.attempts: Attempts | None = None
        self._freezer = Freezer(context)
        self._taker = Taker(context)
        self._gate = GateKeeper(self)
        self._stopper = Stopper(context, lambda message: self.emit("Stopped", message, is_warning=False))
        self._scoring: Scoring | None = None
        self._controls: Controls | None = None  # as last stored
        self._causes_told: set[str | None] = {CANCELLED}

    @property
    @override
    def is_needed(self) -> bool:
        """The tries of a deleted run still get their records, as Kubernetes stops their Pods."""
        return super().is_needed or bool(self.attempts and (self.attempts.pods or self.attempts.leaving))

    @property
    @override
    def awaits_others(self) -> bool:
        return (self.attempts is None or self.attempts.progress.holds.needs_key) and not self._has_ended()

    @property
    @override
    def rest_seconds(self) -> float:
        """Each pass walks all Pods under way, so with more of them there are fewer passes."""
        if self.attempts is None or self.attempts.has_more_to_launch:
            return super().rest_seconds
        rest = min(len(self.attempts.pods) / _PODS_WALKED_A_SECOND, READ_INTERVAL.total_seconds())
        return max(super().rest_seconds, rest)

    @override
    def see_child(self, body: Json, *, is_gone: bool) -> None:
        # A run that is still loading lists its Pods afterwards.
        if self.attempts and body["metadata"]["labels"].get(ROLE_LABEL) in WORK_ROLES:
            self.attempts.see(body, is_gone=is_gone)

    @override
    async def reconcile(self) -> State | None:
        run = self.resource
        if self.status.get("phase") == Phase.SKIPPED:
            return self._gate.skipped()
        if self._has_ended():
            await self._tidy_up()
            # kstatus must still see that an edit was noticed, and a verdict may still be on its way to a webhook.
            if self.status["observedGeneration"] == run.generation and not run.spec.gates:
                return None
            state = replace(restated(self.status["conditions"]), fields={"phase": self.status["phase"]})
            return await self._gate.conclude(state, is_new=False)
        if self.attempts is None:
            if run.is_deleted:
                return None
            if not_started := await self._take_up():
                return not_started
        assert self.attempts is not None
        await self.attempts.settle(timedelta(seconds=run.spec.start_deadline_seconds))
        return None if self.resource.is_deleted else await self._go_on(self.attempts)

    async def _tidy_up(self) -> None:
        if self.attempts:
            await self.attempts.remove_stranded()
        if not (self.attempts and self.attempts.leaving):
            self.attempts = self._scoring = None
            self._stopper.forget()

    async def _store_controls(self) -> None:
        if (controls := Controls.of(self.resource.spec)) != self._controls:
            await asyncio.to_thread(self.context.store.put, layout.controls(run_id(self.resource)), controls.encode())
            self._controls = controls

    async def _go_on(self, attempts: Attempts) -> State:
        await self._store_controls()
        await self._stopper.review(attempts, self.resource)
        progress, store, spec = attempts.progress, self.context.store, self.resource.spec
        is_told_to_stop = spec.cancel and not (attempts.is_cancelled or progress.is_ready_to_score)
        # Unless early, a repair begins only when every attempt has ended, and so leaves a finished run behind.
        attempts.is_stopping = is_told_to_stop and not all(repair.is_early for repair in progress.repairs)
        if is_told_to_stop and not attempts.is_stopping:
            cancellation = Cancellation(cancelled_at=self.context.now())
            await asyncio.to_thread(write_once, store, layout.cancellation(progress.plan.run), cancellation)
            attempts.is_cancelled = True
        if (attempts.is_cancelled or attempts.is_stopping) and attempts.pods:
            await attempts.stop_all()
            return State(Health.RECONCILING, "Cancelling", f"Waiting for {len(attempts.pods)} Pods to stop.")
        if attempts.is_stopping:
            attempts.go_on_with(await cancel_repairs(store, progress, self.context.now()))
            self._scoring = None
            await self._stopper.review(attempts, self.resource)
        if not attempts.is_cancelled:
            await self._lift_holds(attempts)
        while attempts.is_cancelled or attempts.progress.is_ready_to_score:
            if not await self._begin_repair(attempts):
                return await self._score(attempts)
        # A wrong model or address is frozen, and only a repair can bring in the judge as it has been mended.
        while attempts.progress.awaits_only_failing_judges and await self._begin_repair(attempts):
            pass
        state = self._stopper.explained(await attempts.launch(self.resource))
        if attempts.has_more_to_launch:
            self.wake_within(0)
        if attempts.progress.accounts:
            self.wake_within(READ_INTERVAL.total_seconds())
        if not all(lane.is_proven for lane in attempts.progress.lanes.values() if lane.open):
            self.wake_within(_PROBE_SECONDS)
        return state

    async def _lift_holds(self, attempts: Attempts) -> None:
        context, spec = self.context, self.resource.spec
        if attempts.progress.holds.needs_key and (suite := context.directory.find(SUITE, spec.suite)):
            attempts.go_on_with(await take_up_reward_keys(context.store, attempts.progress, suite.spec, context.now()))
            await self._stopper.review(attempts, self.resource)
        while awaits_only_a_repair(attempts.progress, spec) and await self._begin_repair(attempts):
            pass

    async def _begin_repair(self, attempts: Attempts) -> bool:
        """Whether there was one left to begin."""
        run, progress = self.resource, attempts.progress
        request = next_repair(progress, run.spec)
        if request is None:
            return False
        # A scorer Job that is under way is seen through first, or it might write after the next one.
        await (self._scoring or Scoring(self.context, run, len(progress.repairs))).see_through(run)
        is_cancelled = attempts.is_cancelled or run.spec.cancel
        wants_judges = request.action == RepairAction.REVIEW and not is_cancelled
        judges = await self._freezer.late_judges(
            progress.plan, progress.replaceable_judges if wants_judges else [], run
        )
        store, now = self.context.store, self.context.now()
        attempts.go_on_with(await begin_repair(store, progress, request, now, judges=judges, is_cancelled=is_cancelled))
        self._scoring = None
        await self._stopper.review(attempts, run)
        return True

    async def _score(self, attempts: Attempts) -> State:
        progress = attempts.progress
        self._scoring = self._scoring or Scoring(self.context, self.resource, len(progress.repairs))
        scored = await self._scoring.finish(self.resource)
        state = final_state(
            progress.counts, scored["results"], answer=scored.get("answer"), is_cancelled=attempts.is_cancelled
        )
        repairs = [
            RepairStatus(name=repair.name, attempts=len(repair.after), skipped=repair.skipped).to_json_data()
            for repair in progress.repairs
        ]
        fields: Json = {"finishedAt": timestamp(self.context.now()), "repairs": repairs or None}
        store, page = self.context.store, f"{layout.report_folder(progress.plan.run)}/index.html"
        fields["report"] = store.url(page) if await asyncio.to_thread(store.exists, page) else None
        return await self._gate.conclude(replace(state, fields=fields), is_new=True)

    @override
    def describe(self, state: State) -> State:
        has_plan = self.attempts is not None or "evidence" in self.status
        usual = {Health.STALLED: Phase.STALLED, Health.SUSPENDED: Phase.SUSPENDED}
        phase = _PHASES.get(state.reason) or usual.get(state.health, Phase.RUNNING if has_plan else Phase.PENDING)
        fields: Json = {"phase": phase.value}
        if self.attempts and not self._has_ended():
            fields |= self._totals(self.attempts.progress) | {"finishedAt": None, "gate": None}
        return replace(state, fields=fields | state.fields)

    def _totals(self, progress: Progress) -> Json:
        spend, reviews = progress.spend_usd, progress.tallies.reviews()
        return {
            "progress": f"{progress.tallies.finished}/{progress.tallies.planned}",
            "attempts": progress.counts.to_json_data(),
            "variants": [counts.to_json_data() for counts in progress.variant_counts],
            "reviews": reviews and reviews.to_json_data(),
            "spendUsd": spend and round(spend, 6),
            "lastRecordAt": progress.tallies.last_record_at and timestamp(progress.tallies.last_record_at),
            "evidence": self.context.store.url(layout.run_folder(progress.plan.run)),
            "startedAt": timestamp(progress.plan.created_at),
        }

    def _has_ended(self) -> bool:
        if self.status.get("phase") not in ENDED_PHASES:
            return False
        done = {repair["name"] for repair in self.status.get("repairs") or ()}
        return "evidence" not in self.status or all(repair.name in done for repair in self.resource.spec.repairs)

    async def _take_up(self) -> State | None:
        """Sets `attempts`, or says why the run does not start."""
        store, run, spec = self.context.store, run_id(self.resource), self.resource.spec
        plan = await asyncio.to_thread(read, store, layout.plan(run), Plan)
        if plan is None and ("evidence" in self.status or spec.restores):
            # A second plan would run, and pay for, every attempt again.
            raise StalledError(
                "PlanMissing",
                f"{self.resource} began in {self.status.get('evidence', 'a deleted run')}, but "
                f"{store.url(layout.plan(run))} is not there. "
                "Point the chart at the right store, or restore the object.",
            )
        if plan is None and spec.cancel:
            state = replace(
                cancelled_state("Cancelled before it began."), fields={"finishedAt": timestamp(self.context.now())}
            )
            return await self._gate.conclude(state, is_new=True)
        if plan is None and spec.suspend:
            return State(Health.SUSPENDED, "Suspended", "Not started. Set spec.suspend to false to start.")
        if plan is None:
            await self._taker.require_named(self.resource)
            plan = await self._freezer.freeze(self.resource)
        await self._store_controls()
        is_new = plan.may_reuse and not await asyncio.to_thread(store.exists, layout.reused_tasks(run))
        if is_new:
            await self._taker.take(self.resource, plan)
        is_cancelled = await asyncio.to_thread(store.exists, layout.cancellation(run))
        progress = await asyncio.to_thread(first_progress if is_new else load_progress, store, plan)
        self.attempts = Attempts(self.context, self.resource.uid, progress, self._tell_of)
        self.attempts.is_cancelled = is_cancelled
        return None

    async def _tell_of(self, record: Record) -> None:
        with logs.about(**logs.names_of(record.work_id)):
            logger.info("%s", ": ".join(filter(None, (record.outcome, record.cause, record.message))))
        # One Event for each cause, since a large run may meet the same one thousands of times.
        if record.cause and record.cause not in self._causes_told and not self.resource.is_deleted:
            self._causes_told.add(record.cause)
            await self.emit(record.outcome, f"{record.work_id}: {record.cause}: {record.message}", is_warning=True)
