"""results.json. Scores are fractions, and null always means not measured."""

from pydantic import Field

from proctor_api.base import Document, Model
from proctor_api.resources.stopping import Answer
from proctor_api.results.figures import Difference, Estimate, Mean
from proctor_api.results.findings import Calibration, Problem, ReviewFinding, SuiteCheck
from proctor_api.results.sources import Source
from proctor_api.results.variants import VariantResult


class SharedScore(Model):
    name: str = Field(description="The variant's name.")
    index: Estimate = Field(description="Its index on those tasks alone.")


class SharedTasks(Model):
    """The variants on just those tasks that all of them ran, with the same digests."""

    tasks: int = Field(description="How many tasks all of them ran, with the same digest and scoring rule.")
    benchmarks: list[str] = Field(description="The benchmarks that those tasks belong to.")
    variants: list[SharedScore] = Field(description="Each variant's score on them.")


class SweepGroup(Model):
    value: str = Field(description="The value, or `default` where the field was not set.")
    variants: list[str] = Field(description="The variants that had it.")
    score: Estimate = Field(description="The mean of their scores.")
    is_estimate: bool = Field(
        description="Whether one of them stopped early or ran other tasks. The score then has no interval."
    )
    cost_usd: Mean = Field(description="The mean cost of their attempts.")


class SweepAxis(Model):
    varied: str = Field(
        description="The field, as `--sweep` names it. Fields that always change together are joined by `and`."
    )
    groups: list[SweepGroup] = Field(description="An entry for each of its values.")


class Results(Document):
    answer: Answer | None = Field(
        default=None,
        description="The answer to the run's stopWhen. Null unless the variants are all those of one run that asked "
        "a question.",
    )
    variants: list[VariantResult] = Field(
        description="An entry for each variant: the publishable ones first, then by index. The answer's best "
        "variant leads."
    )
    differences: list[Difference] = Field(description="The paired difference of every two variants.")
    mismatches: list[str] = Field(description="Sentences that say how the variants' tasks or conditions differ.")
    shared_tasks: SharedTasks | None = Field(
        description="The variants' scores on just the tasks that all of them ran. Null where they ran the same suite."
    )
    problems: list[Problem] = Field(
        description="Each attempt that has no final record, or whose Harbor trial is damaged or unfinished. Where "
        "its variant has a score, it counts as 0."
    )
    sources: list[Source] = Field(description="The runs and Harbor jobs that were scored.")
    review_findings: list[ReviewFinding] = Field(
        default_factory=list, description="Every pass that no judge simply cleared, the flagged ones first."
    )
    calibration: Calibration | None = Field(
        default=None,
        description="How well the tasks tell the variants apart. Null without two variants besides oracle and nop, "
        "or if one stopped early.",
    )
    suite_check: SuiteCheck | None = Field(
        default=None,
        description="What oracle, nop and the cheats show of the tasks themselves, before any review. Null unless "
        "oracle or nop is among the variants.",
    )
    sweep: list[SweepAxis] = Field(
        default_factory=list,
        description="Where a run's variants hold every combination of some values: the mean score and cost for each "
        "value.",
    )
    max_error_share: float = Field(
        description="The limit that was applied: infrastructure and verifier errors must end under this share of a "
        "variant's attempts for it to be publishable."
    )
    notes: list[str] = Field(description="Remarks on the whole, whose wording may change.")
