"""What the results disclose of the attempts that earlier runs paid for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from proctor_api.ledger.reused import NOT_REGRADED
from proctor_api.plans.plan import RunId
from proctor_api.results.variants import Reused
from proctor_api.wording import counted, some_of
from proctor_scorer.attempts import Attempt, Variant


def reused_of(attempts: Sequence[Attempt]) -> list[Reused]:
    ends: dict[RunId, list[datetime | None]] = defaultdict(list)
    for attempt in attempts:
        if origin := attempt.deciding.origin:
            ends[origin.run].append(attempt.deciding.finished_at)
    return [
        Reused(run=run, attempts=len(ends[run]), oldest=min(filter(None, ends[run]), default=None))
        for run in sorted(ends, key=str)
    ]


def has_mended_verifier(attempt: Attempt) -> bool:
    return (attempt.first_grading or attempt.deciding).cause == NOT_REGRADED


def reuse_notes(variant: Variant) -> Iterator[str]:
    attempts = variant.attempts
    if reused := reused_of(attempts):
        sources = some_of(f"{item.run.name}/{item.run.uid[:8]} ({item.attempts:,})" for item in reused)
        total = sum(item.attempts for item in reused)
        yield f"Reused {total:,} of {counted(len(attempts), 'attempt')}, from {sources}."
    versions = {attempt.deciding.origin.proctor_version for attempt in attempts if attempt.deciding.origin}
    if others := versions - {source.run.proctor_version for source in variant.sources if source.run}:
        yield f"Reused attempts were run and graded by Proctor {some_of(others)}. See its changelog for what differs."
    if mended := sum(map(has_mended_verifier, attempts)):
        yield f"The verifier has changed since {counted(mended, 'reused attempt')} ran, and was given the saved work."
