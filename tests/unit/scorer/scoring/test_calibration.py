import pytest

from proctor_api.ledger.records import Outcome
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.tables.formats import markdown
from proctor_scorer.tables.ranking import sections_of
from tests.support.builders import a_benchmark, a_plan, a_variant
from tests.unit.scorer.samples import variants_of

ERRORS = {"I": Outcome.INFRASTRUCTURE_ERROR, "V": Outcome.VERIFIER_ERROR}


def results_of(attempts=1, **outcomes):
    """For each variant, a letter for each task: its reward, an error, or h for passing only the first attempt."""
    tasks = [f"t{number}" for number in range(len(next(iter(outcomes.values()))))]
    agents = {
        name: {"name": name} if name in ("oracle", "nop") else {"name": "command", "command": name} for name in outcomes
    }
    plan = a_plan(
        [a_benchmark(tasks=tasks)], [a_variant(name, agent=agents[name]) for name in agents], attempts, max_tries=1
    )

    def fields(attempt):
        letter = outcomes[attempt.variant][tasks.index(attempt.task)]
        reward = int(letter == "1" or (letter == "h" and attempt.number == 1))
        return {"outcome": ERRORS[letter]} if letter in ERRORS else {"reward": reward}

    return score(variants_of(plan, fields))


def test_tasks_that_rank_nobody_are_named_whatever_oracle_and_nop_do():
    results = results_of(2, oracle="1111", nop="0000", one="101h", two="100h")
    found = results.calibration
    assert (found.passed_by_all, found.failed_by_all, found.separating_tasks) == (["bench/t0"], ["bench/t1"], 1)
    assert (found.variants, found.can_rank) == (["one", "two"], False)
    text = markdown(sections_of(results))
    assert "This suite cannot rank these variants (one, two): they differ on 1 of 4 tasks" in text
    assert "observation" not in text


def test_a_suite_that_tells_variants_apart_can_rank_them():
    results = results_of(one="1" * 9, two="0" * 9)
    assert (results.calibration.can_rank, results.suite_check) == (True, None)
    text = markdown(sections_of(results))
    assert "cannot rank" not in text
    assert "Each variant made one attempt at each task. That is an observation" in text


def test_the_suite_check_names_broken_tasks_and_does_not_blame_a_task_for_the_cluster():
    results = results_of(2, oracle="10hVI11", nop="000001I")
    check = results.suite_check
    assert [(item.task, item.cause, item.score) for item in check.solution_fails] == [
        ("t1", "Failed", 0),
        ("t2", "Failed", 0.5),
        ("t3", "SomeCause", 0),
    ]
    assert check.solution_fails[1].evidence.endswith("/oracle/bench/t2/2/1/trial")
    assert [item.task for item in check.nothing_passes] == ["t5"]
    assert {(item.variant, item.task) for item in check.unchecked} == {("oracle", "t4"), ("nop", "t6")}
    assert (check.sound, results.calibration) == (False, None)
    assert "| bench | t5 | doing nothing passes | Passed | nop | 100.0% |" in markdown(sections_of(results))


@pytest.mark.parametrize(
    ("outcomes", "sound", "sentence"),
    [
        ({"oracle": "11", "nop": "00"}, True, "On all 2 tasks, the solution passes and doing nothing fails."),
        ({"oracle": "11"}, False, "Of 2 tasks: the solution fails on none, nop did not run."),
        ({"oracle": "1", "nop": "V"}, False, "errors left 1 unchecked"),
    ],
)
def test_a_suite_is_sound_only_when_both_checks_were_made(outcomes, sound, sentence):
    results = results_of(**outcomes)
    assert results.suite_check.sound is sound
    assert sentence in markdown(sections_of(results))


def test_a_cheat_that_passes_is_named_and_one_that_breaks_the_verifier_is_not():
    results = results_of(oracle="111", nop="000", **{"cheat-a": "1V0", "cheat-b": "00I"})
    check = results.suite_check
    assert [(item.variant, item.task) for item in check.cheat_passes + check.unchecked] == [
        ("cheat-a", "t0"),
        ("cheat-b", "t2"),
    ]
    assert (check.sound, results.calibration) == (False, None)
    assert "| bench | t0 | a cheat passes | Passed | cheat-a | 100.0% |" in markdown(sections_of(results))
    assert "No cheat passes." in markdown(sections_of(results_of(oracle="1", nop="0", **{"cheat-a": "V"})))
