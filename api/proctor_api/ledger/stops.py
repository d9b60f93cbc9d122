"""The ledger's entries for a run that stops early."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum

from pydantic import Field

from proctor_api.base import Document, Model
from proctor_api.resources.gates import CheckResult

CONFIDENCE = 0.95


class StopReason(StrEnum):
    BEATEN = "Beaten"
    BEST = "Best"
    MEASURED = "Measured"
    PASSED = "Passed"
    REGRESSED = "Regressed"
    NOT_NEEDED = "NotNeeded"  # other variants have settled the gates' verdict


class Finding(Model):
    """Why a variant needs no further attempts."""

    variant: str
    reason: StopReason
    by: str | None = None  # the variant that has beaten it
    margin_used: float = 0  # how far ahead of that one it might still be
    checks: list[CheckResult] = Field(default_factory=list)  # the gates that are certain


class Stop(Document):
    decided_at: datetime
    after: int  # the findings rest on so many attempts of each variant: the first, in the plan's order
    findings: list[Finding]
    # So many attempts each of those variants keeps. Those that had begun are seen to their end, however they go.
    kept: dict[str, int]


def findings_in(stops: Iterable[Stop]) -> list[Finding]:
    return [finding for stop in stops for finding in stop.findings]


def kept_by_variant(stops: Iterable[Stop]) -> dict[str, int]:
    return {variant: count for stop in stops for variant, count in stop.kept.items()}
