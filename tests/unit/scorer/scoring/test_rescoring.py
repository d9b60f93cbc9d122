"""The same attempts under another suite."""

import pytest
import yaml

from proctor_api.errors import ProctorError
from proctor_api.ledger.records import Rubric
from proctor_api.resources.suite import Exclusion, Scoring
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.scoring.rescoring import under_suite
from proctor_scorer.sources.user_files import read_suite
from tests.support.builders import a_benchmark, a_plan
from tests.unit.scorer.samples import scored, variants_of, write_trial


@pytest.fixture
def job(tmp_path):
    for dataset, task, reward in (("acme/x", "acme/a", 0.5), ("acme/x", "acme/b", 1), ("y", "c", 0)):
        write_trial(tmp_path / "job", task, reward, dataset=dataset)
    return tmp_path / "job"


@pytest.fixture
def suite(tmp_path):
    def write(*benchmarks, attempts=1):
        spec = {"attemptsPerTask": attempts, "benchmarks": list(benchmarks)}
        objects = [{"kind": "EvalRun"}, {"kind": "BenchmarkSuite", "metadata": {"name": "v2"}, "spec": spec}]
        (tmp_path / "suite.yaml").write_text(yaml.safe_dump_all(objects))
        return tmp_path / "suite.yaml"

    return write


def test_rules_and_weights_are_the_suites(job, suite):
    file = suite({"name": "x", "weight": 3, "scoring": {"rule": "Reward"}}, {"name": "y"})
    (row,) = scored(job, "--suite", file)["variants"]
    assert (row["index"]["value"], row["publishable"]) == (0.75 * 3 / 4, True)
    assert scored(job)["variants"][0]["index"]["value"] == 0.25


def test_what_the_suite_leaves_out_is_left_out_and_disclosed(job, suite):
    exclude = [{"task": "a", "reason": "flaky"}, {"task": "typo", "reason": "flaky"}]
    (row,) = scored(job, "--suite", suite({"name": "x", "exclude": exclude}))["variants"]
    assert (row["index"]["value"], row["attempts"], row["publishable"]) == (1, 1, True)
    assert row["notes"][2:] == [
        "Left out, because v2 has no such benchmark: y.",
        "Left out, because v2 excludes them: x/a.",
        "These exclusions of v2 name no task that ran: x/typo.",
    ]


@pytest.mark.parametrize(
    ("benchmarks", "attempts", "reason"),
    [
        ([{"name": "x", "expectedTasks": 66}], 1, "Only 2 of 66 tasks ran."),
        ([{"name": "x", "expectedTasks": 1}], 1, "x has 2 tasks, where the suite expects 1."),
        ([{"name": "x"}], 3, "The suite asks for 3 attempts at each task, and this has 1."),
        ([{"name": "x"}, {"name": "z"}], 1, "There is no index, because no task ran of z."),
    ],
)
def test_attempts_that_are_not_the_whole_suite_are_not_publishable(job, suite, benchmarks, attempts, reason):
    (row,) = scored(job, "--suite", suite(*benchmarks, attempts=attempts))["variants"]
    assert row["unpublishableReasons"] == [reason]


def test_a_task_that_the_run_excluded_is_missing_from_a_suite_that_has_it(suite):
    plan = a_plan([a_benchmark(excluded=[Exclusion(task="flaky", reason="flaky")])])
    (row,) = score(under_suite(variants_of(plan), *read_suite(suite({"name": "bench"})))).variants
    assert row.unpublishable_reasons == ["Only 1 of 2 tasks ran."]


def test_data_sets_of_one_name_are_told_apart_by_their_jobs(tmp_path, suite):
    write_trial(tmp_path / "one", "a", 1, dataset="tasks")
    write_trial(tmp_path / "two", "b", 0, dataset="tasks")
    arguments = (tmp_path / "one", tmp_path / "two", "--suite", suite({"name": "x"}, {"name": "y"}))
    with pytest.raises(ProctorError, match=r"benchmarks x, y, and the attempts are of tasks.*--dataset"):
        scored(*arguments)
    with pytest.raises(ProctorError, match="NAME is one of: one, tasks, two"):
        scored(*arguments, "--dataset", "three=x")
    (row,) = scored(*arguments, "--dataset", "one=x", "--dataset", "two=y")["variants"]
    assert [(item["name"], item["passAt1"]["value"]) for item in row["benchmarks"]] == [("x", 1), ("y", 0)]


def test_index_1_2_is_scored_again_as_1_3(suite):
    plan = a_plan([a_benchmark("qna", ("clean", "edited"), scoring=Scoring(rule="AllRubrics"))])
    rubric = Rubric(items=9, met=9, unscored=0)
    variants = variants_of(plan, lambda at: {"rubric": rubric, "tracked_files_changed": at.task == "edited"})
    later = read_suite(suite({"name": "qna", "scoring": {"rule": "ResolveRate"}}))
    assert [score(rows).variants[0].index.value for rows in (variants, under_suite(variants, *later))] == [1, 0.5]


def test_rubric_rules_read_a_harbor_trials_counts_and_refuse_what_it_cannot_tell(tmp_path, job, suite):
    for task, reward, met, unscored in (("a", 0, 3, 0), ("b", 1, 1, 3), ("c", 1, 4, 0)):
        counts = {"num_rubrics": 4, "num_passed": met, "num_unscored": unscored}
        write_trial(tmp_path / "qna", task, reward, files={"verifier/evaluation_results.json": counts})

    def under(rule, folder=tmp_path / "qna"):
        return scored(folder, "--suite", suite({"name": "x", "scoring": {"rule": rule}}))["variants"][0]

    assert [under(rule)["index"]["value"] for rule in ("Binary", "RubricMean", "AllRubrics")] == [
        2 / 3,
        1.75 / 3,
        1 / 3,
    ]
    assert "1 trial got a reward of 1 with rubric items unscored" in under("Binary")["notes"][0]
    with pytest.raises(ProctorError, match="the check of tracked files"):
        under("ResolveRate")
    with pytest.raises(ProctorError, match="none of its attempts has rubric counts"):
        under("AllRubrics", job)


HEAD = "kind: BenchmarkSuite\nspec:\n  benchmarks:\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_suite_saved_on_windows_is_read(tmp_path, encoding):
    (tmp_path / "mine.yaml").write_text(HEAD + "  - name: x\n    weight: 2\n", encoding=encoding, newline="\r\n")
    name, spec = read_suite(tmp_path / "mine.yaml")
    assert (name, spec.benchmarks[0].weight) == ("mine", 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds 0 objects of kind BenchmarkSuite"),
        (HEAD + "  - {name: x, wieght: 2}", r"spec\.benchmarks\[0\]\.wieght"),
        (HEAD + "  - {name: x, weight: 0}", r"spec\.benchmarks\[0\]\.weight"),
        (HEAD + "  - {name: x, weight: 1, weight: 2}", "line 4: weight is given twice"),
        (HEAD + "  - {name: x}\n  - {name: x}", "has x twice"),
        (HEAD + "\t- name: x", "line 4"),
        ("\x00", "Save it as plain text"),
        pytest.param("#" * 9_000_000, "limit of 8 MiB", id="too large"),
    ],
)
def test_a_bad_suite_file_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "suite.yaml").write_text(text)
    with pytest.raises(ProctorError, match=message) as caught:
        read_suite(tmp_path / "suite.yaml")
    assert "suite.yaml" in str(caught.value)
