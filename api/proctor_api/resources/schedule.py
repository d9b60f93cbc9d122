"""EvalSchedule: an EvalRun at each tick of a cron expression."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from pydantic import Field, field_validator

from proctor_api.base import NAME_LIMIT, Model, digest_of
from proctor_api.resources import API_VERSION, GROUP, cron
from proctor_api.resources.gates import POOLING_NEEDS_SERIES, SKIPPING_NEEDS_SERIES, Verdict
from proctor_api.resources.reuse import FRESH, ReusePolicy
from proctor_api.resources.run import EvalRunSpec
from proctor_api.resources.run_status import Phase
from proctor_api.resources.status import Status
from proctor_api.resources.validation import Rule, Spec

SCHEDULE_LABEL = f"{GROUP}/evalschedule"
TICK_ANNOTATION = f"{GROUP}/scheduled-at"  # a run that was started by hand has none


class ConcurrencyPolicy(StrEnum):
    FORBID = "Forbid"
    ALLOW = "Allow"
    REPLACE = "Replace"


class TemplateMetadata(Spec):
    labels: dict[str, str] = Field(default_factory=dict, max_length=64, description="Given to each run.")
    annotations: dict[str, str] = Field(default_factory=dict, max_length=64, description="Given to each run.")


class TemplateSpec(EvalRunSpec):
    # All of a template may be edited, and the schedule's name stands in for a missing series.
    rules = (
        *(r for r in EvalRunSpec.rules if r.holds and r not in (POOLING_NEEDS_SERIES, SKIPPING_NEEDS_SERIES)),
        Rule(
            "!has(self.against)",
            "a schedule's runs join its series: remove against, or use `proctor run --from` with --against",
            lambda template: not template.against,
        ),
        Rule(
            "!self.cancel && (!has(self.repairs) || size(self.repairs) == 0)",
            "cancel and repairs are for one run: set them on the EvalRun, or suspend the schedule",
            lambda template: not (template.cancel or template.repairs),
        ),
        Rule(
            "!has(self.restores) && (!has(self.reuse) || self.reuse.policy == 'Never')",
            "a schedule's runs are always fresh: remove reuse and restores, or use onlyWhenChanged",
            lambda template: (
                not template.restores and (not template.reuse or template.reuse.policy == ReusePolicy.NEVER)
            ),
        ),
    )


class RunTemplate(Spec):
    metadata: TemplateMetadata = Field(default_factory=TemplateMetadata, description="Labels and annotations.")
    spec: TemplateSpec = Field(description="As in an EvalRun. The series is the schedule's name, unless it is given.")


class EvalScheduleSpec(Spec):
    schedule: str = Field(
        min_length=1, max_length=200, description="Five cron fields, or @hourly, @daily, @weekly, @monthly or @yearly."
    )
    time_zone: str = Field(default="UTC", min_length=1, max_length=64, description="An IANA name: Europe/Berlin.")
    concurrency_policy: ConcurrencyPolicy = Field(
        default=ConcurrencyPolicy.FORBID,
        description="While a run is under way, a tick waits (Forbid), runs beside it (Allow) or deletes it (Replace).",
    )
    starting_deadline_seconds: int | None = Field(
        default=None, ge=10, le=10**9, description="A tick that cannot start within this is missed."
    )
    suspend: bool = Field(default=False, description="Let ticks pass. Runs under way go on.")
    successful_runs_history_limit: int = Field(
        default=3,
        ge=0,
        le=1000,
        description="How many good EvalRuns are kept. The last skipped one is kept beside them. Evidence is never "
        "deleted.",
    )
    failed_runs_history_limit: int = Field(
        default=1, ge=0, le=1000, description="How many are kept that failed, were cancelled or did not pass a gate."
    )
    run_template: RunTemplate = Field(description="What each tick creates. An edit reaches only later runs.")

    @field_validator("schedule")
    @classmethod
    def _ticks(cls, expression: str) -> str:
        cron.five_fields(expression)
        return expression

    @field_validator("time_zone")
    @classmethod
    def _is_known(cls, name: str) -> str:
        cron.zone_named(name)
        return name


class LastRun(Model):
    name: str = Field(description="The EvalRun, which may have been pruned.")
    created_at: datetime = Field(description="When it was created.")
    phase: Phase = Field(description="How it ended.")
    evidence: str | None = Field(default=None, description="Its folder in the store.")
    index_summary: str | None = Field(default=None, description="Each variant's index.")
    verdict: Verdict | None = Field(default=None, description="Its gates' verdict.")
    message: str | None = Field(default=None, description="The checks that decided the verdict.")


class EvalScheduleStatus(Status):
    active: list[str] | None = Field(default=None, description="Its EvalRuns that have not ended.")
    observed_schedule: str | None = Field(default=None, description="The expression and zone of nextScheduleTime.")
    next_schedule_time: datetime | None = Field(
        default=None,
        description="The first tick that has neither had its run nor been missed. None while suspended. It lies in "
        "the past while a tick waits.",
    )
    last_schedule_time: datetime | None = Field(default=None, description="The last tick that had its run.")
    last_successful_time: datetime | None = Field(
        default=None, description="When a run last completed or was skipped as unchanged, whatever its verdict."
    )
    missed_ticks: int | None = Field(
        default=None,
        description="How many ticks have had no run, unless suspended. They get a TickMissed Event. One outage "
        "counts up to 10,000.",
    )
    last_missed_time: datetime | None = Field(default=None, description="When a tick was last given up.")
    last_run: LastRun | None = Field(
        default=None,
        description="The newest run that has ended. It outlives the EvalRun. A run started by hand counts only if "
        "it has the template's suite, variants, tasks and attempts.",
    )


def run_name(schedule: str, suffix: str) -> str:
    room = NAME_LIMIT - len(suffix) - 1
    # Two long names that begin alike must not share their runs' names.
    stem = schedule if len(schedule) <= room else f"{schedule[: room - 7].rstrip('.-')}-{digest_of(schedule)[:6]}"
    return f"{stem}-{suffix}"


def run_of_schedule(schedule: dict[str, Any], at: datetime, *, by_hand: bool = False) -> dict[str, Any]:
    """The EvalRun for a tick at that time, from the EvalSchedule as the API server gives it.

    One that is started by hand stands for no tick, and runs even if nothing has changed.
    """
    owner, template, at = schedule["metadata"], schedule["spec"]["runTemplate"], at.astimezone(UTC)
    given = template.get("metadata", {})
    annotations = {key: value for key, value in given.get("annotations", {}).items() if key != TICK_ANNOTATION}
    reference = {"apiVersion": API_VERSION, "kind": "EvalSchedule", "name": owner["name"], "uid": owner["uid"]}
    return {
        "apiVersion": API_VERSION,
        "kind": "EvalRun",
        "metadata": {
            "name": run_name(owner["name"], f"{at:%Y%m%d-%H%M%S}-manual" if by_hand else f"{at:%Y%m%d-%H%M}"),
            "namespace": owner["namespace"],
            "labels": given.get("labels", {}) | {SCHEDULE_LABEL: owner["name"]},
            "annotations": annotations | ({} if by_hand else {TICK_ANNOTATION: f"{at:%Y-%m-%dT%H:%M:%SZ}"}),
            "ownerReferences": [reference | {"controller": True}],
        },
        "spec": {"series": owner["name"]} | template["spec"] | FRESH | ({"onlyWhenChanged": False} if by_hand else {}),
    }
