"""Runs Harbor's Trial in the Pod, and steps in between its phases."""

import asyncio
from pathlib import Path
from typing import Self

from harbor.models.trial.config import AgentConfig, EnvironmentConfig, TaskConfig, TrialConfig, VerifierConfig
from harbor.models.trial.error_policy import ERROR_POLICIES, ErrorPolicyOverride
from harbor.models.trial.result import TrialResult
from harbor.trial.hooks import HookCallback, TrialEvent, TrialHookEvent
from harbor.trial.multi_step import MultiStepTrial
from harbor.trial.trial import Trial

from proctor_api import pod_layout
from proctor_api.failures import FaultKind
from proctor_api.plan import DEFAULT_AGENT_TIMEOUT_SECONDS, Plan, TryId
from proctor_runner.attempt import sandbox_setup, steps
from proctor_runner.attempt.environment import PodEnvironment
from proctor_runner.attempt.log_parsing import guard_log_parsing
from proctor_runner.attempt.model_access import ModelAccess
from proctor_runner.attempt.pod import AttemptPod, Stage
from proctor_runner.attempt.services import ServiceError
from proctor_runner.sandbox.users import UnknownUserError
from proctor_runner.wall.rules import Policy


class VerificationSkippedError(Exception):
    pass


def trial_name(try_id: TryId) -> str:
    return f"{try_id.attempt.task}__{try_id.attempt.number}-{try_id.number}"


def trial_config(
    plan: Plan, try_id: TryId, agent: AgentConfig, verifier: VerifierConfig, task_folder: Path, trials: Path
) -> TrialConfig:
    task = plan.task_of(try_id.attempt)
    if task.agent_timeout_seconds is None and not task.step_names:
        agent = agent.model_copy(update={"override_timeout_sec": DEFAULT_AGENT_TIMEOUT_SECONDS})
    return TrialConfig(
        task=TaskConfig(path=task_folder, source=try_id.attempt.benchmark),
        trial_name=trial_name(try_id),
        trials_dir=trials,
        agent=agent,
        verifier=verifier,
        environment=EnvironmentConfig(import_path=f"{PodEnvironment.__module__}:{PodEnvironment.__name__}"),
        timeout_multiplier=plan.fit.timeout_multiplier,
        # Harbor guesses causes from the agent's output, which the agent controls. The failure table decides instead.
        override_error_policy={name: ErrorPolicyOverride(should_grade=True) for name in ERROR_POLICIES},
    )


class PodTrial:
    def __init__(self, trial: Trial, pod: AttemptPod, models: ModelAccess) -> None:
        self._trial = trial
        self._pod = pod
        self._models = models
        self._image_has_tests = False
        pod.on_policy = self._follow_wall
        guard_log_parsing(trial, pod)
        trial.add_hook(TrialEvent.AGENT_START, self._before_agent)
        trial.add_hook(TrialEvent.AGENT_END, self._after_agent)
        trial.add_hook(TrialEvent.VERIFICATION_START, self._before_verifier)
        if isinstance(trial, MultiStepTrial):
            steps.supervise(trial, pod)

    @classmethod
    async def create(cls, config: TrialConfig, pod: AttemptPod, models: ModelAccess) -> Self:
        PodEnvironment.pod = pod
        return cls(await Trial.create(config), pod, models)

    @property
    def verifier_timeout_seconds(self) -> float:
        """Of the step that was begun last, if there are steps."""
        if begun := self._trial.result.step_results:
            step = (self._trial.task.config.steps or [])[len(begun) - 1]
            return float(step.verifier.timeout_sec * self._trial.config.timeout_multiplier)
        return float(self._trial.verifier_timeout_sec)

    def watch_agent(self, before: HookCallback, after: HookCallback) -> None:
        """Both run outside the agent's time."""
        self._trial.add_hook(TrialEvent.AGENT_START, before)
        self._trial.add_hook(TrialEvent.AGENT_END, after)

    @property
    def workdir(self) -> str | None:
        return self._trial.task.config.environment.workdir

    async def check_users(self) -> None:
        """A user that the image lacks would otherwise look like an agent that crashed."""
        config = self._trial.task.config
        verifier = self._pod.containers.get(pod_layout.VERIFIER, self._pod.main)
        for container, user in ((self._pod.main, config.agent.user), (verifier, config.verifier.user)):
            try:
                await container.command([], user=user)
            except UnknownUserError as error:
                # An entrypoint may yet add the user.
                if not container.image.entrypoint:
                    self._pod.fault(FaultKind.DISRUPTED, "UnknownUser", f"{container.image.reference}: {error}")

    def check_agent(self) -> None:
        """An agent that cannot use the task's MCP servers or skills is told so by name, before the try is claimed."""
        try:
            self._trial._validate_agent_capabilities()
        except ValueError as error:
            cause = str(error).partition(";")[0].rstrip(".")
            message = f"Task {self._pod.task.name}: {cause}. Create a new EvalRun without that variant or that task."
            self._pod.fault(FaultKind.DISRUPTED, "AgentCannotRun", message)

    async def run(self) -> TrialResult:
        """The result, also of a trial that was cut short."""
        self._image_has_tests = bool(await sandbox_setup.list_folder(self._pod.main, sandbox_setup.TESTS))
        running = asyncio.create_task(self._trial.run())
        # Lets the trial make its result before anything can cancel it.
        await asyncio.sleep(0)
        self._pod.on_cut_short = running.cancel
        if self._pod.cut_short:
            running.cancel()
        try:
            await running
        except asyncio.CancelledError:
            pass
        except Exception as error:
            # The try must still end in findings, with whatever reward and spend it has.
            self._pod.warn(f"Harbor could not finish the trial: {type(error).__name__}: {error}")
        strategy = self._trial.task.config.multi_step_reward_strategy
        return steps.as_one_step(self._trial.result, len(self._pod.task.step_names), strategy)

    async def _before_agent(self, _: TrialHookEvent) -> None:
        if self._pod.stage == Stage.SETUP:
            self._check_services()
        self._pod.stage, self._pod.agent_ending = Stage.AGENT, None
        self._models.open_for_agent(web_access=False)

    def _check_services(self) -> None:
        """One that has no health check may have failed since it was started."""
        try:
            self._pod.services.check_exits()
        except ServiceError as error:
            self._pod.fault(FaultKind.DISRUPTED, "SetupFailed", f"The agent never started. {error}")
            raise

    def _follow_wall(self, policy: Policy) -> None:
        if self._pod.stage == Stage.AGENT:
            self._models.open_for_agent(web_access=policy.mode == "public")

    async def _after_agent(self, _: TrialHookEvent) -> None:
        self._pod.stage = Stage.COLLECTION
        await self._models.close_for_agent()
        task = self._trial.task
        script = task.task_dir / sandbox_setup.PRE_ARTIFACTS
        if script.is_file() and not self._pod.cut_short:
            await sandbox_setup.run_pre_artifacts(
                self._pod, script, task.config.environment.workdir, task.config.agent.user
            )

    async def _before_verifier(self, _: TrialHookEvent) -> None:
        if self._pod.stage == Stage.SETUP:
            # Harbor takes an error in a hook for the agent's, and would grade the untouched task.
            raise VerificationSkippedError("The agent never started.")
        step = begun[-1] if (begun := self._trial.result.step_results) else None
        error = (step or self._trial.result).exception_info
        is_late = error is not None and error.exception_type == "AgentTimeoutError"
        self._pod.agent_ending = "TimedOut" if is_late else "Crashed" if error else "Finished"
        if step and error:
            self._pod.warn(f"The agent {'timed out' if is_late else 'crashed'} in the step {step.step_name}.")
        if step and self._models.provider_ended(self._pod.agent_ending):
            # A later step that went well would hide this, and be paid for in vain.
            raise VerificationSkippedError(f"The model's provider ended the step {step.step_name}.")
        if self._pod.faults:
            # A verifier that lacks the agent's work would give a 0 that looks right.
            raise VerificationSkippedError(self._pod.faults[0].message)
        self._pod.stage = Stage.VERIFIER
        if self._pod.task.verifier is None:
            await sandbox_setup.clear_for_shared_verifier(self._pod, image_has_tests=self._image_has_tests)
