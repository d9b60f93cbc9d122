"""Runs Harbor's Trial in the Pod, and steps in between its phases."""

import asyncio
from functools import partial
from pathlib import Path
from typing import Self

from proctor_api.ledger.failures import FaultKind
from proctor_api.plans.plan import DEFAULT_AGENT_TIMEOUT_SECONDS, Plan, TryId, WorkId
from proctor_api.pods import pod_layout, work
from proctor_runner.agents.command import OUTPUT_FILE
from proctor_runner.agents.instruction import check_size
from proctor_runner.agents.kit_agent import KitAgent
from proctor_runner.agents.never_started import Turn
from proctor_runner.agents.variant_agent import VariantAgent
from proctor_runner.harbor.agents import BaseInstalledAgent
from proctor_runner.harbor.artifacts import replace_artifact_handler
from proctor_runner.harbor.trial import (
    ERROR_POLICIES,
    AgentConfig,
    EnvironmentConfig,
    ErrorPolicyOverride,
    HookCallback,
    MultiStepTrial,
    TaskConfig,
    Trial,
    TrialConfig,
    TrialEvent,
    TrialHookEvent,
    TrialResult,
    VerifierConfig,
    create_trial,
    time_agent_by,
    time_verifier_by,
    validate_agent_capabilities,
)
from proctor_runner.harbor.verifier import around_timed_verifier
from proctor_runner.pod import download_tools, sandbox_setup
from proctor_runner.pod.artifacts.handler import PodArtifacts
from proctor_runner.pod.attempt_pod import AttemptPod, Stage
from proctor_runner.pod.environment import PodEnvironment
from proctor_runner.pod.limit_watch import LimitWatch
from proctor_runner.pod.log_parsing import guard_log_parsing
from proctor_runner.pod.services import ServiceError
from proctor_runner.sandbox.users import UnknownUserError
from proctor_runner.trial import steps
from proctor_runner.trial.model_access import ModelAccess
from proctor_runner.trial.verifier import until_tests_run
from proctor_runner.wall.nftables import Policy

# By agent. The others print what they log.
_ONLY_LOGGED = {"command": f"/logs/agent/{OUTPUT_FILE}", "oracle": "/logs/agent/oracle.txt"}


class VerificationSkippedError(Exception):
    pass


def trial_name(try_id: WorkId) -> str:
    if not isinstance(try_id, TryId):
        return f"{trial_name(try_id.try_id)}-{try_id.kind}-{try_id.number}"
    return f"{try_id.attempt.task}__{try_id.attempt.number}-{try_id.number}"


def trial_config(
    plan: Plan, try_id: WorkId, agent: AgentConfig, verifier: VerifierConfig, task_folder: Path, trials: Path
) -> TrialConfig:
    task = work.task_of(plan, try_id)
    if task.agent_timeout_seconds is None and not task.step_names:
        agent = agent.model_copy(update={"override_timeout_sec": DEFAULT_AGENT_TIMEOUT_SECONDS})
    return TrialConfig(
        task=TaskConfig(path=task_folder, source=try_id.attempt.benchmark),
        trial_name=trial_name(try_id),
        trials_dir=trials,
        agent=agent,
        verifier=verifier,
        environment=EnvironmentConfig(import_path=f"{PodEnvironment.__module__}:{PodEnvironment.__name__}"),
        timeout_multiplier=work.timeout_multiplier_of(plan, try_id),
        # Harbor guesses causes from the agent's output, which the agent controls. The failure table decides instead.
        override_error_policy={name: ErrorPolicyOverride(should_grade=True) for name in ERROR_POLICIES},
    )


class PodTrial:
    def __init__(self, trial: Trial, pod: AttemptPod, models: ModelAccess) -> None:
        self._trial = trial
        self._pod = pod
        self._models = models
        self._image_has_tests = False
        self._tests_of_image: set[str] | None = None
        self._tools_of_image: set[str] | None = None
        self._watchers: list[HookCallback] = []
        self._following: asyncio.Task[None] | None = None
        self._limits = LimitWatch(pod, pod.planned_limits)
        pod.on_policy = self._follow_wall
        guard_log_parsing(trial, pod)
        if clock := models.agent_clock:
            time_agent_by(trial, clock)
        if clock := models.verifier_clock:
            time_verifier_by(trial, clock)
        self._artifacts = PodArtifacts(pod, trial.logger)
        replace_artifact_handler(trial, self._artifacts)
        around_timed_verifier(trial, partial(until_tests_run, trial.paths.verifier_dir))
        trial.add_hook(TrialEvent.AGENT_START, self._before_agent)
        trial.add_hook(TrialEvent.AGENT_END, self._after_agent)
        trial.add_hook(TrialEvent.VERIFICATION_START, self._before_verifier)
        if isinstance(trial, MultiStepTrial):
            steps.supervise(trial, pod)

    @classmethod
    async def create(
        cls, config: TrialConfig, pod: AttemptPod, models: ModelAccess, kind: type[Trial] | None = None
    ) -> Self:
        """Without `kind`, Harbor chooses the trial's class."""
        PodEnvironment.pod = pod
        return cls(await (create_trial(kind, config) if kind else Trial.create(config)), pod, models)

    @property
    def verifier_timeout_seconds(self) -> float:
        """Of the step that was begun last, if there are steps."""
        added = self._models.added_verifier_seconds
        if begun := self._trial.result.step_results:
            step = (self._trial.task.config.steps or [])[len(begun) - 1]
            return float(step.verifier.timeout_sec * self._trial.config.timeout_multiplier) + added
        return float(self._trial.verifier_timeout_sec) + added

    def watch_agent(self, before: HookCallback, after: HookCallback) -> None:
        """Both run outside the task's time. `after` sees the sandbox before any script of the task's has."""
        self._trial.add_hook(TrialEvent.AGENT_START, before)
        self._watchers.append(after)

    def watch_verifier(self, before: HookCallback) -> None:
        """It runs outside the task's time, and only if the verifier will."""

        async def unclocked(event: TrialHookEvent) -> None:
            with self._pod.off_the_clock():
                await before(event)

        self._trial.add_hook(TrialEvent.VERIFICATION_START, unclocked)

    @property
    def agent_user(self) -> str | int | None:
        return self._trial.task.config.agent.user

    @property
    def prompts(self) -> list[str]:
        """Of every step, whether it ran or not, and through the variant's template. Empty if that fails."""
        task, agent = self._trial.task, self._trial.agent
        prompts = [task.step_instruction(name) for name in self._pod.task.step_names] or [task.instruction]
        try:
            return list(map(agent.render_instruction, prompts)) if isinstance(agent, BaseInstalledAgent) else prompts
        except Exception:  # a template is the user's code
            return []

    @property
    def version(self) -> str | None:
        agent = self._trial.agent
        return agent.version_in_sandbox if isinstance(agent, VariantAgent) else agent.version()

    @property
    def first_turn(self) -> Turn | None:
        agent = self._trial.agent
        return agent.first_turn if isinstance(agent, VariantAgent) else None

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
        """An agent that cannot take the task's MCP servers, skills or instruction is told so before the claim."""
        try:
            validate_agent_capabilities(self._trial)
            if isinstance(self._trial.agent, KitAgent):
                check_size(self.prompts)
        except ValueError as error:
            cause = str(error).partition(";")[0].rstrip(".")
            message = f"Task {self._pod.task.name}: {cause}. Create a new EvalRun without that variant or that task."
            self._pod.fault(FaultKind.DISRUPTED, "AgentCannotRun", message)

    async def run(self) -> TrialResult:
        """The result, also of a trial that was cut short."""
        self._image_has_tests = bool(await sandbox_setup.list_folder(self._pod.main, sandbox_setup.TESTS))
        await self._limits.begin()
        # A test that a limit kills leaves a 0, and only a running sandbox can tell of that.
        self._pod.before_stop = self._limits.look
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
        config = self._trial.task.config
        return steps.as_one_step(self._trial.result, config.steps or [], config.multi_step_reward_strategy)

    async def _before_agent(self, _: TrialHookEvent) -> None:
        if self._pod.stage == Stage.SETUP:
            self._check_services()
            of_steps = [artifact for step in self._trial.task.config.steps or () for artifact in step.artifacts]
            await self._artifacts.survey(self._trial.agent_environment, of_steps)
        if self._pod.task.verifier is None:
            self._tools_of_image = await download_tools.describe_tools(self._pod.main)
        self._pod.stage, self._pod.agent_ending = Stage.AGENT, None
        self._models.open_for_agent(web_access=False)
        await self._note_tests()
        if (live := self._pod.live_output) and (file := _ONLY_LOGGED.get(self._trial.agent.name())):
            self._following = asyncio.create_task(live.follow(self._pod.main, file))

    async def _note_tests(self) -> None:
        if self._image_has_tests and self._pod.task.verifier is None:
            self._tests_of_image = await sandbox_setup.describe_tests(self._pod.main)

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

    async def _after_agent(self, event: TrialHookEvent) -> None:
        self._pod.stage = Stage.COLLECTION
        await self._models.close_for_agent()
        with self._pod.off_the_clock():
            if self._following:
                self._following.cancel()
                await asyncio.wait([self._following])
            await self._limits.look()
            for watcher in self._watchers:
                await watcher(event)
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
        if self._pod.cut_short:
            # The cancellation arrives only at the next wait, and Harbor swallows the errors before it.
            raise VerificationSkippedError("The try was cut short.")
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
            if self._tests_of_image is None:
                await self._note_tests()  # in a regrade, no agent has started
            if self._tools_of_image is not None:
                self._pod.changed_tools |= await download_tools.changed_tools(self._pod.main, self._tools_of_image)
            await sandbox_setup.clear_for_shared_verifier(self._pod, self._tests_of_image)
