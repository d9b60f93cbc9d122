"""A multi-step trial: what holds between its steps, and the one reward that they add up to."""

import asyncio
from collections.abc import Awaitable, Sequence

from proctor_api.ledger.grading import combined_reward
from proctor_api.ledger.rewards import REWARD, valid_reward
from proctor_api.plans.plan import DEFAULT_AGENT_TIMEOUT_SECONDS
from proctor_runner.harbor.durations import step_setup_seconds
from proctor_runner.harbor.tasks import MultiStepRewardStrategy, StepConfig
from proctor_runner.harbor.trial import MultiStepTrial, StepResult, TrialResult, around_step_setup, go_on_after_step_if
from proctor_runner.harbor.verifier import VerifierResult
from proctor_runner.pod.attempt_pod import AttemptPod, Stage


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
    go_on_after_step_if(trial, lambda step, result: isinstance(step.min_reward, int | float) and _is_ambiguous(result))


def as_one_step(
    result: TrialResult, planned: Sequence[StepConfig], strategy: MultiStepRewardStrategy | None
) -> TrialResult:
    """With the reward of the whole, and the error and the verifier's clock of the step at which it ended."""
    steps = result.step_results or []
    if not steps:
        return result
    last = steps[-1]
    # Harbor sets its own reward only once it has decided that no step is to follow.
    is_whole = last.verifier_result is not None and (len(steps) == len(planned) or result.verifier_result is not None)
    verdict = _verdict(steps, planned, final_only=strategy == MultiStepRewardStrategy.FINAL) if is_whole else None
    error = result.exception_info or last.exception_info
    return result.model_copy(update={"verifier_result": verdict, "exception_info": error, "verifier": last.verifier})


def _verdict(steps: Sequence[StepResult], planned: Sequence[StepConfig], *, final_only: bool) -> VerifierResult | None:
    """Where a step's reward is ambiguous, it has the whole's reward by each name that a key may yet choose."""

    def rewards_by(name: str) -> list[float | None]:
        rewards: list[float | None] = []
        for step, config in zip(steps, planned, strict=False):
            numbers = _numbers(step)
            rewards.append(own := valid_reward({REWARD: numbers.get(REWARD, numbers.get(name))}))
            if _is_ambiguous(step) and isinstance(config.min_reward, int | float) and (own or 0) < config.min_reward:
                break
        return rewards

    names = [name for step in steps if _is_ambiguous(step) for name in _numbers(step)] or [REWARD]
    wholes = {name: combined_reward(rewards_by(name), len(planned), final_only=final_only) for name in names}
    rewards = {name: whole for name, whole in wholes.items() if whole is not None}
    if not rewards:
        plain = (step for step in steps if not _is_ambiguous(step))
        return next((step.verifier_result for step in plain if valid_reward(_numbers(step)) is None), None)
    if REWARD in rewards:
        each = {f"steps/{step.step_name}": valid_reward(_numbers(step)) for step in steps}
        rewards |= {name: own for name, own in each.items() if own is not None}
    return VerifierResult(rewards=rewards)


def _numbers(step: StepResult) -> dict[str, float]:
    return (step.verifier_result.rewards if step.verifier_result else None) or {}


def _is_ambiguous(step: StepResult) -> bool:
    return bool(_numbers(step)) and REWARD not in _numbers(step)
