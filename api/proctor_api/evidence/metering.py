"""The gateway's log, and what follows from it: usage, spend, and what to do about an error."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Literal, Self

from pydantic import Field

from proctor_api.base import Document, Model
from proctor_api.ledger.records import CostParts, Usage
from proctor_api.plans.prices import PriceTable, Tokens

LOG_NAME = "gateway.jsonl"
AGENT_ROUTE = "agent"
VERIFIER_ROUTE = "verifier"
MODELS_KEPT = 20


class Failure(StrEnum):
    WRONG_KEY = "WrongKey"
    NO_CREDIT = "NoCredit"
    ACCOUNT_LIMIT = "AccountLimit"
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

    @property
    def is_passing(self) -> bool:
        """Whether waiting can mend it."""
        return self in (Failure.RATE_LIMITED, Failure.UNAVAILABLE)

    @property
    def follows_from_request(self) -> bool:
        return self in (Failure.CONTEXT_OVERFLOW, Failure.CONTENT_REFUSED, Failure.BAD_REQUEST)


class Part(Model):
    """One of several inferences that a provider ran for a single request, such as a compaction."""

    model: str | None = Field(default=None, description="The model that ran it, if that is not the request's own.")
    tokens: Tokens = Field(description="Its token counts.")


class Exchange(Document):
    """A line of the log: one request and its reply."""

    route: str = Field(
        description="Who sent it: `agent` or `verifier`. Each has its own placeholder key, which works only during "
        "its stage."
    )
    path: str = Field(description="The path that was called.")
    inference: bool = Field(
        default=True, description="False for what is free, such as counting tokens or listing models."
    )
    started_at: datetime = Field(description="When it was sent.")
    first_sent_at: datetime | None = Field(
        default=None, description="For a request that the gateway repeated, when it was first sent."
    )
    first_byte_seconds: float | None = Field(
        default=None, description="How long it took until the reply's headers came."
    )
    seconds: float = Field(description="How long it took until the reply ended.")
    silent_seconds: float | None = Field(
        default=None, description="For a request that the client or the gateway cut, how long no content had come."
    )
    request_digest: str | None = Field(
        default=None, description="A short hash of the body, which is the same whenever the request is sent again."
    )
    requested_model: str | None = Field(default=None, description="The model that the request asked for.")
    served_model: str | None = Field(default=None, description="The model that the reply named.")
    service_tier: str | None = Field(
        default=None,
        description="The service tier that answered, such as flex or priority. The two models, the tier, `tokens`, "
        "`parts` and `toolCalls` are all that is needed to price it again.",
    )
    offers_tools: bool = Field(default=False, description="Whether the request had tools.")
    removed_tools: list[str] = Field(
        default_factory=list,
        description="The provider-side tools that were removed from it, because the network is closed.",
    )
    status: int | None = Field(default=None, description="The HTTP status. Absent when no reply came.")
    failure: Failure | None = Field(
        default=None,
        description="What the error means. CapReached and NotForwarded are the gateway's own answers, to requests "
        "that never left the Pod.",
    )
    message: str | None = Field(default=None, description="The error, in the provider's words.")
    cut_by: Literal["Provider", "Client", "Gateway"] | None = Field(
        default=None, description="Who cut the reply short, if anybody did."
    )
    billable: bool = Field(
        default=False, description="Whether the provider may have charged for it. A refused request costs 0."
    )
    tokens: Tokens | None = Field(
        default=None,
        description="Five counts that do not overlap. One that the provider does not count apart is absent. A "
        "billable request has none if the provider gave none.",
    )
    parts: list[Part] = Field(
        default_factory=list,
        description="Inferences that the provider itemised, such as Anthropic's compactions and advisers. They add "
        "up to `tokens`, and each is priced alone.",
    )
    estimated: bool = Field(
        default=False, description="Whether `tokens` is an estimate, because the reply was cut before its final counts."
    )
    tool_calls: dict[str, int] = Field(
        default_factory=dict, description="How often each provider-side tool that has a fee was called."
    )
    stated_usd: float | None = Field(default=None, description="What the reply said that it cost.")
    cost_usd: float | None = Field(
        default=None, description="The cost that counts. A billable request has none if it has no price or no counts."
    )
    cost_basis: Literal["Stated", "Listed", "Estimated"] | None = Field(
        default=None,
        description="Whether `costUsd` was stated by the provider, worked out from listed prices, or estimated.",
    )

    @property
    def ended_at(self) -> datetime:
        return self.started_at + timedelta(seconds=self.seconds)

    @property
    def unanswered(self) -> bool:
        """Whether it was cut on our side before any content had come."""
        return self.failure is None and self.silent_seconds == self.seconds

    @property
    def worked(self) -> bool:
        """Whether the model answered, even if the listener left before the end."""
        return self.inference and self.failure is None and self.status is not None and not self.unanswered

    def to_line(self) -> bytes:
        return self.model_dump_json(exclude_none=True).encode() + b"\n"

    def priced(self, prices: PriceTable | None, *, takes_statement: bool = True) -> Self:
        """Without `takes_statement`, the reply's own figure stands only where the prices give none."""
        if not self.billable:
            return self.model_copy(update={"cost_usd": 0.0})
        names = self.requested_model, self.served_model
        cost = self._cost_of_tokens(prices) if prices else None
        # A proxy states 0 for a model that it has no price for.
        is_void = self.stated_usd == 0 and prices is not None and prices.is_overridden(*names)
        if self.stated_usd is not None and (cost is None or (takes_statement and not is_void)):
            return self.model_copy(update={"cost_usd": self.stated_usd, "cost_basis": "Stated"})
        if cost is None or prices is None:
            return self.model_copy(update={"cost_usd": None, "cost_basis": None})
        fees = prices.tool_fees_of(*names) if self.tool_calls else {}
        cost = _total_cost([cost, *(calls * fees.get(tool, 0) / 1000 for tool, calls in self.tool_calls.items())])
        is_estimate = self.estimated or not self.tool_calls.keys() <= fees.keys()
        return self.model_copy(update={"cost_usd": cost, "cost_basis": "Estimated" if is_estimate else "Listed"})

    def _cost_of_tokens(self, prices: PriceTable) -> float | None:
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
    if not requests:
        return Usage()
    cost = _total_cost([line.cost_usd for line in billed])
    if len(counted) < len(billed):
        return Usage(cost_usd=cost)
    tokens = total_tokens(counted)
    return Usage(
        cost_usd=cost,
        input_tokens=tokens.input,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        reasoning_tokens=tokens.reasoning,
        output_tokens=tokens.output,
    )


def cost_parts_of(log: Sequence[Exchange], route: str = AGENT_ROUTE) -> CostParts | None:
    if usage_of(log, route).cost_usd is None:
        return None

    def part(basis: str) -> float:
        # Lines of format 1 may lack the basis.
        own = [line for line in log if (line.cost_basis or ("Estimated" if line.estimated else "Listed")) == basis]
        return known_spend(own, route)

    return CostParts(stated_usd=part("Stated"), listed_usd=part("Listed"), estimated_usd=part("Estimated"))


def served_models_of(log: Iterable[Exchange], route: str = AGENT_ROUTE) -> dict[str, int]:
    """The commonest first. A reply that names no model is left out."""
    answers = [line for line in log if line.route == route and line.worked]
    names = (dict.fromkeys([line.served_model, *(part.model for part in line.parts)]) for line in answers)
    return dict(Counter(name for own in names for name in own if name).most_common(MODELS_KEPT))


def known_spend(log: Iterable[Exchange], route: str | None = None) -> float:
    """What the priced requests cost: the least that was spent."""
    return _total_cost([line.cost_usd or 0 for line in log if route in (None, line.route)]) or 0.0


def warnings_of(log: Iterable[Exchange], route: str = AGENT_ROUTE) -> list[str]:
    """What a reader of `usage_of` must be told."""
    billed = [line for line in log if line.route == route and line.billable]
    warnings = []
    if cut := sum(line.estimated for line in billed):
        warnings.append(f"Usage includes an estimate for {cut} of the {route}'s requests, whose replies were cut.")
    guessed = [line for line in billed if line.cost_basis == "Estimated" and not line.estimated]
    if tools := sorted({tool for line in guessed for tool in line.tool_calls}):
        warnings.append(f"Cost is an estimate: no fee is listed for some of the {route}'s use of {', '.join(tools)}.")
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


# Any of these can be had by asking for a model or an API that the key does not cover.
REFUSALS = (Failure.WRONG_KEY, Failure.FORBIDDEN, Failure.UNKNOWN_MODEL, Failure.WRONG_ADDRESS)
REMEDIES = {
    Failure.WRONG_KEY: "The provider refused the key. Mend the Secret that model.apiKeySecretRef names.",
    Failure.NO_CREDIT: "The provider's account has no credit left. Top it up or raise its limit.",
    Failure.ACCOUNT_LIMIT: "The request is over a limit of the account or a proxy. Raise it, or wait for its reset.",
    Failure.FORBIDDEN: "The key may not make this request. Check the account and the key's permissions.",
    Failure.UNKNOWN_MODEL: "The provider does not know the model. Check model.name and model.baseUrl.",
    Failure.WRONG_ADDRESS: "No model answers at that address. Check model.baseUrl, the proxy and the CA bundle.",
    Failure.BAD_REQUEST: "The provider rejected every request. Check that the settings suit the model.",
}


def explain(line: Exchange) -> str:
    """The remedy for a failed request, and the provider's own words."""
    remedy = REMEDIES.get(line.failure) if line.failure else None
    status = f"HTTP {line.status}" if line.status else "no reply"
    what = "rejected the request" if line.failure and line.failure.follows_from_request else "failed"
    return f"{remedy or f'The provider {what}.'} ({line.requested_model}, {status}: {line.message})"
