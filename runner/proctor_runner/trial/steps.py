"""A multi-step trial: what holds between its steps, and the one reward that they add up to."""

import asyncio
from collections.abc import Awaitable

from proctor_api.ledger.grading import combined_reward
from proctor_api.ledger.records import valid_reward
from proctor_api.plans.plan import DEFAULT_AGENT_TIMEOUT_SECONDS
from proctor_runner.harbor.tasks import MultiStepRewardStrategy, StepConfig
from proctor_runner.harbor.trial import MultiStepTrial, TrialResult, around_step_setup
from proctor_runner.harbor.verifier import VerifierResult
from proctor_runner.pod.attempt_pod import AttemptPod, Stage
from proctor_runner.tasks import step_setup_seconds


def supervise(trial: MultiStepTrial, pod: AttemptPod) -> None:
    """Harbor has no event for a step's set-up, and no limit on it."""
    config = trial.task.config
    # For the steps that state no limit. An override would take the place of the others' too.
    config.agent.timeout_sec = config.agent.timeout_sec or DEFAULT_AGENT_TIMEOUT_SECONDS

    async def prepare_step(step: StepConfig, setup: Awaitable[None]) -> None:
        if pod.stage != Stage.SETUP:
            pod.stage = Stage.STEP_SETUP
            # The agent's processes may still run, so the baseline returns only for a set-up that may need it.
            pod.holds_wall = not (step.healthcheck or trial.task.paths.step_setup_path(step.name).exists())
        # Left to the Pod's deadline, a set-up that the agent had made hang would earn it a new try.
        seconds = step_setup_seconds(config, step) * trial.config.timeout_multiplier
        try:
            await asyncio.wait_for(setup, seconds)
        except TimeoutError:
            raise RuntimeError(f"Step '{step.name}' was not set up within {seconds:g} s") from None
        finally:
            pod.holds_wall = False

    around_step_setup(trial, prepare_step)


def as_one_step(result: TrialResult, step_count: int, strategy: MultiStepRewardStrategy | None) -> TrialResult:
    """With the reward of the whole, and the error and the verifier's clock of the step at which it ended."""
    steps = result.step_results or []
    if not steps:
        return result
    last = steps[-1]
    rewards = [valid_reward(step.verifier_result.rewards) if step.verifier_result else None for step in steps]
    # Harbor sets its own reward only once it has decided that no step is to follow.
    is_whole = last.verifier_result is not None and (len(steps) == step_count or result.verifier_result is not None)
    verdict = None
    if is_whole:
        reward = combined_reward(rewards, step_count, final_only=strategy == MultiStepRewardStrategy.FINAL)
        each = {f"steps/{step.step_name}": own for step, own in zip(steps, rewards, strict=True) if own is not None}
        if reward is None:
            verdict = next(step for step, own in zip(steps, rewards, strict=True) if own is None).verifier_result
        else:
            verdict = VerifierResult(rewards={"reward": reward} | each)
    error = result.exception_info or last.exception_info
    return result.model_copy(update={"verifier_result": verdict, "exception_info": error, "verifier": last.verifier})
