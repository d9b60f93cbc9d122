"""Reads a trial's result into the terms of the failure table."""

from collections.abc import Sequence
from datetime import datetime

from proctor_api.ledger.failures import Fault, FaultKind, Findings
from proctor_api.ledger.records import Measurements, Timing
from proctor_api.ledger.rewards import (
    AMBIGUOUS_REWARD,
    REWARD,
    ambiguous_reward_message,
    invalid_reward_message,
    valid_reward,
)
from proctor_runner.harbor.trial import StepResult, TimingInfo, TrialResult
from proctor_runner.pod.attempt_pod import AttemptPod, Stage


def _seconds(start: datetime | None, end: datetime | None) -> float | None:
    return round(max(0.0, (end - start).total_seconds()), 3) if start and end else None


def _detail(result: TrialResult) -> str:
    error = result.exception_info
    return f"{error.exception_type}: {error.exception_message}" if error else "no reason was given"


def _step_setup_fault(result: TrialResult) -> Fault:
    """It works on what the agent left, so its failure earns no new try."""
    message = f"A later step could not be set up. {_detail(result)}"
    return Fault(kind=FaultKind.SANDBOX_BROKEN, cause="StepSetupFailed", message=message)


def _timing(result: TrialResult, launched_at: datetime, own_seconds: float) -> Timing:
    parts: Sequence[TrialResult | StepResult] = result.step_results or [result]
    turns = [part.agent_execution for part in parts if part.agent_execution]
    first, verifier = turns[0] if turns else TimingInfo(), result.verifier or TimingInfo()
    seconds = [_seconds(turn.started_at, turn.finished_at) for turn in turns]
    whole = _seconds(first.started_at, verifier.finished_at)
    return Timing(
        setup_seconds=_seconds(launched_at, first.started_at),
        agent_seconds=round(sum(filter(None, seconds)), 3) if seconds and None not in seconds else None,
        task_seconds=None if whole is None else round(max(0.0, whole - own_seconds), 3),
    )


def _setup_fault(result: TrialResult) -> Fault:
    error = result.exception_info
    if error and error.exception_type == "ProctorError":
        # No configuration error: with the plan frozen nobody could mend it, and the run would never be scored.
        return Fault(kind=FaultKind.DISRUPTED, cause="AgentCannotRun", message=error.exception_message)
    return Fault(kind=FaultKind.DISRUPTED, cause="SetupFailed", message=f"The agent never started. {_detail(result)}")


def _verifier_fault(result: TrialResult, pod: AttemptPod, timeout_seconds: float) -> Fault:
    clock = result.verifier or TimingInfo()
    rewards = (result.verifier_result.rewards if result.verifier_result else None) or {}
    if REWARD in rewards:
        cause, message = "InvalidReward", invalid_reward_message(rewards[REWARD])
    elif rewards:
        cause, message = AMBIGUOUS_REWARD, ambiguous_reward_message(rewards)
    elif (_seconds(clock.started_at, clock.finished_at) or 0) - pod.repeated_seconds >= timeout_seconds:
        cause, message = "VerifierTimedOut", f"The verifier did not finish in {timeout_seconds:g} s."
    else:
        cause, message = "NoReward", "The verifier left no readable reward. See verifier/test-stdout.txt."
        # Harbor keeps only a trial's first error, which may be the agent's.
        if result.exception_info and pod.agent_ending == "Finished":
            message += f" ({result.exception_info.exception_message})"
    if result.step_results and not rewards:
        message = f"In steps/{result.step_results[-1].step_name}: {message}"
    return Fault(kind=FaultKind.VERIFIER_FAILED, cause=cause, message=message)


def findings_of(result: TrialResult, pod: AttemptPod, launched_at: datetime, verifier_timeout: float) -> Findings:
    rewards = (result.verifier_result.rewards if result.verifier_result else None) or {}
    reward = valid_reward(rewards)
    faults = list(pod.faults)
    if reward is None and not faults and not pod.cut_short:
        early = {Stage.SETUP: _setup_fault, Stage.STEP_SETUP: _step_setup_fault}.get(pod.stage)
        faults.append(early(result) if early else _verifier_fault(result, pod, verifier_timeout))
    measurements = Measurements(
        agent_ending=pod.agent_ending,
        rewards=rewards,
        timing=_timing(result, launched_at, pod.own_seconds),
        warnings=pod.warnings,
        oom_kills_sandbox=pod.oom_kills_sandbox,
    )
    return Findings(faults=faults, reward=reward, measurements=measurements, cut_short=pod.cut_short)
