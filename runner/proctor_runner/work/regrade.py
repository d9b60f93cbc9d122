"""A regrade: the task's verifier grades a try's saved artifacts or answer again. No agent runs."""

import asyncio
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, Self, override

from proctor_api.errors import ProctorError
from proctor_api.ledger.failures import NOT_REGRADABLE, FaultKind, Findings
from proctor_api.ledger.records import Record, Timing
from proctor_api.plans.variants import PlannedVariant
from proctor_api.resources.variant import Agent, AgentVariantSpec
from proctor_runner.agents import harbor_agent
from proctor_runner.evidence import graded_files, named_files
from proctor_runner.evidence.graded_files import ARTIFACTS, INVENTORY_FILE
from proctor_runner.evidence.repository_diff import Git
from proctor_runner.evidence.repository_watch import DIFF_FILE
from proctor_runner.harbor.regrade import SavedWorkTrial
from proctor_runner.harbor.trial import TrialHookEvent
from proctor_runner.pod.attempt_pod import AttemptPod, Stage
from proctor_runner.pod.environment import PodEnvironment
from proctor_runner.trial.model_access import Judge, ModelAccess
from proctor_runner.trial.phases import PodTrial
from proctor_runner.trial.verifier import Grading
from proctor_runner.work import saved_trial, saved_work
from proctor_runner.work.workplace import CannotFollowUpError, Workplace, measured


def _refuse(pod: AttemptPod, problem: str) -> NoReturn:
    pod.fault(FaultKind.VERIFIER_FAILED, NOT_REGRADABLE, problem)
    raise ProctorError(problem)


class _RegradeTrial(SavedWorkTrial):
    @override
    async def put_back_repository(self) -> None:
        pod, config = PodEnvironment.pod, self.task.config
        if not (changes := saved_work.text_changes(self.paths.trial_dir)):
            return
        try:
            git = await Git.find(pod.main, config.environment.workdir, config.agent.user)
            if git is None:
                raise OSError("the image has no repository")
            await git.apply(changes)
        except (OSError, LookupError) as error:
            _refuse(pod, f"The agent's changes to the repository cannot be put back: {error}")

    @override
    def work_is_in_place(self) -> None:
        PodEnvironment.pod.stage = Stage.COLLECTION


@dataclass
class Regrade:
    place: Workplace
    pod: AttemptPod
    models: ModelAccess
    trial: PodTrial
    grading: Grading
    first: Record

    @classmethod
    async def prepare(cls, place: Workplace) -> Self:
        plan, try_id = place.plan, place.assignment.try_id
        first = (await place.fetch(lambda: saved_trial.history(place.store, plan, try_id.attempt))).tries[-1]
        task_folder = await place.fetch_task()
        if problem := saved_work.record_problem(first) or await _bring_back(place, first, task_folder):
            _remove_copies(place.trial_folder)
            raise CannotFollowUpError(NOT_REGRADABLE, f"{problem} The attempt keeps the score that it had.")
        nobody = PlannedVariant.of("nop", AgentVariantSpec(agent=Agent(name="nop")))
        models = await place.open_models(nobody, Judge.of(plan, plan.benchmark_of(try_id.attempt)))
        config = place.config(harbor_agent(nobody, models.for_agent), task_folder)
        pod = await place.connect(task_folder, models)
        trial = await PodTrial.create(config, pod, models, _RegradeTrial)
        self = cls(place, pod, models, trial, await place.set_up_grading(pod, models, task_folder), first)
        trial.watch_verifier(self._compare_sandbox)
        return self

    async def _compare_sandbox(self, _: TrialHookEvent) -> None:
        if then := graded_files.named_files_in(self.place.trial_folder):
            now = await named_files.look(self.pod.main, self.trial.workdir, then["words"])
            if problem := saved_work.sandbox_problem(then, now):
                _refuse(self.pod, problem)

    async def run(self) -> Findings:
        result = await self.trial.run()
        # Before usage is counted, which would take the saved trajectory's for this Pod's.
        await asyncio.to_thread(_remove_copies, self.place.trial_folder)
        findings = await self.models.finish(self.place.findings(result, self.trial, self.pod))
        return measured(
            findings,
            rubric=self.grading.rubric,
            timing=Timing(),
            agent_ending=self.first.agent_ending,
            tracked_files_changed=self.first.tracked_files_changed,
        )


async def _bring_back(place: Workplace, first: Record, task_folder: Path) -> str | None:
    """Puts the try's work into this trial's folder. Returns why it cannot be graded again, if it cannot."""
    plan, try_id, folder = place.plan, place.assignment.try_id, place.trial_folder
    task = plan.task_of(try_id.attempt)
    if not task.is_regradable(plan.benchmark_of(try_id.attempt).scoring.rule):
        return "The task's verifier needs the sandbox as the agent left it, which is gone."
    is_shared = task.verifier is None
    only = (INVENTORY_FILE, f"{ARTIFACTS}/", *(["agent/", DIFF_FILE] if is_shared else []))
    await place.fetch(lambda: saved_trial.download(place.store, *first.kept_in(plan.run), folder, only))
    if is_shared and (
        problem := saved_work.answer_problem(task_folder, folder) or saved_work.diff_problem(first, task_folder, folder)
    ):
        return problem
    return saved_work.restore(folder, with_answer=is_shared)


def _remove_copies(trial_folder: Path) -> None:
    for name in (ARTIFACTS, "agent"):
        shutil.rmtree(trial_folder / name, ignore_errors=True)
    for name in (INVENTORY_FILE, DIFF_FILE):
        (trial_folder / name).unlink(missing_ok=True)
