import pytest

from proctor_api.errors import ProctorError
from proctor_api.ledger.follow_ups import History
from proctor_api.ledger.records import FollowUp, Judgement, Outcome
from proctor_api.plans.plan import TryId
from proctor_api.resources.suite import Review
from proctor_cli.runs import work_pods
from proctor_cli.runs.attempt_list import Filter, listed_of, table
from proctor_cli.runs.attempt_names import resolve
from proctor_operator.pods import common
from proctor_scorer.sources.runs.ledger import RunLedger
from tests.support.builders import a_benchmark, a_plan, a_record

PLAN = a_plan([a_benchmark("bench", list("abcdefg"), review=Review(agent_variant="judge"))], ("one", "two"))
LOST = Outcome.INFRASTRUCTURE_ERROR


@pytest.fixture
def rows():
    a, b, c, d, e, f, g = Filter(["o*"]).select(PLAN)
    flagged = Judgement(ruling="Flagged", explanation="", rubric_digest="", judge="judge", judge_digest="")
    review = a_record(b, follow_up=FollowUp(kind="review", number=1), judgement=flagged)
    histories = {
        a: History([a_record(a, 1, LOST, cause="Evicted"), a_record(a, 2)]),
        b: History([a_record(b)], reviews=[review]),
        c: History([a_record(c, 1, Outcome.VERIFIER_ERROR, cause="NoReward", message="Left none.")]),
        d: History([a_record(d, 1, LOST, cause="Evicted")]),
        e: History(),
        f: History([a_record(f, number, LOST, cause="PodLost") for number in (1, 2, 3)]),
        g: History([a_record(g, reward=0.9)]),
    }
    # The Pod of a try lingers after its record is written.
    return [row for row, _ in listed_of(PLAN, RunLedger(histories), str, {TryId(a, 2), TryId(d, 2)}, "Waiting")]


def test_the_scores_are_the_scorers_and_an_unfinished_attempt_has_none(rows):
    assert [" ".join(line.split()) for line in table(rows)[1:]] == [
        "one/bench/a/1 1 2 - - Graded ReviewPending (lost: Evicted)",
        "one/bench/b/1 0 1 - - RewardHacking",
        "one/bench/c/1 0 1 - - VerifierError NoReward",
        "one/bench/d/1 - 2 - - Running (lost: Evicted)",
        "one/bench/e/1 - 0 - - Waiting",
        "one/bench/f/1 0 3 - - InfrastructureError PodLost (lost: PodLost)",
        "one/bench/g/1 0 1 - - Failed",
    ]
    assert (rows[1].reward, rows[2].message) == (1, "Left none.")


@pytest.mark.parametrize(
    ("causes", "tasks"),
    [(["evicted"], "ad"), (["VerifierError", "Running"], "cd"), (["ReviewPending"], "a"), (["Flagged"], "b")],
)
def test_a_cause_is_any_word_that_the_row_shows(rows, causes, tasks):
    assert "".join(row.task for row in rows if row.has_cause(causes)) == tasks


def test_a_task_is_chosen_of_every_variant():
    assert list(map(str, Filter([], ["bench/a"]).select(PLAN))) == ["one/bench/a/1", "two/bench/a/1"]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("two/c", "two/bench/c/1"),
        ("two/bench/c/1/", "two/bench/c/1"),
        ("two/bench/c/1/2", "two/bench/c/1/2"),
        ("two/bench/c/1/2/review/1", "two/bench/c/1/2/review/1"),
    ],
)
def test_enough_of_a_name_will_do(text, meant):
    assert str(resolve(PLAN, text)) == meant


@pytest.mark.parametrize(
    ("text", "message"),
    [("c", "fits 2 attempts"), ("c/two", "has no attempt"), ("two/bench/c/1/x", "has no"), ("../../x/1/1", "has no")],
)
def test_a_name_is_never_guessed(text, message):
    with pytest.raises(ProctorError, match=message):
        resolve(PLAN, text)


def test_pods_are_found_by_the_operators_own_marks():
    assert (work_pods.OWNER_LABEL, work_pods.TRY_ANNOTATION) == (common.OWNER_LABEL, common.TRY_ANNOTATION)
