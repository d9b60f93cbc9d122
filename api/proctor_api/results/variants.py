"""A variant's entry in results.json."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import Field

from proctor_api.base import Model
from proctor_api.ledger.records import CostParts
from proctor_api.ledger.stops import StopReason
from proctor_api.plans.plan import RunId
from proctor_api.resources.suite import ScoringRule
from proctor_api.results.figures import Difference, Efficiency, Estimate, Reliability, Reviews, Spend, Tally


class Reused(Model):
    """Attempts that an earlier run paid for."""

    run: RunId = Field(description="The run that paid for them.")
    attempts: int = Field(description="How many attempts were taken from it.")
    oldest: datetime | None = Field(description="When the first of them ended.")


class BenchmarkResult(Model):
    name: str = Field(description="The benchmark's name.")
    weight: float = Field(description="Its weight in the index, relative to the others.")
    rule: ScoringRule = Field(description="How a reward became an attempt's score.")
    tasks: int = Field(description="How many of its tasks ran.")
    suite_tasks: int = Field(description="How many tasks it has in the suite.")
    attempts: int = Field(description="How many attempts were made at them.")
    passes: int = Field(description="How many attempts scored 1.")
    pass_at_1: Estimate = Field(
        description="The mean of its tasks' scores, after review. A task's score is the mean of its attempts."
    )
    pass_at_1_before_review: Estimate | None = Field(
        default=None, description="What the verifiers alone gave. Null where nothing is reviewed."
    )
    reviews: Reviews | None = Field(
        default=None, description="Its passes, by the ruling that stands. Null where nothing is reviewed."
    )
    reliability: Reliability = Field(description="How often its tasks were passed.")
    efficiency: Efficiency = Field(description="Cost, tokens and time for each of its attempts.")


class VariantResult(Model):
    name: str = Field(
        description="The variant's name. One that is in two runs has two entries, such as codex@nightly and "
        "codex@weekly."
    )
    sources: list[str] = Field(description="The names of the runs or Harbor jobs that its attempts come from.")
    digest: str = Field(description="Identifies all that can change the variant's behaviour.")
    agent: str = Field(description="The agent's name.")
    agent_versions: list[str] = Field(description="The versions of the agent that ran.")
    model: str | None = Field(description="The model that it was given, if any.")
    settings: dict[str, Any] = Field(description="The variant's spec, or a Harbor job's agent configuration.")
    index: Estimate = Field(
        description="The weighted mean of the benchmarks' pass@1, after review. It has no value if no task of some "
        "benchmark ran, if the variant stopped early, or while its run has attempts of it to finish."
    )
    estimate: Estimate | None = Field(
        default=None,
        description="Only for a variant that stopped early: its score on the part of the suite that it ran.",
    )
    stop_reason: StopReason | None = Field(
        default=None,
        description="Why it stopped early: another has beaten it, it is the best, its index is measured closely "
        "enough, its gates are certain to pass or to fail, or other variants have settled their "
        "verdict.",
    )
    beaten_by: str | None = Field(
        default=None, description="The variant that has beaten it, if that is why it stopped."
    )
    index_before_review: Estimate | None = Field(
        default=None, description="What the verifiers alone gave. Null where nothing is reviewed."
    )
    reviews: Reviews | None = Field(
        default=None,
        description="Its attempts that scored above 0, by the ruling of the reward-hacking review. Null where "
        "nothing is reviewed.",
    )
    rank: int | None = Field(
        default=None,
        description="1 plus the number of variants that are ahead of it and not tied with it. Null unless it and "
        "another variant are publishable and ran the same suite.",
    )
    tied_with: list[str] = Field(
        default_factory=list, description="The ranked variants that the data cannot tell from it. Ties do not chain."
    )
    versus_leader: Difference | None = Field(
        default=None, description="Its difference from the first variant. Null for that one, and without a rank."
    )
    on_cost_frontier: bool | None = Field(
        default=None,
        description="Whether no other ranked variant has as high an index at as low a mean cost, and is better in "
        "one. Null without a rank, or if the mean covers under 95% of the attempts.",
    )
    on_time_frontier: bool | None = Field(default=None, description="The same for `agentSeconds`.")
    tasks: int = Field(description="How many tasks it ran.")
    suite_tasks: int = Field(description="How many tasks the suite has.")
    attempts: int = Field(description="How many attempts it is scored on.")
    benchmarks: list[BenchmarkResult] = Field(description="Its figures on each benchmark.")
    reliability: Reliability = Field(description="How often the tasks were passed, over the whole suite.")
    efficiency: Efficiency = Field(
        description="Means for each attempt, pooled over the whole suite. A missing value is left out, and is never "
        "taken as 0."
    )
    usage_source: Literal["Gateway", "Trajectory", "Mixed"] | None = Field(
        description="Gateway if its tokens were metered, Trajectory if the agent reported them, and Mixed if both "
        "occur."
    )
    cost_parts: CostParts | None = Field(default=None, description="The attempts' cost, by how it is known.")
    served_models: dict[str, int] = Field(
        default_factory=dict,
        description="The models that the provider's replies named, each with the number of attempts in which it "
        "answered. It is empty without the gateway.",
    )
    prices_as_of: date | None = Field(description="The date of the list prices that its run froze.")
    spend: Spend = Field(description="The sums of all known costs, in USD.")
    zeros: list[Tally] = Field(description="Its attempts that scored 0, counted by cause.")
    discarded_tries: list[Tally] = Field(description="Its tries that were not scored, counted by cause.")
    retried_attempts: int = Field(
        default=0, description="How many attempts got more tries at a person's request, after theirs were used up."
    )
    regraded_attempts: int = Field(default=0, description="How many attempts are scored by a regrade.")
    reused: list[Reused] = Field(default_factory=list, description="Its attempts that earlier runs paid for, by run.")
    observation: bool = Field(
        default=False,
        description="Whether each task had only one attempt. The score then shows what happened once, not how often.",
    )
    publishable: bool = Field(description="Whether the result is complete and sound enough to be ranked.")
    unpublishable_reasons: list[str] = Field(description="Why it is not, in sentences whose wording may change.")
    notes: list[str] = Field(
        description="What else to know of it, such as repairs, reuse and warnings. The wording may change."
    )

    @property
    def score(self) -> Estimate:
        return self.estimate or self.index
