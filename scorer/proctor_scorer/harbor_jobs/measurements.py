"""The tokens, cost and time of a trial, from its result.json and its trajectory."""

from collections.abc import Sequence
from pathlib import Path

from proctor_api.atif import Totals, usage_of
from proctor_api.records import AgentEnding, Measurements, Rubric, Timing, Usage
from proctor_scorer.evidence import TRAJECTORY
from proctor_scorer.lenient import Json, object_at, objects_at, parse, read_file, seconds_between, text_at, time_at

_ENDINGS: dict[str, AgentEnding] = {"AgentTimeoutError": "TimedOut", "NonZeroAgentExitCodeError": "Crashed"}
_RUBRIC_FILE = "verifier/evaluation_results.json"
_TOTALS = ("n_input_tokens", "n_cache_tokens", "n_output_tokens", "cost_usd")


def exception_of(result: Json) -> str:
    parts = [result, *objects_at(result, "step_results")]
    return next(filter(None, (text_at(part, "exception_info", "exception_type") for part in parts)), "")


def measurements_of(folder: Path, result: Json) -> Measurements:
    # A task of several steps has these for each step, and not for the whole.
    steps = objects_at(result, "step_results")
    if steps and not object_at(result, "agent_result"):
        usages = [_usage(folder / "steps" / Path(text_at(step, "step_name")).name, step) for step in steps]
        usage = Usage(**{name: _sum([getattr(part, name) for part in usages]) for name in Usage.model_fields})
    else:
        usage = _usage(folder, result)
    return Measurements(
        agent_ending=_ENDINGS.get(exception_of(result)),
        rubric=_rubric(parse(read_file(folder / _RUBRIC_FILE))),
        usage=usage,
        usage_source=None if usage == Usage() else "Trajectory",
        timing=_timing(result, steps or [result]),
    )


def _rubric(counts: Json) -> Rubric | None:
    items, met, unscored = (counts.get(name) for name in ("num_rubrics", "num_passed", "num_unscored"))
    if type(items) is int and type(met) is int and type(unscored) is int:
        return Rubric(items=items, met=met, unscored=unscored)
    return None


def _usage(folder: Path, part: Json) -> Usage:
    prompt, cached, completion, cost_usd = map(object_at(part, "agent_result").get, _TOTALS)
    return usage_of(parse(read_file(folder / TRAJECTORY)), Totals.of(prompt, cached, completion, cost_usd))


def _timing(result: Json, parts: Sequence[Json]) -> Timing:
    starts = [time_at(part, "agent_execution", "started_at") for part in parts]
    ends = [time_at(part, "agent_execution", "finished_at") for part in parts]
    return Timing(
        setup_seconds=seconds_between(time_at(result, "started_at"), starts[0]),
        agent_seconds=_sum(list(map(seconds_between, starts, ends))),
        task_seconds=seconds_between(starts[0], time_at(parts[-1], "verifier", "finished_at")),
    )


def _sum[N: (int, float)](values: Sequence[N | None]) -> N | None:
    known = [value for value in values if value is not None]
    return sum(known[1:], known[0]) if len(known) == len(values) else None
