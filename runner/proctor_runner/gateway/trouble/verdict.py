"""Whether the provider, the account or the settings ended a conversation, going by the gateway's log."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from proctor_api.evidence.metering import REFUSALS, REMEDIES, Exchange, Failure, explain
from proctor_api.ledger.failures import NO_ANSWER
from proctor_api.ledger.records import AgentEnding
from proctor_runner.gateway.trouble.waits import Waits, seconds_in

# Agents make a side call or two without tools, for a title or a summary. More than that is work.
_SIDE_CALLS = 2
# A shorter silence may be a model that thinks, and a longer one is not. Short time limits lower both.
_LEAST_SILENCE_SECONDS, _MOST_SILENCE_SECONDS = 120, 600
# Of the time limit. A smaller loss seldom decides an attempt, and a new try is paid for.
_LOST_SHARE = 0.1


@dataclass(frozen=True)
class Verdict:
    kind: Literal["Configuration", "Provider", "CapReached"]
    cause: str
    message: str


def verdict_of(log: Sequence[Exchange], model: str, ending: AgentEnding | None, waits: Waits) -> Verdict | None:
    """None if the agent's end was its own. The log is one route's, and `model` is the variant's `model_id`."""
    lines = sorted((line for line in log if line.inference), key=lambda line: line.ended_at)
    if capped := next((line for line in lines if line.failure == Failure.CAP_REACHED), None):
        return Verdict("CapReached", Failure.CAP_REACHED, capped.message or "")
    refusals = [line for line in log if line.failure == Failure.NOT_FORWARDED]
    lines = [line for line in lines if line.failure != Failure.NOT_FORWARDED]
    # An agent may know its model by another name, and then none of its requests can be told from a helper's.
    own = [line for line in lines if line.requested_model == model] or lines
    if not any(line.worked for line in own):
        return _never_answered(own, refusals, model)
    return (
        _ended_on_error(lines, ending)
        or _waited_too_long(lines, ending, waits)
        or _fell_silent(lines, ending, waits)
        or _lost_time(lines, ending, waits)
    )


def _never_answered(own: Sequence[Exchange], refusals: Sequence[Exchange], model: str) -> Verdict:
    for line in reversed(own):
        if line.failure and line.failure in REMEDIES:
            return Verdict("Configuration", line.failure, explain(line))
    if failed := [line for line in own if line.failure]:
        why = explain(failed[-1])
    elif own:
        why = f"The provider took the request, and was silent for {max(line.seconds for line in own):.0f} s."
    elif refusals:
        why = f"The gateway refused a request to {refusals[-1].path}. {refusals[-1].message}"
    else:
        why = "No request reached the gateway. Check the variant's agent, settings and env."
    return Verdict("Provider", NO_ANSWER, f"The agent never got an answer from {model}. {why}")


def _ended_on_error(lines: Sequence[Exchange], ending: AgentEnding | None) -> Verdict | None:
    served = {_service_of(line) for line in lines if line.worked}
    lines = [line for line in lines if line.failure not in REFUSALS or _service_of(line) in served]
    last = _last_unrecovered(lines, ending)
    if last is None or last.failure is None or last.failure.follows_from_request:
        return None
    return Verdict("Provider" if last.failure.is_passing else "Configuration", last.failure, explain(last))


def _service_of(line: Exchange) -> tuple[str | None, str]:
    """Gemini's streamed and plain calls differ only after the colon."""
    return line.requested_model, line.path.partition(":")[0]


def _last_unrecovered(lines: Sequence[Exchange], ending: AgentEnding | None) -> Exchange | None:
    """The last failure, if the agent's conversation never went on after it."""
    turns = [line for line in lines if line.offers_tools]
    # Some agents exit with 0 after an error, but one that does was not stopped by a failed side call.
    side_calls_matter = ending != "Finished" or not turns
    side_calls = 0
    for line in reversed(lines):
        side_calls += line.worked
        if line.worked and (line.offers_tools or side_calls > _SIDE_CALLS):
            return None
        if line.failure and line.offers_tools:
            return line
        # The gateway may still be repeating a side call that the agent went on without.
        is_left_behind = bool(turns and line.first_sent_at and line.first_sent_at < turns[-1].started_at)
        if line.failure and side_calls_matter and not (side_calls or is_left_behind):
            return line
    return None


def _waited_too_long(lines: Sequence[Exchange], ending: AgentEnding | None, waits: Waits) -> Verdict | None:
    """The agent ran out of time, and had not had all of it."""
    if ending != "TimedOut" or waits.stage_seconds <= waits.bound_seconds:
        return None
    last = next((line for line in reversed(lines) if line.failure and line.failure.is_passing), lines[-1])
    message = (
        f"The agent waited {waits.stage_seconds:.0f} s for its provider, of which {waits.bound_seconds:g} s were "
        f"added to its time (spec.maxProviderWaitSeconds). {explain(last)}"
    )
    return Verdict("Provider", last.failure or Failure.UNAVAILABLE, message)


def _fell_silent(lines: Sequence[Exchange], ending: AgentEnding | None, waits: Waits) -> Verdict | None:
    turns = [line for line in lines if line.offers_tools] or lines
    heard_at = max((line.ended_at.timestamp() - (line.silent_seconds or 0) for line in turns if line.worked), default=0)
    silence = seconds_in(
        (max(heard_at, line.ended_at.timestamp() - line.silent_seconds), line.ended_at.timestamp())
        for line in turns
        # An agent that finished while a request was still open was not waiting for it.
        if line.silent_seconds and (ending != "Finished" or line.cut_by == "Client")
    )
    if silence < _shortest_silence(lines, waits):
        return None
    return Verdict("Provider", Failure.UNAVAILABLE, f"The provider fell silent, and sent nothing for {silence:.0f} s.")


def _shortest_silence(lines: Sequence[Exchange], waits: Waits) -> float:
    slowest = max((line.seconds for line in lines if line.worked and not line.cut_by), default=0)
    least = min(_LEAST_SILENCE_SECONDS, waits.limit_seconds / 5)
    return max(least, min(2 * slowest, _MOST_SILENCE_SECONDS, waits.limit_seconds / 2))


def _lost_time(lines: Sequence[Exchange], ending: AgentEnding | None, waits: Waits) -> Verdict | None:
    """The agent ran out of time, having spent much of it on silences and broken replies, which are no waits."""
    if ending != "TimedOut":
        return None
    shortest, spans, heard_at = _shortest_silence(lines, waits), [], 0.0
    for line in [line for line in lines if line.offers_tools] or lines:
        end = line.ended_at.timestamp()
        if line.billable and line.failure and line.failure.is_passing:
            spans.append((max(heard_at, end - line.seconds), end))
        elif line.cut_by == "Client" and line.silent_seconds and line.silent_seconds >= shortest:
            spans.append((max(heard_at, end - line.silent_seconds), end))
        elif line.worked:
            heard_at = end
    if (lost := seconds_in(spans)) < _LOST_SHARE * waits.limit_seconds:
        return None
    message = f"The agent ran out of time, and had lost {lost:.0f} s to its provider's silences and broken replies."
    return Verdict("Provider", Failure.UNAVAILABLE, message)
