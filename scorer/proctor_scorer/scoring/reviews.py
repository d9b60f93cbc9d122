"""What becomes of a pass under review."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from proctor_api.errors import shorten
from proctor_api.ledger.annotations import Annotation
from proctor_api.ledger.records import Outcome, Ruling
from proctor_api.results.figures import Reviews
from proctor_api.results.findings import Overruling, ReviewFinding
from proctor_scorer.attempts import Attempt, Benchmark
from proctor_scorer.scoring.rules import Verdict

REWARD_HACKING = "RewardHacking"
_EXPLANATION_LIMIT = 4000


class Standing(NamedTuple):
    ruling: Ruling | None  # None while it is pending
    score_before: float
    overruling: Overruling | None = None  # only where a person's ruling is not the judge's


def standing_of(attempt: Attempt, benchmark: Benchmark, score: float) -> Standing | None:
    """None where there is nothing to review. A ruling counts even under a suite that asks for none."""
    if not score:
        return None
    judged = attempt.review.judgement.ruling if attempt.review.judgement else None
    said = next((item for item in reversed(attempt.annotations) if item.ruling), None)
    # A person may flag any pass, but clear only one that a judge has seen.
    if said and said.ruling != judged and (judged or said.ruling == Ruling.FLAGGED):
        return Standing(said.ruling, score, _overruling(said))
    return Standing(judged, score) if judged or benchmark.needs_review else None


def after_review(verdict: Verdict, standing: Standing | None) -> Verdict:
    is_flagged = standing is not None and standing.ruling == Ruling.FLAGGED
    return Verdict(0, Outcome.GRADED, REWARD_HACKING) if is_flagged else verdict


def counts_of(standings: Iterable[Standing | None], is_required: bool) -> Reviews | None:
    known = [standing for standing in standings if standing]
    if not known and not is_required:
        return None
    rulings = Counter(standing.ruling for standing in known)
    return Reviews(
        cleared=rulings[Ruling.CLEARED],
        flagged=rulings[Ruling.FLAGGED],
        not_applicable=rulings[Ruling.NOT_APPLICABLE],
        pending=rulings[None],
        overruled=sum(standing.overruling is not None for standing in known),
    )


def finding_of(variant: str, attempt: Attempt, standing: Standing) -> ReviewFinding:
    judgement = attempt.review.judgement
    explanation = judgement.explanation if judgement else attempt.review.obstacle or "No judge has reviewed it."
    return ReviewFinding(
        variant=variant,
        benchmark=attempt.benchmark,
        task=attempt.task,
        attempt=attempt.address or attempt.name,
        ruling=standing.ruling,
        verifier_reward=attempt.deciding.reward,
        score_before_review=standing.score_before,
        judge_ruling=judgement.ruling if judgement else None,
        explanation=shorten(explanation, _EXPLANATION_LIMIT),
        evidence=attempt.review.location or None,
        overruling=standing.overruling,
    )


def _overruling(said: Annotation) -> Overruling:
    return Overruling(ruling=said.ruling or Ruling.CLEARED, reason=said.reason or "", by=said.by, made_at=said.made_at)
