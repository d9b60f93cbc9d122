"""What the runners of tries, reviews and regrades all do before and after their trial."""

import contextlib
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol, Self

from proctor_api.clients.store import Store, StoreSettings, require
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.ledger.failures import Fault, FaultKind, Findings
from proctor_api.ledger.follow_ups import late_reward_keys
from proctor_api.ledger.imposed_limits import GIVEN_VARIABLE, PLANNED_VARIABLE
from proctor_api.ledger.reader import read_repairs
from proctor_api.ledger.records import PodId
from proctor_api.plans.plan import Plan, WorkId
from proctor_api.plans.prepared import PreparedTask
from proctor_api.plans.variants import PlannedVariant
from proctor_api.pods import work
from proctor_api.pods.pod_layout import Assignment
from proctor_runner import bundles
from proctor_runner.agents import fetch_kit
from proctor_runner.evidence.ledger_entry import PATIENCE_BEFORE_CLAIM_SECONDS, LedgerEntry, persistently
from proctor_runner.grading import rubrics
from proctor_runner.harbor.host_variables import fill_templates_from
from proctor_runner.harbor.trial import AgentConfig, TrialConfig, TrialResult
from proctor_runner.pod import containers
from proctor_runner.pod.architecture import architecture_fault
from proctor_runner.pod.attempt_pod import AttemptPod
from proctor_runner.pod.live_output import LiveOutput
from proctor_runner.sandbox.supervisor import SandboxGoneError
from proctor_runner.scrub import Scrubber
from proctor_runner.trial.findings import findings_of
from proctor_runner.trial.model_access import Judge, ModelAccess
from proctor_runner.trial.phases import PodTrial, trial_config, trial_name
from proctor_runner.trial.verifier import Grading, PodVerifier
from proctor_runner.wall.nftables import CLOSED, WallError
from proctor_runner.wall.own_traffic import exempt_this_process
from proctor_runner.wall.wall import NftablesWall, NoWall, Wall

WORK = Path("/tmp/proctor")
TRIALS = WORK / "trials"
NETWORK_LOG = "network.jsonl"
_HARBOR_ENV = {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}


class Work(Protocol):
    """All that can fail before a model is paid has been done."""

    pod: AttemptPod
    models: ModelAccess

    async def run(self) -> Findings: ...


class CannotFollowUpError(Exception):
    """The try's evidence does not allow it, and never will."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.fault = Fault(kind=FaultKind.VERIFIER_FAILED, cause=cause, message=message)


@dataclass
class Workplace:
    assignment: Assignment
    store: Store
    plan: Plan
    entry: LedgerEntry
    pod_env: dict[str, str]

    @classmethod
    async def enter(cls, assignment: Assignment, pod_id: PodId) -> Self:
        if assignment.has_wall:
            exempt_this_process()
        store = Store(StoreSettings.from_env())
        plan = await cls.fetch(lambda: require(store, layout.plan(assignment.run), Plan))
        return cls(assignment, store, plan, LedgerEntry(store, plan, assignment.work_id, pod_id), dict(os.environ))

    @staticmethod
    async def fetch[T](call: Callable[[], T]) -> T:
        return await persistently(call, PATIENCE_BEFORE_CLAIM_SECONDS)

    @property
    def work_id(self) -> WorkId:
        return self.assignment.work_id

    @property
    def trial_folder(self) -> Path:
        return TRIALS / trial_name(self.work_id)

    @cached_property
    def task_secrets(self) -> dict[str, str]:
        return {secret.name: secret.secret_ref.read() for secret in work.task_secrets_of(self.plan, self.work_id)}

    async def fetch_task(self) -> Path:
        return await self.fetch(lambda: _fetch_task(self.store, self.plan.task_of(self.work_id.attempt)))

    async def open_models(self, variant: PlannedVariant, judge: Judge | None = None) -> ModelAccess:
        """The last use of the Pod's own environment."""
        await self.fetch(lambda: fetch_kit(variant, self.store))
        _hide_environment()
        fill_templates_from(self.task_secrets)
        models = ModelAccess(variant, self.trial_folder, judge, self.plan.max_provider_wait_seconds)
        models.other_secrets += self.task_secrets.values()
        await models.start(self.pod_env, self.entry.note_first_answer)
        return models

    async def connect(self, task_folder: Path, models: ModelAccess, without_wall: Wall | None = None) -> AttemptPod:
        task = containers.with_secrets(work.task_of(self.plan, self.work_id), self.task_secrets)
        wall = without_wall or NoWall()
        if self.assignment.has_wall:
            wall = NftablesWall(self.plan.wall.denying(self.assignment.cluster_ranges), containers.name_servers(task))
            wall.apply("setup", CLOSED)
        pod = await AttemptPod.connect(task, wall, containers.passed_on(self.plan.sandbox, task, self.pod_env))
        for container in pod.containers.values():
            # A sandbox that has died or cannot answer has a fault of its own, now or in its set-up.
            with contextlib.suppress(OSError, SandboxGoneError):
                pod.faults += filter(None, [await architecture_fault(container)])
        pod.planned_limits = json.loads(self.pod_env.get(PLANNED_VARIABLE) or "{}")
        pod.given_limits = json.loads(self.pod_env.get(GIVEN_VARIABLE) or "{}")
        pod.live_output = LiveOutput(Scrubber([*models.secrets, *self.store.secrets]))
        containers.fill_files(task, task_folder)
        return pod

    def config(self, agent: AgentConfig, task_folder: Path) -> TrialConfig:
        return trial_config(self.plan, self.work_id, agent, PodVerifier.config(), task_folder, TRIALS)

    async def set_up_grading(self, pod: AttemptPod, models: ModelAccess, task_folder: Path) -> Grading:
        """By the benchmark's verifier settings and rule."""
        benchmark = self.plan.benchmark_of(self.work_id.attempt)
        if not pod.faults:
            pod.faults += await models.check_judge()
        items = rubrics.count_items(task_folder) if benchmark.scoring.rule.needs_rubric else None

        async def read_late_keys() -> list[str]:
            repairs = await persistently(lambda: read_repairs(self.store, self.plan.run))
            return late_reward_keys(repairs, benchmark.name)

        key = benchmark.scoring.reward_key
        PodVerifier.grading = Grading(
            pod, models, benchmark.verifier, items, key, read_late_keys, secrets=self.task_secrets
        )
        return PodVerifier.grading

    def findings(self, result: TrialResult, trial: PodTrial, pod: AttemptPod) -> Findings:
        with contextlib.suppress(WallError):
            (self.trial_folder / NETWORK_LOG).write_text(pod.wall.log())
        return findings_of(result, pod, self.assignment.launched_at, trial.verifier_timeout_seconds)


def measured(findings: Findings, **fields: object) -> Findings:
    return findings.model_copy(update={"measurements": findings.measurements.model_copy(update=fields)})


def _fetch_task(store: Store, task: PreparedTask) -> Path:
    bundle, folder = WORK / "task.tar.gz", WORK / "tasks" / task.name
    WORK.mkdir(exist_ok=True)
    store.download(layout.task_bundle(task.digest), bundle)
    bundles.unpack(bundle, folder)
    bundle.unlink()
    if bundles.digest_of_task(folder) != task.digest:
        where = store.url(layout.task_bundle(task.digest))
        raise ProctorError(f"{where} is not the task that it is named for. Delete it, and prepare the suite again.")
    return folder


def _hide_environment() -> None:
    """Harbor fills a task's ${VAR} templates from this process's environment."""
    kept = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    os.environ.clear()
    os.environ.update(kept | _HARBOR_ENV)
