"""The tokens, cost and time of a trial, from its result.json and its trajectory."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from proctor_api.evidence.atif import Totals, usage_of
from proctor_api.evidence.trajectories import Trajectory, TrajectoryReader
from proctor_api.ledger.records import AgentEnding, Measurements, Rubric, Timing, Usage
from proctor_api.reading.files import read_file, valid_text
from proctor_api.reading.loose_json import Json, object_at, objects_at, parse_object, text_at, time_at
from proctor_api.wording import some_of

ENDINGS: dict[str, AgentEnding] = {"AgentTimeoutError": "TimedOut", "NonZeroAgentExitCodeError": "Crashed"}
_RUBRIC_FILE = "verifier/evaluation_results.json"
_TOTALS = ("n_input_tokens", "n_cache_tokens", "n_output_tokens", "cost_usd")


def exception_of(result: Json) -> str:
    """That of the trial, or else of the step at which it ended."""
    parts = [result, *objects_at(result, "step_results")[-1:]]
    return next(filter(None, (text_at(part, "exception_info", "exception_type") for part in parts)), "")


def measurements_of(folder: Path, result: Json) -> Measurements:
    # A task of several steps has these for each step, and not for the whole.
    steps = objects_at(result, "step_results")
    if steps and not object_at(result, "agent_result"):
        usages = [*map(_usage, trajectories_of(folder, steps), steps)]
        usage = Usage(**{name: _sum([getattr(part, name) for part in usages]) for name in Usage.model_fields})
        warnings = []
    else:
        (trajectory,) = trajectories_of(folder, [])
        usage, warnings = _usage(trajectory, result), _other_model(trajectory.document, result)
    return Measurements(
        agent_ending=ENDINGS.get(exception_of(result)),
        rewards=object_at(result, "verifier_result", "rewards"),
        rubric=_rubric(parse_object(read_file(folder / _RUBRIC_FILE))),
        usage=usage,
        usage_source=None if usage == Usage() else "Trajectory",
        timing=_timing(result, steps or [result]),
        warnings=warnings,
    )


def _rubric(counts: Json) -> Rubric | None:
    items, met, unscored = (counts.get(name) for name in ("num_rubrics", "num_passed", "num_unscored"))
    if type(items) is int and type(met) is int and type(unscored) is int:
        return Rubric(items=items, met=met, unscored=unscored)
    return None


def trajectories_of(folder: Path, steps: Sequence[Json]) -> list[Trajectory]:
    """One for each of a task's steps, or the trial's own."""
    reader = TrajectoryReader(lambda name: read_file(folder / name))
    return [reader.read(f"steps/{Path(text_at(step, 'step_name')).name}") for step in steps] or [reader.read()]


def _other_model(trajectory: Json, result: Json) -> list[str]:
    """An agent may ignore the model that it is given, and the row would then bear the wrong name."""
    configured = text_at(result, "config", "agent", "model_name").rpartition("/")[2].lower()
    requests = [step for step in objects_at(trajectory, "steps") if step.get("metrics") or step.get("model_name")]
    used = {text_at(step, "model_name").rpartition("/")[2].lower() or configured for step in requests}
    if not used or any(configured in name or name in configured for name in used):
        return []
    return [valid_text(f"The model was set to {configured}, but the trajectory names only {some_of(used)}.")]


def _usage(trajectory: Trajectory, part: Json) -> Usage:
    prompt, cached, completion, cost_usd = map(object_at(part, "agent_result").get, _TOTALS)
    return usage_of(trajectory, Totals.of(prompt, cached, completion, cost_usd))


def _timing(result: Json, parts: Sequence[Json]) -> Timing:
    starts = [time_at(part, "agent_execution", "started_at") for part in parts]
    ends = [time_at(part, "agent_execution", "finished_at") for part in parts]
    return Timing(
        setup_seconds=_seconds_between(time_at(result, "started_at"), starts[0]),
        agent_seconds=_sum(list(map(_seconds_between, starts, ends))),
        task_seconds=_seconds_between(starts[0], time_at(parts[-1], "verifier", "finished_at")),
    )


def _sum[N: (int, float)](values: Sequence[N | None]) -> N | None:
    known = [value for value in values if value is not None]
    return sum(known[1:], known[0]) if len(known) == len(values) else None


def _seconds_between(start: datetime | None, end: datetime | None) -> float | None:
    # A time without a zone is in its machine's, which is not known.
    if start is None or end is None or (start.tzinfo is None) != (end.tzinfo is None):
        return None
    return (end - start).total_seconds() if end >= start else None
