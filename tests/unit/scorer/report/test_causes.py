import pytest

from proctor_api.ledger.records import Outcome, Timing
from proctor_scorer.report import addresses, pages
from proctor_scorer.report.failing_tests import failing_tests
from proctor_scorer.report.outline import outline_of
from proctor_scorer.report.texts import Excerpt
from proctor_scorer.sources.runs.variants import read_run
from tests.support.builders import a_plan, a_record
from tests.unit.scorer.report.samples import Html, a_trajectory, pages_of, put_trial, report_of
from tests.unit.scorer.samples import stored

PYTEST = """____ TestA.test_b[x y] ____
>       assert 1 == 2
_ _ _ _ _ _
E       assert 1 == 2, in full
=== short test summary info ===
PASSED t.py::test_a
FAILED t.py::TestA::test_b[x y] - assert 1 ..."""


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (PYTEST, [("t.py::TestA::test_b[x y]", "assert 1 == 2, in full")]),
        ("FAIL: test_a (m.C.test_a)\n-----\nValueError: no\n\nRan 1 test", [("test_a (m.C.test_a)", "ValueError: no")]),
        ("--- FAIL: TestA (0.00s)\n    a_test.go:9: got 1\nFAIL", [("TestA", "a_test.go:9: got 1")]),
        ("not ok 1 - adds\n# got 3\nok 2 - b\nnot ok 3 - c # TODO", [("adds", "# got 3")]),
        ("  ● adds\n\n    Expected: 2\nTests: 1 failed", [("adds", "Expected: 2")]),
        ("test a::b ... FAILED\ntest a::c ... ok", [("a::b", "")]),
        ("Not seen to pass: a.B::c\nOf 2 tests that must pass, 1 did not.", [("a.B::c", "")]),
        ("ERROR: No matching distribution\nFAILED to fetch\n3 passed", []),
    ],
)
def test_failing_tests_are_read_from_what_common_runners_print(output, expected):
    assert failing_tests(Excerpt(output)) == expected


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ({"reward": 0, "agent_ending": "TimedOut", "timing": Timing(agent_seconds=900)}, "out of time after 900.0 s."),
        ({"reward": 0.5}, "gave 0.5, which scores 0.0% by the benchmark's rule"),
        ({"reward": 0}, "The verifier's last lines It is wrong."),
        ({"outcome": Outcome.VERIFIER_ERROR, "cause": "JudgeFailed", "message": "HTTP 503"}, "agent's work. HTTP 503"),
    ],
)
def test_an_attempts_page_opens_with_why(ending, said):
    plan = a_plan()
    store = stored(plan, [record := a_record(next(plan.attempts()), **ending)])
    put_trial(store, record, {"verifier/test-stdout.txt": b"It is wrong."})
    text = Html(next(report_of(read_run(store, plan)).attempt_pages()).make()).text
    assert said in text.partition(" Score ")[0]


def test_failures_are_grouped_by_test_up_to_a_limit(monkeypatch):
    monkeypatch.setattr(pages, "_FAILURES_READ", 0)
    monkeypatch.setattr(pages, "_LEAST_FAILURES_READ", 2)
    plan = a_plan(attempts=3)
    records = [a_record(attempt, reward=0) for attempt in plan.attempts()]
    store = stored(plan, records)
    for record in records:
        put_trial(store, record, {"verifier/test-stdout.txt": f"FAILED t::a{record.attempt}\nFAILED t::all".encode()})
    text = Html(pages_of(report_of(read_run(store, plan)))[addresses.variant_page(records[0].variant)]).text
    assert "of the first 2 of its" in text
    assert text.index("2 \N{MULTIPLICATION SIGN} t::all") < text.index("t::a1")
    assert "t::a3" not in text


def test_the_outline_counts_a_reply_once_and_takes_no_word_for_a_failure():
    step = a_trajectory(output="error: this is only text")["steps"][1] | {"metrics": {"prompt_tokens": 100}}
    edit = {"tool_calls": [{"function_name": "Edit", "arguments": {"old": "a", "file_path": "a.py"}}]}
    steps = [step, dict(step), edit | {"extra": {"tool_result_is_error": True}}]
    assert [*outline_of({"agent": {"name": "claude-code"}, "steps": steps})] == [
        (1, "Command", "ls", False, ""),
        (2, "Command", "ls", False, "100 tokens"),
        (3, "Edit", "a.py", True, "100 tokens"),
    ]
