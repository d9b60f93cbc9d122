"""BenchmarkSuite: which tasks to run and how to score them."""

from enum import StrEnum

from pydantic import Field

from proctor_api.base import Name, ObjectName, TaskName
from proctor_api.resources.rules import Rule, Spec, exactly_one_of, keyed_by
from proctor_api.resources.run import SecretName
from proctor_api.resources.status import Status


class GitSource(Spec):
    url: str = Field(min_length=1, max_length=2048, description="The repository's address.")
    ref: str = Field(
        default="HEAD",
        min_length=1,
        max_length=255,
        description="A branch, tag or full commit hash. A branch or tag is resolved afresh for each run.",
    )
    path: str = Field(default="", max_length=1024, description="The folder that holds the task folders.")
    secret_name: ObjectName | None = Field(
        default=None, description="A Secret with the keys username and password (a token), for a private repository."
    )


class S3Source(Spec):
    bucket: str | None = Field(default=None, max_length=63, description="The bucket. Proctor's own if left out.")
    prefix: str = Field(min_length=1, max_length=1024, description="The folder that holds the task folders.")
    endpoint: str | None = Field(
        default=None, max_length=2048, description="The S3 server's address, if it is not that of Proctor's store."
    )
    region: str | None = Field(default=None, max_length=63, description="The bucket's region, if not the store's.")
    secret_name: ObjectName | None = Field(
        default=None,
        description="A Secret with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. The store's if left out.",
    )

    rules = (
        Rule(
            cel="!has(self.endpoint) || (has(self.bucket) && has(self.secretName))",
            message="with endpoint, give bucket and secretName too: the store's credentials go to no other server",
            holds=lambda source: source.endpoint is None or None not in (source.bucket, source.secret_name),
        ),
    )


class Source(Spec):
    git: GitSource | None = Field(default=None, description="Tasks in a git repository.")
    s3: S3Source | None = Field(default=None, description="Tasks in an S3 bucket, one object for each file.")

    rules = (exactly_one_of("git", "s3"),)


class Exclusion(Spec):
    task: TaskName = Field(description="The name of the task's folder.")
    reason: str = Field(min_length=1, max_length=500, description="Why it is left out. Shown with the results.")


class ScoringRule(StrEnum):
    BINARY = "Binary"
    REWARD = "Reward"
    RUBRIC_MEAN = "RubricMean"
    ALL_RUBRICS = "AllRubrics"
    RESOLVE_RATE = "ResolveRate"


class Scoring(Spec):
    rule: ScoringRule = Field(
        default=ScoringRule.BINARY,
        description=(
            "Binary scores 1 when the reward is 1, otherwise 0. Reward scores the reward itself. "
            "RubricMean scores the share of rubric items met. AllRubrics scores 1 when every item is met. "
            "ResolveRate scores 1 when every item is met and no tracked file of the repository was changed."
        ),
    )


class Review(Spec):
    agent_variant: Name = Field(description="The AgentVariant that is to judge each passed attempt.")


class Benchmark(Spec):
    name: Name = Field(description="The benchmark's name in results and in the store.")
    weight: float = Field(default=1, gt=0, le=1e6, description="Its weight in the index, relative to the others.")
    source: Source = Field(description="Where its Harbor-format tasks come from.")
    expected_tasks: int | None = Field(
        default=None, ge=1, description="How many tasks there must be after exclusions. Any other count stalls."
    )
    exclude: list[Exclusion] = Field(
        default_factory=list, max_length=1000, description="Tasks to leave out.", json_schema_extra=keyed_by("task")
    )
    scoring: Scoring = Field(default_factory=Scoring, description="How a reward becomes an attempt's score.")
    review: Review | None = Field(
        default=None,
        description=(
            "Requires a reward-hacking review of every passed attempt. "
            "Proctor does not run reviews yet, so the result is shown but is not publishable."
        ),
    )


class ImageRewrite(Spec):
    from_: str = Field(
        alias="from",
        min_length=1,
        max_length=512,
        description="A registry, a repository or a whole reference. It matches whole parts of a name.",
    )
    to: str = Field(min_length=1, max_length=512, description="What takes the place of the matched part.")


class BenchmarkSuiteSpec(Spec):
    attempts_per_task: int = Field(default=3, ge=1, le=100, description="How often each variant attempts each task.")
    benchmarks: list[Benchmark] = Field(
        min_length=1, max_length=50, description="The components of the index.", json_schema_extra=keyed_by("name")
    )
    image_rewrites: list[ImageRewrite] = Field(
        default_factory=list,
        max_length=500,
        description="Maps the tasks' images to a mirror. The first match wins, and the chart's own list comes after.",
    )
    image_pull_secrets: list[SecretName] = Field(
        default_factory=list,
        max_length=16,
        description="Secrets of type kubernetes.io/dockerconfigjson, for the registries of the tasks' images.",
    )

    def secret_names(self) -> list[str]:
        """The Secrets that the sources name."""
        sources = [source for item in self.benchmarks for source in (item.source.git, item.source.s3) if source]
        return sorted({source.secret_name for source in sources if source.secret_name})


class BenchmarkSuiteStatus(Status):
    tasks: int | None = Field(default=None, description="How many tasks passed the checks.")
    digest: str | None = Field(default=None, description="Names the prepared suite in the store.")
