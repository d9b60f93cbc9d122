"""The gateway's log, and what follows from it: usage, spend, and whether the provider ended the agent."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Literal

from pydantic import Field

from proctor_api.base import Document, Model
from proctor_api.ledger.records import AgentEnding, Usage
from proctor_api.plans.prices import PriceTable, Tokens

LOG_NAME = "gateway.jsonl"
AGENT_ROUTE = "agent"
VERIFIER_ROUTE = "verifier"

# Agents make a side call or two without tools, for a title or a summary. More than that is work.
_SIDE_CALLS = 2
# An agent that timed out had a shorter outage to blame no more than anything else that it spent time on.
_OUTAGE = timedelta(seconds=60)
# A client that gives up sooner has shown nothing about the provider.
_FAIR_WAIT = timedelta(seconds=5)
# No agent works at this rate, so a rate limit that follows is of its own making.
_FLOOD_REQUESTS, _FLOOD_WINDOW = 100, timedelta(seconds=10)


class Failure(StrEnum):
    WRONG_KEY = "WrongKey"
    NO_CREDIT = "NoCredit"
    FORBIDDEN = "Forbidden"
    UNKNOWN_MODEL = "UnknownModel"
    WRONG_ADDRESS = "WrongAddress"
    RATE_LIMITED = "RateLimited"
    UNAVAILABLE = "Unavailable"
    CONTEXT_OVERFLOW = "ContextOverflow"
    CONTENT_REFUSED = "ContentRefused"
    BAD_REQUEST = "BadRequest"
    # The gateway's own answers: these requests never left the Pod.
    CAP_REACHED = "CapReached"
    NOT_FORWARDED = "NotForwarded"


class Part(Model):
    """One of several inferences that a provider ran for a single request, such as a compaction."""

    model: str | None = None  # the request's own if None
    tokens: Tokens


class Exchange(Document):
    """A line of the log: one request and its reply."""

    route: str
    path: str
    inference: bool = True  # False for what is free, such as counting tokens
    started_at: datetime
    first_byte_seconds: float | None = None
    seconds: float
    requested_model: str | None = None
    served_model: str | None = None
    service_tier: str | None = None
    offers_tools: bool = False
    removed_tools: list[str] = Field(default_factory=list)
    status: int | None = None  # None when no reply came
    failure: Failure | None = None
    message: str | None = None
    cut_by: Literal["Provider", "Client", "Gateway"] | None = None
    billable: bool = False  # whether the provider may have charged for it
    tokens: Tokens | None = None  # None on a billable request means that the provider did not say
    parts: list[Part] = Field(default_factory=list)  # if any, they add up to `tokens` and are priced one by one
    estimated: bool = False  # the reply was cut before its final counts
    cost_usd: float | None = None

    @property
    def ended_at(self) -> datetime:
        return self.started_at + timedelta(seconds=self.seconds)

    @property
    def unanswered(self) -> bool:
        """Whether it was cut on our side when no more than the reply's headers had come."""
        began = self.served_model or (self.tokens and (self.tokens.output or self.tokens.reasoning))
        return self.failure is None and self.cut_by in ("Client", "Gateway") and not began

    @property
    def worked(self) -> bool:
        """Whether the model answered, even if the listener left before the end."""
        return self.inference and self.failure is None and self.status is not None and not self.unanswered

    def to_line(self) -> bytes:
        return self.model_dump_json(exclude_none=True).encode() + b"\n"

    def cost_at(self, prices: PriceTable) -> float | None:
        if not self.billable:
            return 0.0
        if self.tokens is None:
            return None
        costs = [
            prices.cost_of(part.tokens, part.model)
            if part.model not in (None, self.requested_model, self.served_model)
            else prices.cost_of(part.tokens, self.requested_model, self.served_model, self.service_tier)
            for part in self.parts or [Part(tokens=self.tokens)]
        ]
        return _total_cost(costs)


def read_log(data: bytes, where: str) -> list[Exchange]:
    """A last line with no line end is one that a dying runner did not finish, and is left out."""
    lines = data.split(b"\n")[:-1]
    return [Exchange.decode(line, f"Line {number} of {where}") for number, line in enumerate(lines, 1)]


def _total_cost(costs: Sequence[float | None]) -> float | None:
    return None if None in costs else round(math.fsum(cost or 0 for cost in costs), 12)


def _total_count(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def total_tokens(tokens: Sequence[Tokens]) -> Tokens:
    return Tokens(
        input=sum(item.input for item in tokens),
        cache_read=_total_count(item.cache_read for item in tokens),
        cache_write=_total_count(item.cache_write for item in tokens),
        reasoning=_total_count(item.reasoning for item in tokens),
        output=sum(item.output for item in tokens),
        long_cache_write=_total_count(item.long_cache_write for item in tokens),
    )


def usage_of(log: Iterable[Exchange], route: str = AGENT_ROUTE) -> Usage:
    """A total is missing if any part of it is. An agent that never called the gateway was not measured."""
    requests = [line for line in log if line.route == route and line.inference]
    billed = [line for line in requests if line.billable]
    counted = [line.tokens for line in billed if line.tokens]
    if not requests or len(counted) < len(billed):
        return Usage()
    tokens = total_tokens(counted)
    return Usage(
        cost_usd=_total_cost([line.cost_usd for line in billed]),
        input_tokens=tokens.input,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        reasoning_tokens=tokens.reasoning,
        output_tokens=tokens.output,
    )


def known_spend(log: Iterable[Exchange], route: str | None = None) -> float:
    """What the priced requests cost: the least that was spent."""
    return _total_cost([line.cost_usd or 0 for line in log if route in (None, line.route)]) or 0.0


def warnings_of(log: Iterable[Exchange], route: str = AGENT_ROUTE) -> list[str]:
    """What a reader of `usage_of` must be told."""
    billed = [line for line in log if line.route == route and line.billable]
    warnings = []
    if cut := sum(line.estimated for line in billed):
        warnings.append(f"Usage includes an estimate for {cut} of the {route}'s requests, whose replies were cut.")
    if silent := sum(line.tokens is None for line in billed):
        warnings.append(f"Usage is missing: the provider gave no token counts for {silent} of the {route}'s requests.")
    unpriced = {
        str(line.served_model or line.requested_model) for line in billed if line.tokens and line.cost_usd is None
    }
    if unpriced:
        warnings.append(
            f"Cost is missing: no price covers the {route}'s use of {', '.join(sorted(unpriced)[:5])}. "
            "Set model.price or model.helperPrices."
        )
    return warnings


@dataclass(frozen=True)
class Verdict:
    kind: Literal["Configuration", "Provider", "CapReached"]
    cause: Failure
    message: str


_REMEDIES = {
    Failure.WRONG_KEY: "The provider refused the key. Mend the Secret that model.apiKeySecretRef names.",
    Failure.NO_CREDIT: "The provider's account has no credit left. Top it up or raise its limit.",
    Failure.FORBIDDEN: "The key may not make this request. Check its permissions at the provider.",
    Failure.UNKNOWN_MODEL: "The provider does not know the model. Check model.name and model.baseUrl.",
    Failure.WRONG_ADDRESS: "No model answers at that address. Check model.baseUrl, the proxy and the CA bundle.",
    Failure.BAD_REQUEST: "The provider rejected every request. Check that the settings suit the model.",
}


def explain(line: Exchange) -> str:
    """The remedy for a failed request, and the provider's own words."""
    remedy = _REMEDIES.get(line.failure) if line.failure else None
    status = f"HTTP {line.status}" if line.status else "no reply"
    return f"{remedy or 'The provider failed.'} ({line.requested_model}, {status}: {line.message})"


def verdict_of(
    log: Iterable[Exchange], model: str, ending: AgentEnding | None, route: str = AGENT_ROUTE
) -> Verdict | None:
    """Whether something other than the agent ended it. `model` is the variant's `model_id`.

    Configuration and Provider both lead to a new try, so neither may follow from what an agent can bring about.
    """
    lines = sorted((line for line in log if line.route == route and line.inference), key=lambda line: line.ended_at)
    if capped := next((line for line in lines if line.failure == Failure.CAP_REACHED), None):
        return Verdict("CapReached", Failure.CAP_REACHED, capped.message or "")
    lines = [line for line in lines if line.failure != Failure.NOT_FORWARDED]

    # An agent may know its model by another name, and then none of its requests can be told from a helper's.
    own = [line for line in lines if line.requested_model == model] or lines
    has_worked = any(line.worked for line in own)
    if not has_worked and (misconfigured := [line for line in own if line.failure in _REMEDIES]):
        last = misconfigured[-1]
        worked_with_another = any(line.worked and line.offers_tools for line in lines)
        if last.failure and not (last.failure == Failure.BAD_REQUEST and worked_with_another):
            return Verdict("Configuration", last.failure, explain(last))

    if not has_worked and (silence := _silence(own, lines)) >= _OUTAGE:
        message = f"The provider took requests for {model} and answered none in {silence.total_seconds():.0f} s."
        return Verdict("Provider", Failure.UNAVAILABLE, message)

    if has_worked:
        # Any error can be had by asking for a model or an API that the provider does not serve.
        served = {(line.requested_model, _api_of(line)) for line in lines if line.worked}
        lines = [line for line in lines if (line.requested_model, _api_of(line)) in served]
    failures = _unrecovered(lines, ending)
    if not failures or (cause := failures[-1].failure) is None:
        return None
    if cause in (Failure.WRONG_KEY, Failure.NO_CREDIT):
        return Verdict("Configuration", cause, explain(failures[-1]))
    # With no status the provider could not be reached, whatever the reason.
    if cause not in (Failure.RATE_LIMITED, Failure.UNAVAILABLE) and failures[-1].status is not None:
        return None
    if has_worked and _is_own_doing(failures[0], lines, ending):
        return None
    return Verdict("Provider", cause, explain(failures[-1]))


def _silence(own: Sequence[Exchange], lines: Sequence[Exchange]) -> timedelta:
    """How long the agent waited in vain for its model. Requests that waited side by side count once."""
    silence = timedelta()
    answered = [line for line in lines if line.worked]
    # An agent that did its work with another model could leave a slow request open, and be run again for it.
    if not own or len(answered) > _SIDE_CALLS or any(line.offers_tools for line in answered):
        return silence
    if own[-1].failure in (Failure.CONTEXT_OVERFLOW, Failure.CONTENT_REFUSED):
        return silence
    # One that is not billable was never sent.
    waits = [line for line in own if line.unanswered and line.billable and line.seconds >= _FAIR_WAIT.total_seconds()]
    counted_until = min(line.started_at for line in own)
    for line in sorted(waits, key=lambda line: line.started_at):
        if line.ended_at > counted_until:
            silence += line.ended_at - max(line.started_at, counted_until)
            counted_until = line.ended_at
    return silence


def _api_of(line: Exchange) -> str:
    """Gemini's streamed and plain calls differ only after the colon."""
    return line.path.partition(":")[0]


def _unrecovered(lines: Sequence[Exchange], ending: AgentEnding | None) -> list[Exchange]:
    """The failures after which the agent's conversation never went on, oldest first."""
    # Some agents exit with 0 after an error, but one that does was not stopped by a failed side call.
    side_calls_matter = ending != "Finished" or not any(line.offers_tools for line in lines)
    failures, side_calls = [], 0
    for line in reversed(lines):
        side_calls += line.worked
        if line.worked and (line.offers_tools or side_calls > _SIDE_CALLS):
            break
        if line.failure and (line.offers_tools or (side_calls_matter and not side_calls)):
            failures.append(line)
    return failures[::-1]


def _is_own_doing(first: Exchange, lines: Sequence[Exchange], ending: AgentEnding | None) -> bool:
    # After good headers the model may have been thinking, so that wait does not lengthen the outage.
    end = max(line.started_at if line.unanswered and line.status else line.ended_at for line in lines)
    if ending == "TimedOut" and end - first.started_at < _OUTAGE:
        return True
    burst = sum(first.started_at - _FLOOD_WINDOW <= line.started_at <= first.ended_at for line in lines)
    return burst >= _FLOOD_REQUESTS
