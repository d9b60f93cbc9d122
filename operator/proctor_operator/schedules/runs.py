"""A schedule's view of its EvalRuns, and which of them it prunes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Self

from proctor_api.clients.kube import Json
from proctor_api.resources.gates import DeliveryState, Verdict
from proctor_api.resources.run_status import ENDED_PHASES, Phase
from proctor_api.resources.schedule import TICK_ANNOTATION, EvalScheduleSpec, LastRun


@dataclass(frozen=True)
class RunView:
    name: str
    uid: str
    created_at: datetime
    tick: datetime | None = None  # None if it was started by hand
    phase: Phase = Phase.PENDING
    reason: str = ""  # of its Ready condition, and empty until the operator has seen it
    message: str = ""
    evidence: str | None = None
    finished_at: datetime | None = None
    index_summary: str | None = None
    verdict: Verdict | None = None
    verdict_message: str | None = None
    has_repairs: bool = False
    experiment: Json = field(default_factory=dict)
    has_loose_ends: bool = False  # an edit that the operator has yet to see, or a webhook that it is still calling

    @classmethod
    def parse(cls, body: Json) -> Self:
        metadata, status = body["metadata"], body.get("status") or {}
        ready: Json = next((item for item in status.get("conditions", ()) if item["type"] == "Ready"), {})
        gate, delivery = status.get("gate") or {}, (status.get("webhook") or {}).get("state")
        return cls(
            name=metadata["name"],
            uid=metadata["uid"],
            created_at=datetime.fromisoformat(metadata["creationTimestamp"]),
            tick=_moment(metadata.get("annotations", {}).get(TICK_ANNOTATION)),
            phase=Phase(status.get("phase", Phase.PENDING)),
            reason=ready.get("reason", ""),
            message=ready.get("message", ""),
            evidence=status.get("evidence") or status.get("sameAs"),
            finished_at=_moment(status.get("finishedAt")),
            index_summary=status.get("indexSummary"),
            verdict=Verdict(gate["verdict"]) if gate else None,
            verdict_message=gate.get("message"),
            has_repairs=bool(body["spec"].get("repairs")),
            experiment=_experiment_of(body["spec"]),
            has_loose_ends=status.get("observedGeneration") != metadata["generation"]
            or delivery in (DeliveryState.SENDING, DeliveryState.RETRYING),
        )

    @property
    def has_ended(self) -> bool:
        return self.phase in ENDED_PHASES

    @property
    def has_completed(self) -> bool:
        return self.phase in (Phase.COMPLETE, Phase.SKIPPED)

    @property
    def needs_a_person(self) -> bool:
        # A run is Pending with a reason only while something that it names is missing.
        return self.phase in (Phase.STALLED, Phase.SUSPENDED) or (self.phase == Phase.PENDING and bool(self.reason))

    def speaks_for(self, template: Json) -> bool:
        """Not if it was started by hand with other tasks or agents: its pass must not clear the schedule's alarm."""
        return self.tick is not None or self.experiment == _experiment_of(template)

    @property
    def summary(self) -> LastRun:
        return LastRun(
            name=self.name,
            created_at=self.created_at,
            phase=self.phase,
            evidence=self.evidence,
            index_summary=self.index_summary,
            verdict=self.verdict,
            message=self.verdict_message,
        )


def _experiment_of(spec: Json) -> Json:
    return {name: spec.get(name) for name in ("suite", "variants", "tasks", "attemptsPerTask")}


def _moment(text: str | None) -> datetime | None:
    try:
        return datetime.fromisoformat(text or "").astimezone(UTC)
    except ValueError:
        return None


def beyond_history(runs: Sequence[RunView], spec: EvalScheduleSpec) -> list[RunView]:
    """Skipped runs are counted apart, so that a quiet week does not push out the last real one."""
    skipped: list[RunView] = []
    good: list[RunView] = []
    bad: list[RunView] = []
    for run in sorted(runs, key=lambda run: (run.created_at, run.name), reverse=True):
        if run.phase == Phase.SKIPPED:
            skipped.append(run)
        elif run.has_ended:
            (good if run.has_completed and run.verdict in (None, Verdict.PASSED) else bad).append(run)
    good_limit, bad_limit = spec.successful_runs_history_limit, spec.failed_runs_history_limit
    surplus = [*skipped[min(1, good_limit) :], *good[good_limit:], *bad[bad_limit:]]
    return [run for run in surplus if not run.has_loose_ends]
