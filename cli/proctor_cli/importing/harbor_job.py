"""Turns a Harbor job's configuration into a suite, variants and a run."""

import copy
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path

import yaml
from pydantic import BaseModel, ValidationError

from proctor_api.clients.kube import Json
from proctor_api.errors import ProctorError, describe_invalid, field_path
from proctor_cli.importing import job_agents, job_tasks
from proctor_cli.runs.evalruns import stated
from proctor_cli.starting.objects import manifest, name_of, numbered, slug
from proctor_cli.ui.terminal import one_line
from proctor_cli.validating.manifests import resources_in
from proctor_runner.harbor.job_config import JobConfig

_NAME_LIMIT = 40
_CARRIED = ("job_name", "n_attempts", "timeout_multiplier", "n_concurrent_trials", "agents", "datasets", "tasks")
_OF_NO_EFFECT = ("jobs_dir", "debug", "quiet")
_INSTEAD = {
    "environment.type": "Every attempt runs in a Pod.",
    "environment.override_": "See the run's fit.",
    "_multiplier": "The run's fit.timeoutMultiplier scales all timeouts alike.",
    "timeout_sec": "The run's fit.timeoutMultiplier scales all timeouts alike.",
    "retry": "Only tries that are lost to the infrastructure are repeated, up to the run's maxTries.",
    "metrics": "See each benchmark's scoring.",
}


def import_job(written: Json, output: Path | None) -> tuple[Path, str]:
    """Returns the file, and what its first lines say."""
    lost: list[str] = []
    steps: list[str] = []
    job = _read(written, lost)
    name = slug(job.job_name if written.get("job_name") else "harbor-job", _NAME_LIMIT)
    documents = _manifests(job, name, lost, steps)
    lost += [f"{place}. {_instead_of(place)}" for place in _not_carried(job)]
    problems: list[str] = []
    resources_in(documents, "The job cannot become", problems)
    if problems:
        raise ProctorError("\n".join([*problems, "Change that in the job's configuration. Nothing was written."]))
    steps += job_agents.fit_to_adapters([each for each in documents if each["kind"] == "AgentVariant"])
    lines = [
        line
        for title, items in (("Not carried over:", lost), ("Before you run it:", steps))
        if items
        for line in (title, *(f"  {one_line(item)}" for item in dict.fromkeys(items)))
    ]
    output = output or Path(f"{name}.yaml")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with output.open("x", encoding="utf-8") as file:
            file.write("".join(f"# {line}\n" for line in lines) + yaml.safe_dump_all(documents, sort_keys=False))
    except OSError as error:
        raise ProctorError(f"Cannot write {output}: {error.strerror}. Name a new file with -o.") from None
    return output, "\n".join(lines)


def _read(written: Json, lost: list[str]) -> JobConfig:
    """From copies, since Harbor updates older formats in place."""
    with warnings.catch_warnings(action="ignore"):
        try:
            job = JobConfig.model_validate(copy.deepcopy(written))
        except ValidationError as error:
            raise ProctorError(f"Harbor would refuse this job: {'; '.join(describe_invalid(error))}.") from None
        try:
            JobConfig.model_validate(copy.deepcopy(written), extra="forbid")
        except ValidationError as error:
            lost += [f"{field_path(item['loc'])}: Harbor has no such field." for item in error.errors()]
    lost += ["plugins."] if written.get("plugins") else []
    return job


def _manifests(job: JobConfig, name: str, lost: list[str], steps: list[str]) -> list[Json]:
    parts = job_tasks.parts_of(job, lost, steps)
    if not parts:
        raise ProctorError("The job has no datasets and no tasks. Add those that you give Harbor as options.")
    env = job_agents.without_secrets(job.verifier.env, "verifier.env", lost)
    benchmarks: list[Json] = []
    names: list[str] = []
    for part in parts:
        title = _unused(slug(part.title), [benchmark["name"] for benchmark in benchmarks])
        exclude = [{"task": task, "reason": "The Harbor job left it out."} for task in part.excluded]
        benchmarks.append(stated(name=title, source=part.source, exclude=exclude, verifier=stated(env=env)))
        names += [f"{title}/{pattern}" for pattern in part.names or ["*"]]
    variants: list[Json] = []
    for index, agent in enumerate(job.agents):
        variant = job_agents.variant_of(agent, f"agents[{index}]", lost, steps)
        variant["metadata"]["name"] = _unused(name_of(variant), [name_of(each) for each in variants])
        variants.append(variant)
    run = stated(
        suite=name,
        variants=[name_of(variant) for variant in variants],
        parallelism=job.n_concurrent_trials,
        tasks=stated(names=names if any(part.names for part in parts) else None, sample=job_tasks.sample_of(job, lost)),
        fit=stated(timeoutMultiplier=None if job.timeout_multiplier == 1 else job.timeout_multiplier),
    )
    suite = {"attemptsPerTask": job.n_attempts, "benchmarks": benchmarks}
    return [manifest("BenchmarkSuite", name, suite), *variants, manifest("EvalRun", name, run)]


def _unused(name: str, taken: Collection[str]) -> str:
    return next(each for number in range(1, len(taken) + 2) if (each := numbered(name, number)) not in taken)


def _not_carried(job: JobConfig) -> Iterator[str]:
    yield from _changed(job, "", (*_CARRIED, *_OF_NO_EFFECT, "retry", "environment", "verifier"))
    yield from ["retry"] if job.retry.max_retries else []
    yield from ["environment.type"] if job.environment.type not in (None, "docker") else []
    yield from _changed(job.environment, "environment.", ("type", "delete", "suppress_override_warnings"))
    yield from _changed(job.verifier, "verifier.", ("env",))
    for name, carried in (
        ("agents", job_agents.CARRIED),
        ("datasets", job_tasks.CARRIED),
        ("tasks", job_tasks.CARRIED),
    ):
        for index, item in enumerate(getattr(job, name)):
            yield from _changed(item, f"{name}[{index}].", carried)


def _changed(model: BaseModel, place: str, carried: Collection[str]) -> Iterator[str]:
    """Every other field that is not at its default, so that one which Harbor adds is named too."""
    for name, field in type(model).model_fields.items():
        if name not in carried and getattr(model, name) != field.get_default(call_default_factory=True):
            yield place + name


def _instead_of(place: str) -> str:
    return next((advice for part, advice in _INSTEAD.items() if part in place), "")
