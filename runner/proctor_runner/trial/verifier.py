"""Harbor's verifier, given the suite's variables and judge, and repeated while the judge leaves work undone."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, override

from proctor_api.ledger.failures import FaultKind
from proctor_api.ledger.records import Rubric, valid_reward
from proctor_api.pods import pod_layout
from proctor_api.resources.suite import VerifierSettings
from proctor_runner.grading import rubrics
from proctor_runner.grading.verifier_env import verifier_env
from proctor_runner.harbor.trial import VerifierConfig
from proctor_runner.harbor.verifier import (
    RewardFileEmptyError,
    RewardFileNotFoundError,
    Verifier,
    VerifierOutputParseError,
    VerifierResult,
)
from proctor_runner.pod import sandbox_setup
from proctor_runner.pod.attempt_pod import AttemptPod
from proctor_runner.trial.model_access import ModelAccess

GRADINGS = 3
PAUSE_AFTER_JUDGE_ERROR_SECONDS = 20
DISCARDED_FOLDER = "discarded-gradings"
_NO_REWARD = (RewardFileNotFoundError, RewardFileEmptyError, VerifierOutputParseError)


class GradingFailedError(Exception):
    """Keeps a reward that does not stand out of Harbor's result."""


@dataclass
class Grading:
    """What a try's verifier works with, and what it finds."""

    pod: AttemptPod
    models: ModelAccess
    settings: VerifierSettings | None
    items: int | None  # None unless the benchmark has a rubric rule
    rubric: Rubric | None = None
    discarded: int = 0
    secrets: Mapping[str, str] = field(default_factory=dict)  # the task's own


class PodVerifier(Verifier):
    # Harbor makes verifiers itself, from settings that it stores as JSON. A runner has only the one try.
    grading: ClassVar[Grading]

    @classmethod
    def config(cls) -> VerifierConfig:
        return VerifierConfig(import_path=f"{cls.__module__}:{cls.__name__}")

    @override
    async def verify(self) -> VerifierResult:
        grading = self.grading
        of_task = self.task.config.verifier.env | (self.verifier_env or {})
        async with grading.models.judge_opened(web_access=grading.pod.wanted_policy.mode == "public") as access:
            env = verifier_env(of_task, grading.settings, grading.secrets, access.api_key, access.base_url or "")
            # Harbor would fill templates from the runner's environment. It gets none, and the scope outranks it.
            self.override_env = dict.fromkeys(env, "")
            with self.environment.scoped_exec_env(env):
                return await self._grade()

    async def _grade(self) -> VerifierResult:
        grading, number = self.grading, 1
        while True:
            asked_before = len(grading.models.judge_requests)
            outcome = await self._run_tests()
            reward = valid_reward(outcome.rewards) if isinstance(outcome, VerifierResult) else None
            requests = grading.models.judge_requests[asked_before:]
            results = rubrics.read_results(self.trial_paths.verifier_dir)
            rubric, flaw = rubrics.assess(results, reward, grading.items, requests)
            # One step's counts are not the task's.
            grading.rubric = rubric if self.step_name is None else None
            if flaw is None:
                if not reward and grading.pod.faults_if_failed:
                    grading.pod.faults += grading.pod.faults_if_failed
                    raise GradingFailedError(grading.pod.faults_if_failed[0].message)
                if isinstance(outcome, Exception):
                    raise outcome
                return outcome
            if not flaw.may_pass or number == GRADINGS:
                grading.pod.fault(FaultKind.VERIFIER_FAILED, flaw.cause, flaw.message)
                raise GradingFailedError(flaw.message)
            grading.pod.warn(f"Grading {number} of at most {GRADINGS} was discarded. {flaw.message}")
            await self._discard_output()
            if rubrics.judge_error(requests):
                await asyncio.sleep(PAUSE_AFTER_JUDGE_ERROR_SECONDS)
            number += 1

    async def _run_tests(self) -> VerifierResult | Exception:
        try:
            return await super().verify()
        except _NO_REWARD as error:
            return error

    async def _discard_output(self) -> None:
        """Kept as evidence, where it cannot be taken for the next grading's."""
        self.grading.discarded += 1
        kept = self.trial_paths.trial_dir / DISCARDED_FOLDER / str(self.grading.discarded)
        kept.parent.mkdir(exist_ok=True)
        self.trial_paths.verifier_dir.rename(kept)
        self.trial_paths.verifier_dir.mkdir()
        # Not through the environment, which takes a failure in a separate verifier for grounds for a new try.
        container = self.grading.pod.containers.get(pod_layout.VERIFIER, self.grading.pod.main)
        await sandbox_setup.empty_folder(container, sandbox_setup.VERIFIER_OUTPUT, open_to_all=True)
