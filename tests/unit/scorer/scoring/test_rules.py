import pytest

from proctor_api.ledger.records import Measurements, Outcome, Rubric
from proctor_api.resources.suite import ScoringRule
from proctor_scorer.attempts import Try
from proctor_scorer.scoring.rules import verdict_of

RUBRIC_RULES = (ScoringRule.RUBRIC_MEAN, ScoringRule.ALL_RUBRICS, ScoringRule.RESOLVE_RATE)


def judged(counts, changed):
    rubric = counts and Rubric(items=counts[0], met=counts[1], unscored=counts[2])
    return Try(Outcome.GRADED, None, 1, Measurements(rubric=rubric, tracked_files_changed=changed))


@pytest.mark.parametrize(
    ("counts", "changed", "scores", "outcome", "cause"),
    [
        ((4, 3, 0), False, [0.75, 0, 0], Outcome.GRADED, "Failed"),
        ((4, 3, 0), None, [0.75, 0, 0], Outcome.GRADED, "Failed"),
        ((4, 4, 0), True, [1, 1, 0], Outcome.GRADED, "TrackedFilesChanged"),
        ((4, 4, 0), None, [1, 1, 0], Outcome.VERIFIER_ERROR, "NoTrackedFileCheck"),
        ((9, 1, 8), False, [0, 0, 0], Outcome.VERIFIER_ERROR, "UnscoredRubricItems"),
        ((0, 0, 0), False, [0, 0, 0], Outcome.VERIFIER_ERROR, "InvalidRubric"),
        ((4, 5, 0), False, [0, 0, 0], Outcome.VERIFIER_ERROR, "InvalidRubric"),
        (None, False, [0, 0, 0], Outcome.VERIFIER_ERROR, "NoRubric"),
    ],
)
def test_the_rubric_rules_do_not_take_the_rewards_word(counts, changed, scores, outcome, cause):
    verdicts = [verdict_of(judged(counts, changed), rule) for rule in RUBRIC_RULES]
    assert [verdict.score for verdict in verdicts] == scores
    assert verdicts[-1][1:] == (outcome, cause)


@pytest.mark.parametrize("rule", ScoringRule)
def test_every_item_met_on_a_clean_repository_passes(rule):
    assert verdict_of(judged((4, 4, 0), False), rule).score == 1
