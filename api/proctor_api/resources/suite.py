"""BenchmarkSuite: which tasks to run and how to score them."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from proctor_api.base import Name, ObjectName, TaskName
from proctor_api.resources.model import ModelProtocol, ModelSpec, SecretVariable
from proctor_api.resources.run import SecretName
from proctor_api.resources.status import Status
from proctor_api.resources.validation import Rule, Spec, exactly_one_of, keyed_by
from proctor_api.resources.variant import ConfigMapKeyRef


class GitSource(Spec):
    url: str = Field(
        min_length=1,
        max_length=2048,
        description="The repository's address, by https, http or git. SSH is not supported.",
    )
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


class ArchiveSource(Spec):
    url: str = Field(
        min_length=1,
        max_length=2048,
        description="The address of a zip or tar file. A tar file may be packed with gzip, bzip2 or xz.",
    )
    sha256: str = Field(max_length=64, pattern=r"^[0-9a-fA-F]{64}$", description="The file's SHA-256, in hex.")
    path: str = Field(default="", max_length=1024, description="The folder that holds the task folders.")


class HarborSource(Spec):
    dataset: str = Field(
        max_length=256,
        pattern=r"^[A-Za-z0-9][-._A-Za-z0-9]*/[A-Za-z0-9][-._A-Za-z0-9]*$",
        description="A public dataset on Harbor's hub, as org/name.",
    )
    ref: str = Field(
        default="latest",
        max_length=128,
        pattern=r"^[A-Za-z0-9][-._:A-Za-z0-9]*$",
        description="A tag, a revision number or sha256:<digest>. A tag is resolved afresh for each run.",
    )


class Source(Spec):
    git: GitSource | None = Field(default=None, description="Tasks in a git repository.")
    s3: S3Source | None = Field(default=None, description="Tasks in an S3 bucket, one object for each file.")
    archive: ArchiveSource | None = Field(default=None, description="Tasks in an archive on a web server.")
    harbor: HarborSource | None = Field(default=None, description="Tasks published as a Harbor dataset.")

    rules = (exactly_one_of("git", "s3", "archive", "harbor"),)


class Exclusion(Spec):
    task: TaskName = Field(description="The name of the task's folder.")
    reason: str = Field(min_length=1, max_length=500, description="Why it is left out. Shown with the results.")


class ScoringRule(StrEnum):
    BINARY = "Binary"
    REWARD = "Reward"
    RUBRIC_MEAN = "RubricMean"
    ALL_RUBRICS = "AllRubrics"
    RESOLVE_RATE = "ResolveRate"

    @property
    def needs_rubric(self) -> bool:
        return self not in (ScoringRule.BINARY, ScoringRule.REWARD)


class Scoring(Spec):
    rule: ScoringRule = Field(
        default=ScoringRule.BINARY,
        description=(
            "Binary scores 1 when the reward is 1, otherwise 0. Reward scores the reward itself. "
            "RubricMean scores the share of rubric items met. AllRubrics scores 1 when every item is met. "
            "ResolveRate scores 1 when every item is met and no tracked file of the repository was changed."
        ),
    )
    reward_key: str | None = Field(
        default=None,
        min_length=1,
        max_length=200,
        description="Which number of reward.json is the reward, where it has several, such as accuracy or "
        "metrics.accuracy. A run that has stalled for want of it takes it up.",
    )


class Review(Spec):
    agent_variant: Name = Field(description="The AgentVariant that is to judge each passed attempt.")
    rubric: ConfigMapKeyRef | None = Field(
        default=None,
        description="Replaces Proctor's rubric. A key that ends in .toml, .yaml, .yml or .json holds a rubric in "
        "Harbor's format. Any other holds plain text, which becomes the guidance for reward_hacking.",
    )


# The variables in which a verifier finds its model: those that hold the key, and those that hold the address.
MODEL_VARIABLES = {
    ModelProtocol.ANTHROPIC: (("ANTHROPIC_API_KEY",), ("ANTHROPIC_BASE_URL",)),
    ModelProtocol.GEMINI: (("GEMINI_API_KEY", "GOOGLE_API_KEY"), ("GOOGLE_GEMINI_BASE_URL",)),
    ModelProtocol.OPENAI: (("OPENAI_API_KEY",), ("OPENAI_API_BASE", "OPENAI_BASE_URL")),
}


class VerifierSettings(Spec):
    model: ModelSpec | None = Field(
        default=None,
        description="The model that the tasks' verifiers call. They reach it through the gateway, by the variables "
        "usual for its protocol, such as OPENAI_API_KEY and OPENAI_BASE_URL.",
    )
    env: dict[str, Annotated[str, Field(max_length=4096)]] = Field(
        default_factory=dict,
        max_length=64,
        description="Variables for the verifiers. Each also fills the template of its name in a task's [verifier.env]. "
        "They are stored with the results: put no secret here.",
    )

    rules = (
        Rule(
            cel="!has(self.model) || !has(self.model.direct)",
            message="a verifier's model goes through the gateway: remove model.direct",
            holds=lambda verifier: verifier.model is None or verifier.model.direct is None,
        ),
    )

    def model_variables(self, key: str = "", base_url: str = "") -> dict[str, str]:
        if self.model is None:
            return {}
        keys, addresses = MODEL_VARIABLES[self.model.effective_protocol]
        return dict.fromkeys(keys, key) | dict.fromkeys(addresses, base_url)


class Benchmark(Spec):
    name: Name = Field(description="The benchmark's name in results and in the store.")
    weight: float = Field(default=1, gt=0, le=1e6, description="Its weight in the index, relative to the others.")
    source: Source = Field(description="Where its Harbor-format tasks come from.")
    expected_tasks: int | None = Field(
        default=None, ge=1, description="How many tasks there must be after exclusions. Any other count stalls."
    )
    exclude: list[Exclusion] = Field(
        default_factory=list,
        max_length=1000,
        description="Tasks to leave out. They are not checked. An entry that matches no task stalls the suite.",
        json_schema_extra=keyed_by("task"),
    )
    scoring: Scoring = Field(default_factory=Scoring, description="How a reward becomes an attempt's score.")
    verifier: VerifierSettings | None = Field(default=None, description="What the tasks' verifiers are given.")
    secrets: list[SecretVariable] = Field(
        default_factory=list,
        max_length=32,
        description="Each fills ${NAME} where a task asks for it, in task.toml or its compose file. The agent can read "
        "those that reach its sandbox.",
        json_schema_extra=keyed_by("name"),
    )
    review: Review | None = Field(
        default=None, description="Has every passed attempt reviewed for reward hacking. A flagged one scores 0."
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
        """The Secrets that the sources, the tasks and the verifiers' models name."""
        sources = [source for item in self.benchmarks for source in (item.source.git, item.source.s3) if source]
        judges = [item.verifier.model for item in self.benchmarks if item.verifier and item.verifier.model]
        of_judges = {key.name for judge in judges for key in judge.secret_keys()}
        of_tasks = {secret.secret_ref.name for item in self.benchmarks for secret in item.secrets}
        return sorted({source.secret_name for source in sources if source.secret_name} | of_judges | of_tasks)

    def config_map_names(self) -> list[str]:
        return sorted({item.review.rubric.name for item in self.benchmarks if item.review and item.review.rubric})


class BenchmarkSuiteStatus(Status):
    tasks: int | None = Field(default=None, description="How many tasks passed the checks.")
    digest: str | None = Field(default=None, description="Names the prepared suite in the store.")
