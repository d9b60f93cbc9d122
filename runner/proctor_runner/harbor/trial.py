"""The Trial, and ways into the phases for which it has no hook."""

from collections.abc import Awaitable, Callable

from harbor.models.task.config import StepConfig
from harbor.models.trial.config import AgentConfig, EnvironmentConfig, TaskConfig, TrialConfig, VerifierConfig
from harbor.models.trial.error_policy import ERROR_POLICIES, ErrorPolicyOverride
from harbor.models.trial.result import StepResult, TimingInfo, TrialResult
from harbor.trial.hooks import HookCallback, TrialEvent, TrialHookEvent
from harbor.trial.multi_step import MultiStepTrial
from harbor.trial.trial import Trial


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
