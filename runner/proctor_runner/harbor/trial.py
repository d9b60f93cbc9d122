"""The Trial, and ways into the phases for which it has no hook."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from harbor.models.task.config import StepConfig
from harbor.models.trial.config import AgentConfig, EnvironmentConfig, TaskConfig, TrialConfig, VerifierConfig
from harbor.models.trial.error_policy import ERROR_POLICIES, ErrorPolicyOverride
from harbor.models.trial.result import StepResult, TimingInfo, TrialResult
from harbor.trial.errors import AgentTimeoutError, VerifierTimeoutError
from harbor.trial.hooks import HookCallback, TrialEvent, TrialHookEvent
from harbor.trial.multi_step import MultiStepTrial
from harbor.trial.trial import Trial

# Awaits the work within a limit in seconds, or raises TimeoutError.
type Clock = Callable[[Awaitable[Any], float], Awaitable[Any]]


def validate_agent_capabilities(trial: Trial) -> None:
    trial._validate_agent_capabilities()


async def create_trial(kind: type[Trial], config: TrialConfig) -> Trial:
    task, download = await Trial._load_task(config)
    return kind(config, _task=task, _task_download_result=download)


def around_log_parsing(trial: Trial, around: Callable[[Awaitable[None]], Awaitable[None]]) -> None:
    parse = trial._sync_agent_output
    vars(trial).update(_sync_agent_output=lambda target: around(parse(target)))


def around_step_setup(trial: MultiStepTrial, around: Callable[[StepConfig, Awaitable[None]], Awaitable[None]]) -> None:
    prepare = trial._prepare_step
    vars(trial).update(_prepare_step=lambda step, result, **options: around(step, prepare(step, result, **options)))


def time_agent_by(trial: Trial, clock: Clock) -> None:
    """Harbor's own limit cannot be moved once the agent has started."""
    run_phase = trial._run_agent_phase
    starts = {name: getattr(trial.agent, name) for name in ("run", "resume", "load")}

    async def timed_phase(*, timeout_sec: float, **options: Any) -> None:
        async def timed(start: Callable[..., Awaitable[None]], *arguments: Any, **named: Any) -> None:
            await clock(start(*arguments, **named), timeout_sec)

        vars(trial.agent).update({name: partial(timed, start) for name, start in starts.items()})
        try:
            await run_phase(timeout_sec=None, **options)
        except AgentTimeoutError as error:
            raise AgentTimeoutError(f"Agent execution timed out after {timeout_sec} seconds") from error.__cause__

    vars(trial).update(_run_agent_phase=timed_phase)


def time_verifier_by(trial: Trial, clock: Clock) -> None:
    async def timed(verifier: Any, timeout_sec: float) -> Any:
        try:
            return await clock(verifier.verify(), timeout_sec)
        except TimeoutError as error:
            raise VerifierTimeoutError(f"Verifier execution timed out after {timeout_sec} seconds") from error

    vars(trial).update(_verify_with_timeout=timed)


def go_on_after_step_if(trial: MultiStepTrial, condition: Callable[[StepConfig, StepResult], bool]) -> None:
    stops = trial._should_stop_after_step
    vars(trial).update(_should_stop_after_step=lambda step, result: not condition(step, result) and stops(step, result))
