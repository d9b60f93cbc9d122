"""Gates: what a run must meet, who is told, and the verdict."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field
from pydantic.alias_generators import to_camel

from proctor_api.base import Model, Name
from proctor_api.resources.model import Header, SecretKeyRef
from proctor_api.resources.validation import UNIQUE, Rule, Spec, exactly_one_of, keyed_by

GATE_CONDITION = "GatePassed"


class Verdict(StrEnum):
    PASSED = "Passed"
    REGRESSED = "Regressed"
    INCONCLUSIVE = "Inconclusive"


class PinnedBaseline(Spec):
    evidence: str = Field(
        max_length=400,
        pattern=r"^s3://[-._a-z0-9]+/runs/[-a-z0-9]+/[-.a-z0-9]+/[-0-9a-f]+/?$",
        description="The status.evidence of a run that has been scored. Its EvalRun may be gone.",
    )
    variant: Name | None = Field(
        default=None, description="Its variant to compare with. By default each variant meets that of its own name."
    )


class Regression(Spec):
    pinned: PinnedBaseline | None = Field(
        default=None, description="A fixed baseline. Without it, the series' last good runs are pooled."
    )
    last_runs: int = Field(default=5, ge=1, le=30, description="How many good runs are pooled.")
    since: AwareDatetime | None = Field(
        default=None, description="Runs that began before this are not pooled. Set it to accept a drop or new tasks."
    )
    tolerance: float = Field(
        default=0, ge=0, le=0.9, description="A drop of the index that is accepted, as a fraction: 0.02 is two points."
    )
    max_changed_tasks: float = Field(
        default=0.2,
        ge=0,
        le=1,
        description="The share of the index's weight that may lie on tasks which are new or changed since the "
        "baseline. Beyond it the verdict is Inconclusive, unless the other tasks show a regression.",
    )

    rules = (
        Rule(
            "!(has(self.pinned) && has(self.since))",
            "since is for a pooled baseline: remove it, or remove pinned",
            lambda regression: not (regression.pinned and regression.since),
        ),
    )


class Against(Spec):
    series: Name = Field(description="The series whose good runs are pooled as the baseline.")
    variant: Name | None = Field(
        default=None, description="Its variant to compare with. By default each variant meets that of its own name."
    )


class Webhook(Spec):
    url: str | None = Field(
        default=None,
        max_length=2048,
        pattern=r"^https?://[-._A-Za-z0-9:\[\]]+([/?][!-~]*)?$",
        description="Where the verdict is posted. It is kept in the store: put no secret here.",
    )
    url_secret_ref: SecretKeyRef | None = Field(default=None, description="Where the URL is, if that is secret.")
    headers: list[Header] = Field(
        default_factory=list, max_length=16, description="Added to the request.", json_schema_extra=keyed_by("name")
    )
    verdicts: list[Verdict] = Field(
        default=[Verdict.REGRESSED, Verdict.INCONCLUSIVE],
        min_length=1,
        max_length=len(Verdict),
        description="Those that are posted.",
        json_schema_extra=UNIQUE,
    )

    rules = (exactly_one_of("url", "url_secret_ref"),)

    def secret_names(self) -> list[str]:
        return [ref.name for ref in (self.url_secret_ref, *(header.secret_ref for header in self.headers)) if ref]


class GateChecks(Spec):
    """The part of the gates that decides the verdict, and that a plan freezes."""

    variants: list[Name] = Field(
        default_factory=list,
        max_length=50,
        description="The variants that must pass. By default all.",
        json_schema_extra=UNIQUE,
    )
    min_score: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="The lowest index, as a fraction. The index itself is compared, not its interval.",
    )
    max_cost_per_attempt_usd: float | None = Field(
        default=None,
        ge=0,
        le=1e9,
        description="The highest mean cost of an attempt. To limit what the run spends, use its budget.",
    )
    must_pass: list[Annotated[str, Field(min_length=1, max_length=200)]] = Field(
        default_factory=list,
        max_length=200,
        description="Tasks whose every attempt must score 1: `task` or `benchmark/task`, in which * matches anything.",
    )
    regression: Regression | None = Field(default=None, description="A test against a baseline, paired by task.")
    max_error_share: float = Field(
        default=0.02,
        ge=0,
        le=0.5,
        description="A variant cannot pass once this share of its attempts has no trustworthy score. Those are "
        "attempts lost to the infrastructure or the verifier, and passes that await their review.",
    )


class Gates(GateChecks):
    webhook: Webhook | None = Field(default=None, description="Is told the verdict. Editable.")
    required_for_ready: bool = Field(
        default=False,
        description="Makes the run, and its schedule, Stalled unless the verdict is Passed. That fails a Flux or "
        "Argo CD health check. Editable.",
    )

    rules = (
        Rule(
            "has(self.minScore) || has(self.maxCostPerAttemptUsd) || has(self.regression)"
            " || has(self.mustPass) && size(self.mustPass) > 0",
            "these gates check nothing: give minScore, maxCostPerAttemptUsd, mustPass or regression",
            lambda gates: bool(
                gates.min_score is not None
                or gates.max_cost_per_attempt_usd is not None
                or gates.regression
                or gates.must_pass
            ),
        ),
    )

    @property
    def checks(self) -> GateChecks:
        return GateChecks(**{name: getattr(self, name) for name in GateChecks.model_fields})


def _kept(name: str) -> str:
    now, before = f"self.gates.{name}", f"oldSelf.gates.{name}"
    return f"(has({now}) ? has({before}) && {now} == {before} : !has({before}))"


CHECKS_UNCHANGEABLE = Rule(
    "has(self.gates) ? has(oldSelf.gates) && "
    + " && ".join(_kept(to_camel(name)) for name in GateChecks.model_fields)
    + " : !has(oldSelf.gates)",
    "only webhook and requiredForReady can be changed: the checks are set before the result, so create a new EvalRun",
    holds=None,
    field="gates",
)
POOLING_NEEDS_SERIES = Rule(
    "has(self.series) || has(self.against) || !has(self.gates) || !has(self.gates.regression)"
    " || has(self.gates.regression.pinned)",
    "gates.regression needs a baseline: name a series whose runs are pooled, or give gates.regression.pinned",
    lambda run: bool(
        run.series or run.against or not (run.gates and run.gates.regression) or run.gates.regression.pinned
    ),
)
AGAINST_RULES = (
    Rule(
        "!(has(self.against) && has(self.series))",
        "a run that is held against a series joins none: remove series, or remove against",
        lambda run: not (run.against and run.series),
    ),
    Rule(
        "!has(self.against) || has(self.gates) && has(self.gates.regression) && !has(self.gates.regression.pinned)",
        "against is the baseline of gates.regression: give that, if only as {}, and without pinned",
        lambda run: not run.against or bool(run.gates and run.gates.regression and not run.gates.regression.pinned),
    ),
)
SKIPPING_NEEDS_SERIES = Rule(
    "has(self.series) || !self.onlyWhenChanged",
    "onlyWhenChanged compares with the last run of a series: name one in series",
    lambda run: bool(run.series or not run.only_when_changed),
)
GATED_VARIANTS_RUN = Rule(
    "!has(self.gates) || !has(self.gates.variants) || self.gates.variants.all(name, name in self.variants)",
    "gates.variants names a variant that is not run: add it to variants, or remove it",
    lambda run: not run.gates or set(run.gates.variants) <= set(run.variants),
)


class CheckResult(Model):
    variant: str = Field(description="The AgentVariant.")
    check: Literal["Evidence", "MinScore", "MaxCost", "MustPass", "Regression"] = Field(description="Which gate.")
    verdict: Verdict = Field(description="What this gate alone comes to.")
    message: str = Field(description="The numbers in words and, where a person is needed, the remedy.")
    value: float | None = Field(
        default=None, description="The share of errors, the index, the cost, the tasks failed, or the index's change."
    )
    limit: float | None = Field(default=None, description="What the value was held against.")
    low: float | None = Field(default=None, description="The lower end of the change's 95% interval.")
    high: float | None = Field(default=None, description="The upper end of the change's 95% interval.")


class GateStatus(Model):
    verdict: Verdict = Field(description="Regressed if any check is, else Inconclusive if any is, else Passed.")
    message: str = Field(description="The checks that decided it.")
    checks: list[CheckResult] = Field(
        default_factory=list, description="The worst first, and at most 50. gate.json, in the evidence, has all."
    )


class DeliveryState(StrEnum):
    SENDING = "Sending"
    RETRYING = "Retrying"
    DELIVERED = "Delivered"
    GIVEN_UP = "GivenUp"


class DeliveryStatus(Model):
    id: str = Field(description="The same in every try to deliver one verdict.")
    state: DeliveryState = Field(description="How far it has got.")
    message: str = Field(description="What went wrong, if anything.")
