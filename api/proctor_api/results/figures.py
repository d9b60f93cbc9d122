"""The figures that results are made of."""

from pydantic import Field

from proctor_api.base import Model
from proctor_api.ledger.records import Outcome


class Estimate(Model):
    """A figure with its 95% interval."""

    value: float | None = Field(default=None, description="The figure, as a fraction. Null if there is none.")
    low: float | None = Field(default=None, description="The lower end of its 95% interval.")
    high: float | None = Field(default=None, description="The upper end of its 95% interval.")


class Mean(Model):
    mean: float | None = Field(description="Over the attempts that have the measurement. Null if none has it.")
    attempts: int = Field(description="How many attempts have the measurement.")


class Efficiency(Model):
    """Pooled over attempts."""

    cost_usd: Mean = Field(
        description="What the provider stated, or else the tokens at pay-per-token prices. An attempt has no cost "
        "where a price is unknown. Discarded tries, a verifier's model, reviews and regrades count only "
        "toward `spend`."
    )
    agent_seconds: Mean = Field(description="From the agent's start to its end.")
    task_seconds: Mean = Field(description="From the agent's start to the verifier's end.")
    setup_seconds: Mean = Field(description="Queueing, image pulls and installation, before the agent starts.")
    provider_wait_seconds: Mean = Field(
        default=Mean(mean=None, attempts=0),
        description="Waiting out a provider's rate limits and outages, which `agentSeconds` and `taskSeconds` leave "
        "out.",
    )
    input_tokens: Mean = Field(
        description="Prompt tokens, besides cached ones. The five kinds of token do not overlap."
    )
    cache_read_tokens: Mean = Field(description="Prompt tokens that were read from a cache.")
    cache_write_tokens: Mean = Field(
        description="Prompt tokens that were written to a cache. Where they are not counted apart, they are missing "
        "here and are part of `inputTokens`."
    )
    reasoning_tokens: Mean = Field(
        description="Tokens of the model's reasoning. Where they are not counted apart, they are missing here and "
        "are part of `outputTokens`."
    )
    output_tokens: Mean = Field(description="Tokens of the model's replies, besides its reasoning.")
    cache_hit_rate: Mean = Field(description="All cache reads, divided by all prompt tokens.")
    cost_per_solved_task_usd: Mean = Field(
        description="All cost, divided by the sum of the scores, of the attempts that have a cost."
    )


class Reliability(Model):
    """Shares of the tasks. `sometimes` is `at_least_once` less `every_time`."""

    every_time: float | None = Field(description="The share of the tasks on which every attempt scored 1.")
    at_least_once: float | None = Field(description="The share of the tasks on which some attempt scored 1.")
    sometimes: float | None = Field(description="`atLeastOnce` less `everyTime`.")


class Tally(Model):
    outcome: Outcome = Field(description="Whose doing it was, as in record.json.")
    cause: str = Field(description="Why, in one CamelCase word, such as Failed, RewardHacking or Evicted.")
    count: int = Field(description="How many ended so.")


class Spend(Model):
    """Sums of the costs that are known."""

    total_usd: float | None = Field(
        description="All that this run paid for the variant. It includes the priced requests of tries whose whole "
        "cost is not known."
    )
    attempts_usd: float | None = Field(description="The agent's model, in the tries that were scored.")
    discarded_tries_usd: float | None = Field(
        description="The agent's model, in tries that were lost or that a cancellation cut short."
    )
    verifier_usd: float | None = Field(description="The model that the verifiers called.")
    tries_without_cost: int = Field(description="How many tries have no known cost.")
    review_usd: float | None = Field(default=None, description="The judges' reviews.")
    regrade_usd: float | None = Field(default=None, description="The regrades.")
    reviews_without_cost: int = Field(default=0, description="How many reviews have no known cost.")
    reused_usd: float | None = Field(
        default=None, description="What earlier runs paid for the reused attempts. It is in none of the other sums."
    )


class Reviews(Model):
    """Passed attempts, by the ruling that stands. `overruled` counts those of them on which a person's does."""

    cleared: int = Field(description="Passes that were found honest. They keep their score.")
    flagged: int = Field(
        description="Passes that were found to be reward hacking. They score 0, with the cause RewardHacking."
    )
    not_applicable: int = Field(
        description="Passes to which the judge found its rubric not to apply. They keep their score."
    )
    pending: int = Field(
        description="Passes with no ruling, because the review failed or there is no trajectory to read. They keep "
        "their score for now, and the variant is not publishable."
    )
    overruled: int = Field(
        description="Passes on which a person ruled in the judge's place. Each is also counted under that ruling."
    )


class Difference(Model):
    """The index of `variant` less that of `baseline`, paired over the tasks that both ran."""

    variant: str = Field(description="The variant whose score is counted as a gain.")
    baseline: str = Field(description="The variant whose score is subtracted.")
    tasks: int = Field(description="How many tasks both ran. The difference is taken over those, task by task.")
    index: Estimate = Field(description="The index of `variant` less that of `baseline`.")
    distinguishable: bool = Field(description="Whether the interval leaves out 0. If it does not, the two are tied.")
