import pytest

from proctor_api.evidence.metering import Exchange, Failure
from proctor_api.ledger.records import Rubric
from proctor_api.resources.suite import VerifierSettings
from proctor_runner.grading import rubrics
from proctor_runner.grading.verifier_env import verifier_env
from tests.support.builders import NOW


def counts(items, met, unscored):
    return {"num_rubrics": items, "num_passed": met, "num_unscored": unscored}


def requests(*failures):
    return [
        Exchange(route="verifier", path="/chat/completions", started_at=NOW, seconds=second, failure=failure)
        for second, failure in enumerate(failures)
    ]


@pytest.mark.parametrize(
    ("results", "reward", "items", "asked", "rubric"),
    [
        (counts(3, 3, 0), 1, 3, requests(None), (3, 3, 0)),
        (counts(3, 2, 0), 0, 3, requests(Failure.RATE_LIMITED, None), (3, 2, 0)),
        (counts(3, 2, 0), 0, None, [], (3, 2, 0)),
        pytest.param(None, 0, 3, [], (3, 0, 0), id="no answer meets no item"),
        pytest.param(None, None, 3, [], None, id="a crash is reported as a crash"),
        pytest.param({"other": 1}, 1, None, [], None, id="a file that only shares the name"),
        pytest.param(None, 0, None, requests(Failure.UNAVAILABLE, None), None, id="the judge recovered"),
        pytest.param(None, 0, None, requests(Failure.CONTEXT_OVERFLOW), None, id="the answer was too long"),
    ],
)
def test_a_grading_stands(results, reward, items, asked, rubric):
    expected = rubric and Rubric(items=rubric[0], met=rubric[1], unscored=rubric[2])
    assert rubrics.assess(results, reward, items, asked) == (expected, None)


@pytest.mark.parametrize(
    ("results", "reward", "items", "asked", "cause", "is_repeated"),
    [
        (counts(9, 1, 8), 1, 9, requests(None), "UnscoredRubricItems", True),
        (counts(9, 0, 1), 0, 9, requests(None), "UnscoredRubricItems", True),
        (counts(9, 1, 8), 1, None, requests(None), "UnscoredRubricItems", True),
        (None, 0, None, requests(None, Failure.UNAVAILABLE), "JudgeFailed", True),
        (None, 1, None, requests(Failure.WRONG_KEY), "JudgeFailed", True),
        (None, None, 3, requests(Failure.NO_CREDIT), "JudgeFailed", True),
        (None, 1, 3, [], "NoRubric", False),
        (None, 0, 3, requests(None), "NoRubric", False),
        (counts(2, 2, 0), 1, 3, [], "InvalidRubric", False),
        (counts(3, 3, 1), 1, 3, [], "InvalidRubric", False),
        (counts(3, 4, -1), 1, 3, [], "InvalidRubric", False),
        (counts(1, True, 0), 1, 1, [], "InvalidRubric", False),
        (counts(3, "3", 0), 1, 3, [], "InvalidRubric", False),
        ({}, 0, 3, [], "InvalidRubric", False),
    ],
)
def test_a_grading_does_not_stand(results, reward, items, asked, cause, is_repeated):
    flaw = rubrics.assess(results, reward, items, asked).flaw
    assert (flaw.cause, flaw.may_pass) == (cause, is_repeated)


@pytest.mark.parametrize(
    "text", ["", "null", "{", "[" * 100_000, '{"a": "' + "x" * rubrics.FILE_LIMIT_BYTES + '"}'], ids=len
)
def test_unreadable_results_are_not_taken_for_a_missing_answer(tmp_path, text):
    assert rubrics.read_results(tmp_path) is None
    (tmp_path / rubrics.RESULTS_FILE).write_text(text)
    assert rubrics.read_results(tmp_path) == {}


def test_templates_are_filled_from_the_suite_and_the_judge_alone(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the agent's")
    given = VerifierSettings(model={"name": "openai/judge"}, env={"MODEL": "a $b ${C}", "TOKEN": "${OPENAI_API_KEY}"})
    of_task = {
        "KEY": "${OPENAI_API_KEY}",
        "NAME": "${MODEL:-other}",
        "MODEL": "the task's own",
        "FALLBACK": "${ANTHROPIC_API_KEY:-none}",
        "PLAIN": "as it is",
    }
    assert verifier_env(of_task, given, {}, "token", "http://gateway/v1") == {
        **dict.fromkeys(("KEY", "TOKEN", "OPENAI_API_KEY"), "token"),
        **dict.fromkeys(("OPENAI_API_BASE", "OPENAI_BASE_URL"), "http://gateway/v1"),
        **dict.fromkeys(("NAME", "MODEL"), "a $b ${C}"),
        "FALLBACK": "none",
        "PLAIN": "as it is",
    }


def test_with_no_judge_a_template_gets_its_default_and_never_the_agents_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the agent's")
    assert verifier_env({"KEY": "${OPENAI_API_KEY:-}"}, None, {}) == {"KEY": ""}


def about(item, seconds=3, **fields):
    usual = {"route": "verifier", "path": "/chat/completions", "started_at": NOW, "status": 200}
    return Exchange(request_digest=item, seconds=seconds, **usual | fields)


def given_up(item, seconds):
    return about(item, seconds, status=None, cut_by="Client", silent_seconds=seconds)


@pytest.mark.parametrize(("results", "items"), [(None, None), (counts(2, 1, 0), 2), (counts(2, 2, 0), 2)])
@pytest.mark.parametrize(
    ("asked", "stands"),
    [
        ([about("a", 1, failure="RateLimited"), about("b")], False),
        ([about("a", 1), about("b", failure="NoCredit")], False),
        ([about("a"), given_up("b", 60)], False),
        ([given_up("a", 60)], False),
        ([about("a", 1, failure="RateLimited"), about("a", 2), about("b")], True),
        ([given_up("a", 60), about("a")], True),
        pytest.param([about("a", 1, failure="UnknownModel"), about("b")], True, id="it turned to another model"),
        pytest.param([about("a", 20), given_up("b", 21)], True, id="the first answer was enough"),
    ],
)
def test_a_grading_stands_only_if_the_judge_answered_every_question(results, items, asked, stands):
    flaw = rubrics.assess(results, 0, items, asked).flaw
    assert (flaw and (flaw.cause, flaw.may_pass)) == (None if stands else ("JudgeFailed", True))
