"""A try: the agent works on the task, and the verifier grades it."""

import asyncio
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from proctor_api.base import FORMAT_VERSION
from proctor_api.ledger.failures import Fault, FaultKind, Findings
from proctor_runner.agents import harbor_agent
from proctor_runner.agents.never_started import why_never_started
from proctor_runner.evidence import conduct, graded_files, named_files
from proctor_runner.evidence.repository_watch import DIFF_FILE, DiffWatch, RepositoryWatch
from proctor_runner.harbor.trial import TrialHookEvent
from proctor_runner.pod.attempt_pod import AttemptPod
from proctor_runner.trial.agent_output import with_direct_error
from proctor_runner.trial.model_access import Judge, ModelAccess
from proctor_runner.trial.phases import PodTrial
from proctor_runner.trial.verifier import Grading
from proctor_runner.work.workplace import Workplace, measured

WAITING_FILE = "waiting.json"


@dataclass
class AgentTry:
    place: Workplace
    pod: AttemptPod
    models: ModelAccess
    trial: PodTrial
    grading: Grading
    repository: RepositoryWatch
    changes: DiffWatch
    task_folder: Path
    inventory: graded_files.Inventory | None = None
    named: named_files.NamedFiles | None = None

    @classmethod
    async def prepare(cls, place: Workplace) -> Self:
        plan, attempt = place.plan, place.work_id.attempt
        variant, benchmark = plan.variant_of(attempt), plan.benchmark_of(attempt)
        task_folder = await place.fetch_task()
        models = await place.open_models(variant, Judge.of(plan, benchmark))
        config = place.config(harbor_agent(variant, models.for_agent), task_folder)
        pod = await place.connect(task_folder, models)
        trial = await PodTrial.create(config, pod, models)
        await trial.check_users()
        trial.check_agent()
        grading = await place.set_up_grading(pod, models, task_folder)
        repository = RepositoryWatch(pod, benchmark.scoring.rule, trial.workdir)
        changes = DiffWatch(pod, trial.workdir, trial.agent_user)
        trial.watch_agent(repository.before_agent, repository.after_agent)
        trial.watch_agent(changes.before_agent, changes.after_agent)
        self = cls(place, pod, models, trial, grading, repository, changes, task_folder)
        if pod.task.is_regradable(benchmark.scoring.rule):
            trial.watch_verifier(self._take_inventory)
        return self

    async def _take_inventory(self, _: TrialHookEvent) -> None:
        is_shared = self.pod.task.verifier is None
        try:
            if is_shared:
                words = await asyncio.to_thread(named_files.words_of_tests, self.task_folder)
                self.named = await named_files.look(self.pod.main, self.trial.workdir, words)
            self.inventory = await asyncio.to_thread(graded_files.take, self.place.trial_folder, with_answer=is_shared)
        except OSError as error:
            self.pod.warn(f"The graded files could not be listed: {error}")

    async def run(self) -> Findings:
        result = await self.trial.run()
        self._write_evidence()
        files = conduct.trajectory_files(self.place.trial_folder, self.pod.task.step_names)
        has_trajectory, seen = conduct.conduct_of(files, self.changes.diff, self.trial.prompts, self.trial.version)
        findings = measured(
            self.place.findings(result, self.trial, self.pod),
            rubric=self.grading.rubric,
            tracked_files_changed=self.repository.changed,
            has_trajectory=has_trajectory,
            conduct=seen,
        )
        findings = self._unless_never_started(findings, files[0])
        findings = await self.models.finish(findings, is_unanswered=self.place.assignment.is_unanswered)
        model = self.place.plan.variant_of(self.place.work_id.attempt).spec.model
        if model and model.direct:
            trajectory = conduct.read_trajectory(files[-1])
            return with_direct_error(findings, self.models.last_output(), trajectory, self.trial.prompts)
        return findings

    def _unless_never_started(self, findings: Findings, trajectory: Path) -> Findings:
        """Behind the gateway, its log tells. An agent that earned a reward has started, whatever it printed."""
        turn = self.trial.first_turn
        if turn is None or self.models.for_agent.base_url or findings.reward or findings.cut_short:
            return findings
        if conduct.read_trajectory(trajectory) or not (message := why_never_started(turn, trajectory.parent)):
            return findings
        fault = Fault(kind=FaultKind.DISRUPTED, cause="AgentNeverStarted", message=message)
        return findings.model_copy(update={"faults": [*findings.faults, fault], "reward": None})

    def _write_evidence(self) -> None:
        """Only now, because Harbor blanks out of its folder whatever looks like a secret, however short."""
        folder = self.place.trial_folder
        try:
            if self.changes.diff is not None:
                (folder / DIFF_FILE).write_bytes(self.changes.diff)
            if self.inventory is not None:
                graded_files.write(self.inventory, folder, self.named)
            if self.pod.waiting:
                (folder / WAITING_FILE).write_text(
                    json.dumps({"formatVersion": FORMAT_VERSION, "paths": self.pod.waiting})
                )
        except OSError as error:
            self.pod.warn(f"Some evidence could not be written: {error}")
