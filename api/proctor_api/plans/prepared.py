"""A suite as the prepare Job leaves it: checked, with every task and image pinned by digest."""

import re
from datetime import datetime
from typing import Literal

from pydantic import Field

from proctor_api.base import Document, Model, digest_of
from proctor_api.plans.builds import Build, BuildOrder
from proctor_api.plans.prices import PriceTable
from proctor_api.resources.model import SecretVariable
from proctor_api.resources.suite import (
    BenchmarkSuiteSpec,
    Exclusion,
    ImageRewrite,
    Review,
    Scoring,
    ScoringRule,
    VerifierSettings,
)

# Stands in a task's compose settings for the value of a secret, which only the attempt's runner reads.
SECRET_MARK = re.compile(r"\{\{proctor-secret:(\w+)\}\}")


def secret_mark(name: str) -> str:
    return f"{{{{proctor-secret:{name}}}}}"


class Image(Model):
    """An image, with the parts of its configuration that the supervisor takes the place of."""

    reference: str  # as the task names it
    pinned: str  # repository@digest, after rewrites
    user: str = ""
    workdir: str = ""
    env: dict[str, str] = Field(default_factory=dict)
    entrypoint: list[str] = Field(default_factory=list)
    cmd: list[str] = Field(default_factory=list)
    build: Build | None = None  # only until the image is pinned


class Needs(Model):
    cpus: float | None = None
    memory_mb: int | None = None
    storage_mb: int | None = None
    gpus: int | None = None
    gpu_types: list[str] | None = None  # any one of them will do; None accepts every type


class HealthCheck(Model):
    """With Docker's meanings and defaults."""

    command: list[str] = Field(default_factory=list)  # not for a shell
    interval_seconds: float = 30
    timeout_seconds: float = 30
    start_period_seconds: float = 0
    start_interval_seconds: float = 5
    retries: int = 3


class Mount(Model):
    # volume: `source` is its name, and all who name it share it. taskFiles: `source` is a path in the task's bundle.
    kind: Literal["volume", "taskFiles", "memory"]
    source: str = ""
    target: str
    read_only: bool = False
    seeded: bool = False  # a volume that is still empty starts with what the image has at `target`, owner included
    size_mb: int | None = None  # of memory
    is_file: bool = False  # of taskFiles


class ComposeSettings(Model):
    """What a task's compose file says of one container. All containers share the Pod's network."""

    entrypoint: list[str] | None = None
    command: list[str] | None = None
    env: dict[str, str] = Field(default_factory=dict)  # on top of the image's
    user: str | None = None
    workdir: str | None = None
    host_names: list[str] = Field(default_factory=list)  # to resolve to loopback; may hold _, which DNS names cannot
    extra_hosts: dict[str, list[str]] = Field(default_factory=dict)  # each name's addresses, in this container alone
    name_servers: list[str] = Field(default_factory=list)
    search_domains: list[str] = Field(default_factory=list)
    resolver_options: list[str] = Field(default_factory=list)
    ports: list[str] | None = None  # such as 5432/tcp; None when the file names none
    depends_on: dict[str, Literal["started", "healthy", "completed"]] = Field(default_factory=dict)
    health_check: HealthCheck | None = None  # the file's, or else the image's
    restart: Literal["never", "onFailure", "always"] = "never"
    mounts: list[Mount] = Field(default_factory=list)
    shared_memory_mb: int | None = None
    added_capabilities: list[str] = Field(default_factory=list)  # such as SYS_PTRACE
    dropped_capabilities: list[str] = Field(default_factory=list)


class Sandbox(Model):
    image: Image
    needs: Needs = Field(default_factory=Needs)
    compose: ComposeSettings | None = None

    @property
    def start_command(self) -> list[str]:
        """As Docker has it: another entrypoint also sets aside the image's command."""
        given = self.compose or ComposeSettings()
        if given.entrypoint is not None:
            return [*given.entrypoint, *(given.command or [])]
        return [*self.image.entrypoint, *(self.image.cmd if given.command is None else given.command)]


class Service(Sandbox):
    name: str
    compose: ComposeSettings


class CopyStep(Model):
    """Copies a file, or a folder's contents, from the task's tests/ into the verifier, to be owned by root.

    A file goes inside `target` when that is a folder already. Missing folders are made.
    """

    step: Literal["copy"] = "copy"
    source: str  # relative to tests/
    target: str  # absolute; ends in / if it must be a folder
    mode: str | None = None  # octal, for all that is copied; without it, the modes in the task's bundle


class ChmodStep(Model):
    step: Literal["chmod"] = "chmod"
    command: str  # nothing but chmod calls, for a shell to run in the image's working directory


class PreparedTask(Model):
    name: str
    digest: str
    main: Sandbox
    verifier: Sandbox | None = None  # None when the verifier shares the agent's sandbox
    verifier_steps: list[CopyStep | ChmodStep] = Field(default_factory=list)
    services: list[Service] = Field(default_factory=list)  # without main; each after those that it depends on
    step_names: list[str] = Field(default_factory=list)  # of a multi-step task
    # The Pod's deadline follows from these three. Each is the sum over all steps.
    setup_timeout_seconds: float
    agent_timeout_seconds: float | None
    verifier_timeout_seconds: float  # with the collect hooks'
    needs_wall: bool
    closed_setup: bool = False  # the baseline network, under which an agent is set up, is not public
    has_solution: bool

    def is_regradable(self, rule: ScoringRule) -> bool:
        """Whether its verifier grades something that is saved: artifacts, or under a rubric rule the answer.

        The regrade's runner has the last word, since it alone sees what was saved.
        """
        return not self.step_names and (self.verifier is not None or rule.needs_rubric)


class TaskOutline(Document):
    """What tells whether work on one version of a task can be graded by the tests of another."""

    digest_without_tests: str
    tests_name_answer: bool


class Criterion(Model):
    """A question that a review's judge answers, as in Harbor's rubrics."""

    name: str
    description: str
    guidance: str


class PreparedBenchmark(Model):
    name: str
    weight: float
    scoring: Scoring
    verifier: VerifierSettings | None = None
    secrets: list[SecretVariable] = Field(default_factory=list)
    review: Review | None = None
    review_rubric: list[Criterion] | None = None  # what review.rubric held
    origin: str  # the source as it was resolved, without credentials
    excluded: list[Exclusion] = Field(default_factory=list)
    tasks: list[PreparedTask]  # by name


class PreparedSuite(Document):
    attempts_per_task: int
    benchmarks: list[PreparedBenchmark]

    @property
    def digest(self) -> str:
        # Defaults are left out, so that a release which adds a field changes no suite's identity.
        return digest_of(self.model_dump(mode="json", exclude_defaults=True))

    @property
    def task_count(self) -> int:
        return sum(len(benchmark.tasks) for benchmark in self.benchmarks)


class SuiteRequest(Document):
    """What the operator asks of a prepare Job."""

    spec: BenchmarkSuiteSpec
    image_rewrites: list[ImageRewrite] = Field(default_factory=list)  # the chart's
    insecure_registries: list[str] = Field(default_factory=list)
    build_repository: str = ""
    build_secret: str = ""  # mounted as the suite's pull secrets are
    own_image: str = ""  # Proctor's, whose architectures are wanted too


class Wait(Model):
    """A registry limits the rate of requests. What the Job has learnt is in the bucket, for the next one."""

    seconds: float
    message: str


class Reply(Document):
    """A Job's answer. Each problem starts with the field at fault and ends with the remedy."""

    problems: list[str] = Field(default_factory=list)
    # True when nothing was looked up that can change (a branch, a tag, `latest`, a ConfigMap, today's prices).
    reproducible: bool = False
    begun_at: datetime | None = None  # before anything was looked up
    wait: Wait | None = None  # with this there is no answer yet
    # Of each pinned image, as nodes spell them. They are no part of a suite, whose digest must stay the same.
    architectures: dict[str, list[str]] = Field(default_factory=dict)


class SuiteReply(Reply):
    suite_digest: str | None = None
    tasks: int = 0
    # With any of these there is no suite yet. The operator has them built, and asks again.
    builds: list[BuildOrder] = Field(default_factory=list)
    # By benchmark. They are not in the suite, whose digest must not change with the day's prices.
    verifier_prices: dict[str, PriceTable] = Field(default_factory=dict)
