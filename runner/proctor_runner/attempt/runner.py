"""The runner of an attempt Pod, from start to end."""

import asyncio
import contextlib
import os
import signal
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from proctor_api import layout
from proctor_api.errors import ProctorError
from proctor_api.failures import Fault, FaultKind
from proctor_api.plan import Plan, TryId
from proctor_api.pod_layout import Assignment
from proctor_api.prepared import PreparedTask
from proctor_api.records import PodId
from proctor_api.store import Store, StoreError, StoreSettings, require
from proctor_runner import bundles
from proctor_runner.agents import fetch_kit, harbor_agent
from proctor_runner.attempt import containers, rubrics
from proctor_runner.attempt.findings import findings_of
from proctor_runner.attempt.ledger_entry import PATIENCE_BEFORE_CLAIM_SECONDS, LedgerEntry, persistently
from proctor_runner.attempt.model_access import Judge, ModelAccess
from proctor_runner.attempt.pod import AttemptPod
from proctor_runner.attempt.repository_watch import RepositoryWatch
from proctor_runner.attempt.trial import PodTrial, trial_config, trial_name
from proctor_runner.attempt.verifier import Grading, PodVerifier
from proctor_runner.wall.own_traffic import exempt_this_process
from proctor_runner.wall.rules import CLOSED, WallError
from proctor_runner.wall.wall import NftablesWall, NoWall

WORK = Path("/tmp/proctor")
TRIALS = WORK / "trials"
NETWORK_LOG = "network.jsonl"
_HARBOR_ENV = {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}


async def run_try(assignment: Assignment, pod_id: PodId) -> Fault | None:
    """Returns a fault only if the try was never claimed. After a claim, the ledger holds all that is known."""
    try:
        attempt = await _Attempt.prepare(assignment, pod_id)
        if attempt.pod.faults:
            return attempt.pod.faults[0]
        if not await attempt.entry.claim():
            message = "An earlier Pod had claimed this try, and went away before it left a record."
            return Fault(kind=FaultKind.DISRUPTED, cause="PodLost", message=message)
    except StoreError as error:
        return Fault(kind=FaultKind.MISCONFIGURED, cause="StoreUnreachable", message=f"In an attempt's Pod: {error}")
    except ProctorError as error:
        cause = "WallUnavailable" if isinstance(error, WallError) else "CannotStart"
        return Fault(kind=FaultKind.MISCONFIGURED, cause=cause, message=str(error))
    await attempt.run()
    return None


def _trial_folder(try_id: TryId) -> Path:
    return TRIALS / trial_name(try_id)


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


@dataclass
class _Attempt:
    assignment: Assignment
    entry: LedgerEntry
    pod: AttemptPod
    models: ModelAccess
    trial: PodTrial
    grading: Grading
    repository: RepositoryWatch

    @classmethod
    async def prepare(cls, assignment: Assignment, pod_id: PodId) -> Self:
        """Everything that can fail before the agent is paid."""
        try_id = assignment.try_id
        if assignment.has_wall:
            exempt_this_process()
        store, pod_env = Store(StoreSettings.from_env()), dict(os.environ)
        patience = PATIENCE_BEFORE_CLAIM_SECONDS
        plan = await persistently(lambda: require(store, layout.plan(assignment.run), Plan), patience)
        task, variant = plan.task_of(try_id.attempt), plan.variant_of(try_id.attempt)
        task_folder = await persistently(lambda: _fetch_task(store, task), patience)
        await persistently(lambda: fetch_kit(variant, store), patience)
        _hide_environment()

        entry = LedgerEntry(store, plan, try_id, pod_id)
        wall = NftablesWall(plan.wall) if assignment.has_wall else NoWall()
        if assignment.has_wall:
            wall.apply("setup", CLOSED)
        benchmark = plan.benchmark_of(try_id.attempt)
        models = ModelAccess(variant, _trial_folder(try_id), Judge.of(plan, benchmark))
        await models.start(pod_env, entry.note_first_answer)
        config = trial_config(
            plan, try_id, harbor_agent(variant, models.for_agent), PodVerifier.config(), task_folder, TRIALS
        )
        pod = await AttemptPod.connect(task, wall, containers.passed_on(plan.sandbox, task, pod_env))
        containers.fill_files(task, task_folder)
        trial = await PodTrial.create(config, pod, models)
        await trial.check_users()
        trial.check_agent()
        pod.faults += await models.check_judge()
        rule = benchmark.scoring.rule
        items = rubrics.count_items(task_folder) if rule.needs_rubric else None
        PodVerifier.grading = Grading(pod, models, benchmark.verifier, items)
        repository = RepositoryWatch(pod, rule, trial.workdir)
        trial.watch_agent(repository.before_agent, repository.after_agent)
        return cls(assignment, entry, pod, models, trial, PodVerifier.grading, repository)

    async def run(self) -> None:
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.pod.cut_off)
        folder = _trial_folder(self.assignment.try_id)
        result = await self.trial.run()
        findings = findings_of(result, self.pod, self.assignment.launched_at, self.trial.verifier_timeout_seconds)
        found = {"rubric": self.grading.rubric, "tracked_files_changed": self.repository.changed}
        findings = findings.model_copy(update={"measurements": findings.measurements.model_copy(update=found)})
        with contextlib.suppress(WallError):
            (folder / NETWORK_LOG).write_text(self.pod.wall.log())
        await self.entry.close(await self.models.finish(findings), folder, self.models.secrets)
