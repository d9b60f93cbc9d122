"""Reads a trial's result into the terms of the failure table."""

from datetime import datetime

from harbor.models.trial.result import TimingInfo, TrialResult

from proctor_api.failures import Fault, FaultKind, Findings
from proctor_api.records import Measurements, Timing, valid_reward
from proctor_runner.attempt.pod import AttemptPod, Stage

_REWARDS_KEPT = 50


def _seconds(start: datetime | None, end: datetime | None) -> float | None:
    return round(max(0.0, (end - start).total_seconds()), 3) if start and end else None


def _setup_fault(result: TrialResult) -> Fault:
    error = result.exception_info
    if error and error.exception_type == "ProctorError":
        return Fault(kind=FaultKind.MISCONFIGURED, cause="AgentCannotRun", message=error.exception_message)
    detail = f"{error.exception_type}: {error.exception_message}" if error else "no reason was given"
    return Fault(kind=FaultKind.DISRUPTED, cause="SetupFailed", message=f"The agent never started. {detail}")


def _verifier_fault(result: TrialResult, pod: AttemptPod, timeout_seconds: float) -> Fault:
    clock = result.verifier or TimingInfo()
    if result.verifier_result:
        cause = "InvalidReward"
        message = f"The verifier gave {result.verifier_result.rewards}. It must give one reward from 0 to 1."
    elif (_seconds(clock.started_at, clock.finished_at) or 0) >= timeout_seconds:
        cause, message = "VerifierTimedOut", f"The verifier did not finish in {timeout_seconds:g} s."
    else:
        cause, message = "NoReward", "The verifier left no readable reward. See verifier/test-stdout.txt."
        # Harbor keeps only a trial's first error, which may be the agent's.
        if result.exception_info and pod.agent_ending == "Finished":
            message += f" ({result.exception_info.exception_message})"
    return Fault(kind=FaultKind.VERIFIER_FAILED, cause=cause, message=message)


def findings_of(result: TrialResult, pod: AttemptPod, launched_at: datetime, verifier_timeout: float) -> Findings:
    rewards = (result.verifier_result.rewards if result.verifier_result else None) or {}
    reward = valid_reward(rewards)
    faults = list(pod.faults)
    if reward is None and not faults and not pod.cut_short:
        faults.append(
            _setup_fault(result) if pod.stage == Stage.SETUP else _verifier_fault(result, pod, verifier_timeout)
        )
    agent, verifier = result.agent_execution or TimingInfo(), result.verifier or TimingInfo()
    measurements = Measurements(
        agent_ending=pod.agent_ending,
        rewards=dict(list(rewards.items())[:_REWARDS_KEPT]),
        timing=Timing(
            setup_seconds=_seconds(launched_at, agent.started_at),
            agent_seconds=_seconds(agent.started_at, agent.finished_at),
            task_seconds=_seconds(agent.started_at, verifier.finished_at),
        ),
        warnings=pod.warnings,
    )
    return Findings(faults=faults, reward=reward, measurements=measurements, cut_short=pod.cut_short)
