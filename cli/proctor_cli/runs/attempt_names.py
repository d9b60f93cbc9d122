"""Finds the attempt that a person means. No I/O."""

from contextlib import suppress

from proctor_api.errors import ProctorError
from proctor_api.plans.plan import AttemptId, Plan, WorkId, parse_work

_SHOWN = 6


def resolve(plan: Plan, text: str) -> AttemptId | WorkId:
    """A whole try or follow-up, or any parts of VARIANT/BENCHMARK/TASK/N, in order, that fit one attempt."""
    parts = text.strip("/").split("/")
    named: WorkId | None = None
    if len(parts) > 4:
        with suppress(ValueError):
            named, parts = parse_work("/".join(parts)), parts[:4]
    matches = [attempt for attempt in plan.attempts() if _is_among(parts, str(attempt).split("/"))]
    if len(matches) == 1:
        return named or matches[0]
    if not matches:
        raise ProctorError(
            f"{plan.run.name} has no attempt {text}. `proctor attempts` lists them, such as {next(plan.attempts())}."
        )
    shown = [f"  {attempt}" for attempt in sorted(matches)[:_SHOWN]]
    raise ProctorError("\n".join([f"{text} fits {len(matches):,} attempts. Name one, such as:", *shown]))


def _is_among(parts: list[str], whole: list[str]) -> bool:
    remaining = iter(whole)
    return all(part in remaining for part in parts)
