"""Reads one trial folder."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from proctor_api.base import digest_of
from proctor_api.errors import shorten
from proctor_api.evidence.trajectories import has_agent_step
from proctor_api.ledger.annotations import Annotation
from proctor_api.ledger.records import Conduct, Outcome, Usage
from proctor_api.ledger.rewards import valid_reward
from proctor_api.reading.files import read_file, valid_text
from proctor_api.reading.loose_json import Json, object_at, objects_at, parse_object, text_at, time_at, value_at
from proctor_scorer.attempts import Review, Try, prompt_of
from proctor_scorer.sources.harbor_jobs.analysis import review_of
from proctor_scorer.sources.harbor_jobs.config import Identity, identity_of, resource_policy_of
from proctor_scorer.sources.harbor_jobs.measurements import ENDINGS, exception_of, measurements_of, trajectories_of
from proctor_scorer.sources.harbor_jobs.steps import StepRewards, deciding_part, failed_in_setup
from proctor_scorer.sources.harbor_jobs.verifiers import verifier_fault, with_rewards_read

# Harbor's own name for the data set of tasks that were given one by one.
NO_DATASET = "adhoc"
_CAUSE_LIMIT = 64
_ANSWER = "agent/answer.txt"
# Harbor runs the verifier after these too, so that a provider's outage would read as wrong answers.
_PROVIDER_FAULT = re.compile(
    r"(Api\w*|UnknownApi|AgentAuthentication|ModelNotFound|UnsupportedModelParameters|NetworkConnection)Error"
    # LiteLLM's, from the agents that call a model in Harbor's own process.
    r"|(API\w*|RateLimit|InternalServer|ServiceUnavailable|Authentication)Error"
)
_AGENT_FAULT = re.compile(
    r"(AgentTimeout|NonZeroAgentExitCode|AgentSafetyRefusal|(Context|Output)(Window|Length|Token)Exceeded)Error"
)


@dataclass(frozen=True)
class Trial:
    """A text is empty, and the identity None, where the folder does not tell."""

    name: str
    identity: Identity | None
    reported_agent: str
    reported_version: str
    dataset: str
    task: str
    task_is_guessed: bool
    task_config: str  # equal for the trials of one task, and known before a trial ends
    task_digest: str
    resource_policy: str
    try_: Try
    problem: str | None
    is_dated: bool
    fingerprint: str  # equal for copies of one trial
    review: Review
    step_count: int  # of those that began
    step_rewards: StepRewards | None
    is_idle_pass: bool  # it passed with no sign that an agent did any work
    annotations: Sequence[Annotation] = ()


def names_a_task(folder: Path) -> bool:
    """Whether the folder is a trial for certain. A job has files of the same names."""
    return bool(
        text_at(parse_object(read_file(folder / "result.json")), "task_name")
        or object_at(parse_object(read_file(folder / "config.json")), "task")
    )


def read_trial(folder: Path) -> Trial:
    data = read_file(folder / "result.json")
    as_stored = parse_object(data)
    result = with_rewards_read(folder, as_stored)
    config = object_at(result, "config") or parse_object(read_file(folder / "config.json"))
    task = object_at(config, "task")
    name = valid_text(folder.name)
    steps = objects_at(result, "step_results")
    identity = identity_of(config, result)
    seen = measurements_of(folder, result).model_copy(update={"conduct": _conduct(result, identity)})
    if fault := _fault(data, result):
        try_, problem = Try(Outcome.INFRASTRUCTURE_ERROR, fault[0], None, seen, str(folder)), fault[1]
    else:
        disrupted = any(_PROVIDER_FAULT.fullmatch(exception_of(part)) for part in (result, *steps))
        try_ = Try(*_ending(result), seen, str(folder), disrupted=disrupted, unanswered=_is_unanswered(folder))
        if try_.outcome.is_final and (cause := verifier_fault(folder, as_stored)):
            try_ = replace(try_, outcome=Outcome.VERIFIER_ERROR, cause=cause, reward=None)
        problem = None
    path_name = re.split(r"[/\\]", text_at(task, "path").rstrip("/\\"))[-1]
    return Trial(
        name=name,
        identity=identity,
        reported_agent=text_at(result, "agent_info", "name"),
        reported_version=text_at(result, "agent_info", "version"),
        dataset=text_at(result, "source") or text_at(task, "source") or (NO_DATASET if task or not fault else ""),
        task=text_at(result, "task_name") or text_at(task, "name") or path_name or name.rpartition("__")[0] or name,
        task_is_guessed=not text_at(result, "task_name"),
        task_config=digest_of([text_at(task, part) for part in ("source", "name", "path")]) if task else "",
        task_digest=text_at(result, "task_checksum"),
        resource_policy=resource_policy_of(config),
        try_=replace(try_, finished_at=time_at(result, "finished_at")),
        problem=problem,
        is_dated=time_at(result, "finished_at") is not None,
        fingerprint=_fingerprint(folder, data, result, config),
        review=review_of(folder, text_at(result, "trial_name")),
        step_count=len(steps),
        step_rewards=StepRewards.of(result),
        is_idle_pass=bool(try_.reward) and seen.usage == Usage() and not _has_agent_step(folder, steps),
    )


def prompt_condition(identity: Identity) -> str:
    return prompt_of({**identity.settings, **object_at(identity.settings, "kwargs")})


def _conduct(result: Json, identity: Identity | None) -> Conduct:
    """Harbor keeps no copy of the prompt, but the task's checksum covers its instruction."""
    checksum, version = text_at(result, "task_checksum"), text_at(result, "agent_info", "version")
    return Conduct(
        prompt_digest=digest_of([checksum, prompt_condition(identity)]) if checksum and identity else None,
        tool_version=None if version in ("", "unknown") else version,
    )


def _has_agent_step(folder: Path, steps: Sequence[Json]) -> bool:
    return any(has_agent_step(part.document) for each in trajectories_of(folder, steps) for part in each.parts())


def _is_unanswered(folder: Path) -> bool:
    """A rubric's verifier then writes 0 and no counts. Without the agent's folder there is no telling."""
    answer = (read_file(folder / _ANSWER) or b"").strip()
    return not answer and (folder / _ANSWER).parent.is_dir()


def _fingerprint(folder: Path, data: bytes | None, result: Json, config: Json) -> str:
    if data and text_at(result, "id"):
        return hashlib.sha256(data).hexdigest()
    # A trial that has no result is still known by its job and its name.
    names = [text_at(config, "job_id"), text_at(config, "trial_name")]
    return digest_of(names) if all(names) else str(folder.resolve())


def _fault(data: bytes | None, result: Json) -> tuple[str, str] | None:
    if data is None:
        return "UnfinishedTrial", "It has no result.json."
    if not text_at(result, "task_name"):
        return "DamagedTrial", "Its result.json is not valid JSON, or names no task."
    if result.get("started_at") and not result.get("finished_at"):
        return "UnfinishedTrial", "Its result.json has a start and no end."
    if exception_of(result) == "CancelledError" and not value_at(result, "verifier_result", "rewards"):
        return "UnfinishedTrial", "It was cancelled."
    return None


def _ending(result: Json) -> tuple[Outcome, str | None, float | None]:
    if failed_in_setup(result):
        return Outcome.AGENT_ERROR, "StepSetupFailed", None
    rewards = object_at(deciding_part(result), "verifier_result", "rewards")
    exception = shorten(exception_of(result), _CAUSE_LIMIT)
    # The verifier decides, whatever befell the agent.
    if (reward := valid_reward(rewards)) is not None:
        return Outcome.GRADED, None if exception in ENDINGS else exception or None, reward
    if rewards or not exception:
        return Outcome.VERIFIER_ERROR, "InvalidReward" if rewards else "NoReward", None
    if re.search("Verifier|Reward|Tests", exception):
        return Outcome.VERIFIER_ERROR, exception, None
    if _AGENT_FAULT.fullmatch(exception):
        return Outcome.AGENT_ERROR, exception, None
    return Outcome.INFRASTRUCTURE_ERROR, exception, None
