"""The worker of an EvalSchedule: give each tick its run, report on the runs, prune the old ones."""

from dataclasses import replace
from datetime import datetime
from typing import override

from proctor_api.clients import kube
from proctor_api.clients.kube import Json, KubeError
from proctor_api.resources.cron import Cron
from proctor_api.resources.kinds import RUN, SUITE, VARIANT
from proctor_api.resources.schedule import SCHEDULE_LABEL, EvalScheduleSpec, EvalScheduleStatus, run_of_schedule
from proctor_operator.reconciling.worker import Context, Worker
from proctor_operator.resource import Resource
from proctor_operator.schedules import health
from proctor_operator.schedules.runs import RunView, beyond_history
from proctor_operator.schedules.ticks import Decision, decide, first_open_tick
from proctor_operator.states import StalledError, State, timestamp


class ScheduleWorker(Worker[EvalScheduleSpec]):
    def __init__(self, context: Context, resource: Resource[EvalScheduleSpec]) -> None:
        super().__init__(context, resource)
        self._collection = kube.path_of(RUN.plural, resource.namespace)
        self._runs: list[RunView] = []

    @property
    @override
    def awaits_others(self) -> bool:
        return True

    @override
    async def reconcile(self) -> State | None:
        if self.resource.is_deleted:
            return None
        # One view of the spec for the whole pass, which the watch may replace at any await.
        schedule, now = self.resource, self.context.now()
        watched = (run.body for run in self.context.directory.all(RUN))
        self._runs = [RunView.parse(body) for body in watched if self._owns(body["metadata"])]
        await self._note_runs()
        spec = schedule.spec
        for run in beyond_history(self._runs, spec):
            await self._delete(run)
        if spec.suspend:
            await self._save({"nextScheduleTime": None})
            state = health.suspended()
        else:
            state = await self._tick(schedule, now)
        return health.held_to_verdict(state, spec, self._stored.last_run)

    @override
    def describe(self, state: State) -> State:
        active = sorted(run.name for run in self._runs if not run.has_ended)
        return replace(state, fields={"active": active or None}, aspects=health.gate_aspects(self._stored.last_run))

    @property
    def _stored(self) -> EvalScheduleStatus:
        return EvalScheduleStatus.model_validate(self.status)

    async def _tick(self, schedule: Resource[EvalScheduleSpec], now: datetime) -> State:
        schedule.check_as_applied()
        spec = schedule.spec
        cron = Cron(spec.schedule, spec.time_zone)
        decision = self._decide(schedule, cron, now)
        if decision.start:
            # Nothing is started or replaced on a view that may lag.
            await self._list_runs()
            await self._note_runs()
            decision = self._decide(schedule, cron, now)
        await self._move_on(cron, decision, spec, now)
        next_tick = decision.pending
        if decision.start:
            next_tick = cron.next_after(decision.start)
            await self._start(schedule, decision.start, decision, next_tick)
        if next_tick > now:
            self.wake_within((next_tick - now).total_seconds())
        return health.state_after(decision, next_tick, self._runs, self._missing(spec))

    def _decide(self, schedule: Resource[EvalScheduleSpec], cron: Cron, now: datetime) -> Decision:
        created_at = datetime.fromisoformat(schedule.body["metadata"]["creationTimestamp"])
        return decide(schedule.spec, cron, first_open_tick(cron, self._stored, created_at, now), self._runs, now)

    async def _move_on(self, cron: Cron, decision: Decision, spec: EvalScheduleSpec, now: datetime) -> None:
        fields: Json = {"observedSchedule": str(cron), "nextScheduleTime": timestamp(decision.pending)}
        fields["missedTicks"] = (self._stored.missed_ticks or 0) + decision.missed
        await self._save(fields | ({"lastMissedTime": timestamp(now)} if decision.missed else {}))
        if decision.missed:
            late = f"within {spec.starting_deadline_seconds} s or " if spec.starting_deadline_seconds else ""
            message = (
                f"Ticks that had no run {late}before the next one came: {decision.missed}. "
                "An earlier run was still under way, a run was refused, or the operator was down."
            )
            await self.emit("TickMissed", message, is_warning=True)

    async def _start(
        self, schedule: Resource[EvalScheduleSpec], tick: datetime, decision: Decision, next_tick: datetime
    ) -> None:
        for run in decision.delete:
            await self._delete(run)
            await self.emit("RunReplaced", f"Deleted EvalRun {run.name}, which said: {run.message}", is_warning=True)
        body = run_of_schedule(schedule.body, tick)
        name = body["metadata"]["name"]
        try:
            created = await kube.create(self.context.cluster, self._collection, body)
        except KubeError as error:
            if error.is_refusal:
                message = f"EvalRun {name} was refused: {error}. Correct spec.runTemplate, or the namespace's rules."
                raise StalledError("RunRefused", message) from None
            raise
        if created is None:
            raise StalledError("NameTaken", f"EvalRun {name} exists, and is not this schedule's. Delete it.")
        self._runs.append(RunView.parse(created))
        await self._save({"lastScheduleTime": timestamp(tick), "nextScheduleTime": timestamp(next_tick)})
        await self.emit("RunCreated", f"Created EvalRun {name} for the tick of {timestamp(tick)}.", is_warning=False)

    async def _note_runs(self) -> None:
        """Saved before any pruning, so that the status outlives the runs."""
        stored, template = self._stored, self.resource.body["spec"]["runTemplate"]["spec"]
        ended = [run for run in self._runs if run.has_ended and run.speaks_for(template)]
        successes = [run.finished_at for run in ended if run.has_completed]
        fields: Json = {
            # The last operator may have ended between creating a run and saying so.
            "lastScheduleTime": _latest([stored.last_schedule_time, *(run.tick for run in self._runs)]),
            "lastSuccessfulTime": _latest([stored.last_successful_time, *successes]),
        }
        newest = max(ended, key=lambda run: (run.created_at, run.name), default=None)
        if newest and (stored.last_run is None or newest.created_at >= stored.last_run.created_at):
            fields["lastRun"] = newest.summary.to_json_data()
        await self._save(fields)

    async def _save(self, fields: Json) -> None:
        """At once, unlike the rest of the status: what is done next relies on these being stored."""
        if changes := {name: value for name, value in fields.items() if self.status.get(name) != value}:
            await self.write_status(changes)

    async def _list_runs(self) -> None:
        found = kube.list_objects(self.context.cluster, self._collection, f"{SCHEDULE_LABEL}={self.resource.name}")
        self._runs = [RunView.parse(body) async for body in found if self._owns(body["metadata"])]

    def _owns(self, metadata: Json) -> bool:
        # By the label too, so that a run whose label is removed is kept for good, and a listing agrees with the watch.
        is_labelled = metadata.get("labels", {}).get(SCHEDULE_LABEL) == self.resource.name
        owners = [owner["uid"] for owner in metadata.get("ownerReferences", ())]
        return is_labelled and self.resource.uid in owners and "deletionTimestamp" not in metadata

    async def _delete(self, run: RunView) -> None:
        await kube.delete(self.context.cluster, f"{self._collection}/{run.name}", run.uid)
        self._runs.remove(run)

    def _missing(self, spec: EvalScheduleSpec) -> list[str]:
        """Said when the schedule is applied, and not only at two in the morning."""
        template, find = spec.run_template.spec, self.context.directory.find
        suites = [] if find(SUITE, template.suite) else [f"{SUITE.name} {template.suite}"]
        return suites + [f"{VARIANT.name} {name}" for name in template.variants if not find(VARIANT, name)]


def _latest(moments: list[datetime | None]) -> str | None:
    return max((timestamp(moment) for moment in moments if moment), default=None)
