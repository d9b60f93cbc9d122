"""The worker of an EvalRun: freeze the plan, run the attempts, have them scored."""

import asyncio
from dataclasses import replace
from datetime import timedelta
from typing import override

from proctor_api import kube, layout
from proctor_api.kube import Json
from proctor_api.plan import Plan
from proctor_api.records import Record
from proctor_api.resources.run import AttemptCounts, EvalRunSpec, Phase
from proctor_api.store import read
from proctor_operator.jobs import JobDriver
from proctor_operator.pods.common import Mounts, child_name
from proctor_operator.pods.job import build_job
from proctor_operator.resource import Resource
from proctor_operator.runs.attempts import Attempts, load_progress
from proctor_operator.runs.freezing import Freezer, run_id
from proctor_operator.runs.progress import Progress
from proctor_operator.runs.verdict import final_state
from proctor_operator.states import Health, StalledError, State, timestamp
from proctor_operator.worker import Context, Worker

_PHASES = {"Preparing": Phase.PREPARING, "Scoring": Phase.SCORING, "Scored": Phase.COMPLETE, "NothingRan": Phase.FAILED}
_PROBE_SECONDS = 2


class RunWorker(Worker[EvalRunSpec]):
    def __init__(self, context: Context, resource: Resource[EvalRunSpec]) -> None:
        super().__init__(context, resource)
        self.attempts: Attempts | None = None
        self._freezer = Freezer(context)
        self._scorer = JobDriver(context, child_name(f"score-{resource.name}", resource.uid), "Scoring", "Scoring")
        self._results: list[Json] | None = None
        self._causes_told: set[str | None] = set()

    @property
    @override
    def is_needed(self) -> bool:
        """The tries of a deleted run still get their records, as Kubernetes stops their Pods."""
        return super().is_needed or bool(self.attempts and self.attempts.pods)

    @override
    async def reconcile(self) -> State | None:
        run = self.resource
        if self.status.get("phase") in (Phase.COMPLETE, Phase.FAILED):
            self.attempts = None
            return self._ended_state()
        if self.attempts is None:
            if run.is_deleted:
                return None
            progress = await self._load_or_freeze()
            if progress is None:
                return State(Health.SUSPENDED, "Suspended", "Not started. Set spec.suspend to false to start.")
            self.attempts = Attempts(self.context, progress, self._tell_of)

        await self.attempts.settle(timedelta(seconds=run.spec.start_deadline_seconds))
        progress = self.attempts.progress
        if self.resource.is_deleted:
            return None
        if progress.is_complete:
            self._results = self._results or await self._scorer.finish(self._build_scorer, self._read_results)
            state = final_state(progress.counts, self._results)
            return replace(state, fields={"finishedAt": timestamp(self.context.now())})
        state = await self.attempts.launch(self.resource)
        if self.attempts.has_more_to_launch:
            self.wake_within(0)
        if not all(variant.is_proven for variant in progress.variants.values()):
            self.wake_within(_PROBE_SECONDS)
        return state

    @override
    def describe(self, state: State) -> State:
        has_plan = self.attempts is not None or "evidence" in self.status
        usual = {Health.STALLED: Phase.STALLED, Health.SUSPENDED: Phase.SUSPENDED}
        phase = _PHASES.get(state.reason) or usual.get(state.health, Phase.RUNNING if has_plan else Phase.PENDING)
        fields: Json = {"phase": phase.value}
        if self.attempts:
            progress = self.attempts.progress
            counts = progress.counts
            fields |= {
                "progress": f"{progress.finished}/{counts.planned}",
                "attempts": counts.to_json_data(),
                "spendUsd": progress.spend_usd and round(progress.spend_usd, 6),
                "evidence": self.context.store.url(layout.run_folder(progress.plan.run)),
                "startedAt": timestamp(progress.plan.created_at),
            }
        return replace(state, fields=fields | state.fields)

    def _ended_state(self) -> State | None:
        """An ended run stays as it is, but kstatus must still see that an edit was noticed."""
        if self.status["observedGeneration"] == self.resource.generation:
            return None
        return final_state(AttemptCounts.model_validate(self.status["attempts"]), self.status["results"])

    async def _load_or_freeze(self) -> Progress | None:
        store, key = self.context.store, layout.plan(run_id(self.resource))
        if plan := await asyncio.to_thread(read, store, key, Plan):
            return await asyncio.to_thread(load_progress, store, plan)
        if "evidence" in self.status:
            # A second plan would run, and pay for, every attempt again.
            raise StalledError(
                "PlanMissing",
                f"{self.resource} began in {self.status['evidence']}, but {store.url(key)} is not there. "
                "Point the chart at the right store, or restore the object.",
            )
        return None if self.resource.spec.suspend else Progress(await self._freezer.freeze(self.resource))

    async def _tell_of(self, record: Record) -> None:
        """One Event for each cause, since a large run may meet the same one thousands of times."""
        if record.cause and record.cause not in self._causes_told and not self.resource.is_deleted:
            self._causes_told.add(record.cause)
            await self.emit(record.outcome, f"{record.try_id}: {record.cause}: {record.message}", is_warning=True)

    async def _build_scorer(self) -> Json:
        run, settings = self.resource, self.context.settings
        return build_job(
            self._scorer.name,
            "score",
            ["proctor_scorer", run.namespace, run.name, run.uid],
            owner=run,
            settings=settings,
            steering=run.spec.pod,
            mounts=Mounts(),
            service_account=settings.scorer_service_account,
        )

    async def _read_results(self) -> list[Json]:
        live = await kube.get(self.context.cluster, self.resource.path)
        results: list[Json] | None = (live or {}).get("status", {}).get("results")
        if not results:
            raise StalledError("JobFailed", f"Job {self._scorer.name} left no results, and will be run again.")
        return results
