import json
import shutil
from pathlib import Path

import pytest

from proctor_api.errors import ProctorError
from proctor_scorer.sources.harbor_jobs.folders import find_jobs_and_runs
from tests.unit.scorer.samples import by_name, proctor, scored, write_trial


def only(*arguments):
    (row,) = scored(*arguments)["variants"]
    return row


def means(row, *names):
    return [row["efficiency"][name]["mean"] for name in names]


def raised(kind):
    return {"exception_info": {"exception_type": kind}}


def test_the_verifier_decides_and_errors_stay_in_the_denominator(tmp_path):
    write_trial(tmp_path, "a", **raised("AgentTimeoutError"))
    write_trial(tmp_path, "b", 0, **raised("NonZeroAgentExitCodeError"))
    write_trial(tmp_path, "c", 0.9)
    for task, kind in (
        ("d", "VerifierTimeoutError"),
        ("e", "EnvironmentStartTimeoutError"),
        ("f", "AgentTimeoutError"),
    ):
        write_trial(tmp_path, task, verifier_result=None, **raised(kind))
    row = only(tmp_path)
    assert (row["name"], row["index"]["value"], row["benchmarks"][0]["rule"]) == ("coder/large", 1 / 6, "Binary")
    assert {(tally["outcome"], tally["cause"]) for tally in row["zeros"]} == {
        ("Graded", "AgentCrashed"),
        ("Graded", "Failed"),
        ("VerifierError", "VerifierTimeoutError"),
        ("InfrastructureError", "EnvironmentStartTimeoutError"),
        ("AgentError", "AgentTimeoutError"),
    }
    assert means(row, "costUsd", "agentSeconds", "taskSeconds", "setupSeconds") == [None, 60, 80, 10]


def test_each_data_set_is_a_benchmark_even_across_jobs_and_tasks_weigh_the_same(tmp_path):
    for task, reward in (("a", 1), ("a", 1), ("a", 1), ("b", 0)):
        write_trial(tmp_path / "first job", task, reward, dataset="big")
    write_trial(tmp_path / "second job", "a", dataset=None)
    row = only(tmp_path / "first job", tmp_path / "second job")
    assert [(item["name"], item["passAt1"]["value"]) for item in row["benchmarks"]] == [("adhoc", 1), ("big", 0.5)]
    assert (row["index"]["value"], row["publishable"]) == (0.75, True)
    assert only(tmp_path)["index"] == row["index"]


def test_two_efforts_are_two_rows(tmp_path):
    for effort, reward in (("high", 1), ("low", 0)):
        write_trial(tmp_path, reward=reward, agent={"kwargs": {"effort": effort, "turns": 9}})
    write_trial(tmp_path, reward=0, agent={"kwargs": {"turns": 9}})
    assert {name: row["index"]["value"] for name, row in by_name(scored(tmp_path)).items()} == {
        "coder/large,effort=high": 1,
        "coder/large,effort=low": 0,
        "coder/large": 0,
    }


@pytest.mark.parametrize(
    ("other", "rows"),
    [
        ({"env": {"MAX_THINKING_TOKENS": "9"}}, 2),
        ({"model_name": "other/large"}, 2),
        ({"kwargs": {"thinking": False}}, 2),
        ({"env": {"ACME_API_KEY": "hunter2"}, "kwargs": {"api_key": "hunter2"}}, 1),
        ({"kwargs": {"thinking_token_budget": 1024}}, 2),
        ({"env": {"TOKEN_LIMIT": "32000"}}, 2),
        ({"kwargs": {"accessToken": "hunter2", "password": 1234}}, 1),
        ({"mcp_servers": [{"url": "https://tools.test/?api_key=hunter2"}]}, 2),
        ({"skills": [], "base_url": None, "n_concurrent": 4}, 1),
        ({"env": {"DATABASE": "hunter2"}, "base_url": "https://me:hunter2@models.test"}, 2),
    ],
)
def test_a_variant_is_what_can_change_behaviour_and_shows_no_secret(tmp_path, other, rows):
    write_trial(tmp_path)
    write_trial(tmp_path, agent=other)
    results = scored(tmp_path)
    assert len(by_name(results)) == rows
    assert "hunter2" not in json.dumps(results)


def test_reported_versions_stay_one_row_which_says_so(tmp_path):
    agent = {"name": None, "import_path": "mine.agent:Mine", "model_name": None}
    for version in ("dev", "0.2"):
        write_trial(tmp_path, agent=agent, agent_info={"name": "mine", "version": version})
    row = only(tmp_path)
    assert (row["name"], row["agentVersions"]) == ("mine", ["0.2", "dev"])
    assert "2 versions of the agent" in row["notes"][0]


def test_tokens_come_from_the_result_and_then_from_the_trajectory(tmp_path):
    final = {"total_cached_tokens": 700, "total_cost_usd": 9, "extra": {"total_cache_creation_input_tokens": 200}}
    recorded = {"n_input_tokens": 1000, "n_cache_tokens": None, "n_output_tokens": 50, "cost_usd": 0.5}
    write_trial(tmp_path, "a", agent_result=recorded, files={"agent/trajectory.json": {"final_metrics": final}})
    write_trial(tmp_path, "b", agent_result=dict.fromkeys(recorded, 0), files={"agent/trajectory.json": "broken"})
    row = only(tmp_path)
    names = ("costUsd", "inputTokens", "cacheReadTokens", "cacheWriteTokens", "reasoningTokens", "outputTokens")
    assert means(row, *names) == [0.5, 100, 700, 200, None, 50]
    assert (row["efficiency"]["inputTokens"]["attempts"], row["usageSource"]) == (1, "Trajectory")


def test_the_steps_of_a_task_are_summed(tmp_path):
    def step(name, minute, cost):
        times = {"started_at": f"2026-01-01T00:0{minute}:00Z", "finished_at": f"2026-01-01T00:0{minute}:20Z"}
        usage = {"n_input_tokens": 10, "n_output_tokens": 1, "cost_usd": cost}
        return {"step_name": name, "agent_result": usage, "agent_execution": times, "verifier": times}

    write_trial(
        tmp_path,
        agent_result=None,
        agent_execution=None,
        verifier=None,
        step_results=[step("a", 1, 2), step("b", 3, None)],
    )
    assert means(only(tmp_path), "inputTokens", "costUsd", "agentSeconds", "taskSeconds") == [20, None, 40, 140]


def truncate(folder, *names):
    for name in names:
        (folder / name).write_text('{"task_na')


def empty(folder):
    shutil.rmtree(folder)
    folder.mkdir()


def leave_only_a_log_and_a_look_alike(folder):
    empty(folder)
    (folder / "trial.log").touch()
    write_trial(folder / "artifacts", "planted")


def never_end(folder):
    result = json.loads((folder / "result.json").read_text())
    (folder / "result.json").write_text(json.dumps(result | {"finished_at": None}))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "result.json").unlink(), "UnfinishedTrial"),
        (lambda folder: truncate(folder, "result.json"), "DamagedTrial"),
        (lambda folder: (folder / "result.json").write_text("[" * 10_000), "DamagedTrial"),
        (lambda folder: truncate(folder, "result.json", "config.json"), "DamagedTrial"),
        (empty, "UnfinishedTrial"),
        (leave_only_a_log_and_a_look_alike, "UnfinishedTrial"),
        (never_end, "UnfinishedTrial"),
    ],
)
def test_a_damaged_trial_is_named_and_is_an_error_of_its_task(tmp_path, damage, cause):
    task = "acme/a-task-whose-name-is-cut-in-its-folders-name"
    write_trial(tmp_path, "acme/other")
    write_trial(tmp_path, task)
    damage(folder := write_trial(tmp_path, task))
    results = scored(tmp_path)
    (row,) = results["variants"]
    assert (row["index"]["value"], row["tasks"], row["attempts"], row["publishable"]) == (0.75, 2, 3, False)
    assert [(problem["attempt"], problem["cause"]) for problem in results["problems"]] == [(folder.name, cause)]
    assert folder.name in proctor("score", tmp_path)


def test_a_trial_of_no_known_variant_counts_against_all_that_it_may_belong_to(tmp_path):
    write_trial(tmp_path)
    write_trial(tmp_path, agent={"name": "other"})
    empty(folder := write_trial(tmp_path))
    rows = by_name(scored(tmp_path))
    assert sorted(rows) == ["coder/large", "other/large", "unknown"]
    assert all(folder.name in row["unpublishableReasons"][0] for row in rows.values())


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"started_at": None, "finished_at": None}, "There is no date on 1 trial"),
        ({"task_checksum": "edited"}, "1 task ran in more than one version: set/task."),
        ({"config": {"timeout_multiplier": 1.0, "agent_timeout_multiplier": 2.0}}, ": agent_timeout_multiplier=2."),
    ],
)
def test_the_gate_holds_for_jobs(tmp_path, fields, reason):
    write_trial(tmp_path)
    write_trial(tmp_path, **fields)
    row = only(tmp_path)
    (given,) = row["unpublishableReasons"]
    assert reason in given
    assert row["index"]["value"] == 1


def test_trials_that_a_job_lacks_or_retried_are_disclosed(tmp_path):
    write_trial(tmp_path)
    (tmp_path / "result.json").write_text('{"n_total_trials": 3, "stats": {"n_retries": 2}}')
    row = only(tmp_path)
    assert "planned 3 trials and holds 1" in row["unpublishableReasons"][0]
    assert "Harbor discarded 2 tries" in row["notes"][0]


def test_a_variant_that_ran_less_of_the_job_is_not_ranked(tmp_path):
    for task in "ab":
        write_trial(tmp_path, task, 0)
    write_trial(tmp_path, "a", agent={"name": "partial"})
    rows = by_name(scored(tmp_path))
    # That leaves the other with nobody to beat.
    standings = [(rows[name]["publishable"], rows[name]["rank"]) for name in ("coder/large", "partial/large")]
    assert standings == [(True, None), (False, None)]
    assert rows["partial/large"]["unpublishableReasons"] == ["Only 1 of 2 tasks ran."]


def test_jobs_of_different_versions_of_a_task_are_not_pooled(tmp_path):
    write_trial(tmp_path / "june")
    write_trial(tmp_path / "july", reward=0, task_checksum="edited")
    results = scored(tmp_path / "june", tmp_path / "july")
    assert list(by_name(results)) == ["coder/large@june", "coder/large@july"]
    assert "the digests differ" in results["mismatches"][0]


def test_a_trial_counts_once_however_often_it_is_named_linked_or_copied(tmp_path):
    write_trial(tmp_path / "job")
    shutil.copytree(tmp_path / "job", tmp_path / "copy")
    (tmp_path / "job" / "loop").symlink_to(tmp_path)
    assert only(tmp_path, tmp_path / "job", tmp_path / "copy")["attempts"] == 1


def test_an_old_layout_with_strays_and_a_byte_order_mark_is_read(tmp_path):
    for task, reward in (("a", 1), ("b", 0)):
        folder = write_trial(tmp_path / task, task, reward).rename(tmp_path / task / "agent-coder__-")
        (folder / "config.json").unlink()
        (folder / "result.json").write_bytes(b"\xef\xbb\xbf" + (folder / "result.json").read_bytes())
    (tmp_path / "plots").mkdir()
    (tmp_path / "__MACOSX" / "a__1234567").mkdir(parents=True)
    row = only(tmp_path)
    assert (row["index"]["value"], row["attempts"], row["publishable"]) == (0.5, 2, True)


@pytest.mark.parametrize("result", [None, '{"n_total_trials": 3}', "not JSON"])
def test_a_folder_with_no_trials_is_an_error(tmp_path, result):
    if result:
        (tmp_path / "result.json").write_text(result)
    with pytest.raises(ProctorError, match=r"holds no (readable )?trials"):
        scored(tmp_path)


def test_a_file_past_the_limit_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("proctor_api.reading.files.FILE_LIMIT_MIB", 1)
    write_trial(tmp_path, files={"agent/trajectory.json": "x" * 2**20})
    with pytest.raises(ProctorError, match=r"trajectory\.json is larger than the limit of 1 MiB"):
        scored(tmp_path)


def test_an_effort_that_the_sandboxs_variables_set_is_another_row(tmp_path):
    for effort in ("high", "low"):
        write_trial(tmp_path, config={"environment": {"env": {"EFFORT": effort}}})
    assert len(scored(tmp_path)["variants"]) == 2


def test_a_providers_outage_is_no_wrong_answer(tmp_path):
    write_trial(tmp_path, "a", 1, **raised("ApiRateLimitError"))
    write_trial(tmp_path, "b", 0, **raised("ApiRateLimitError"))
    write_trial(tmp_path, "c", 0, **raised("ContextWindowExceededError"))
    write_trial(tmp_path, "d", verifier_result=None, **raised("ContextWindowExceededError"))
    row = only(tmp_path)
    assert (row["index"]["value"], row["publishable"]) == (0.25, False)
    assert [tuple(tally.values()) for tally in row["zeros"]] == [
        ("AgentError", "ContextWindowExceededError", 1),
        ("Graded", "ContextWindowExceededError", 1),
        ("InfrastructureError", "ApiRateLimitError", 1),
    ]


def test_a_renamed_copy_and_a_copy_of_an_unfinished_trial_count_once(tmp_path):
    job = tmp_path / "job"
    shutil.copytree(write_trial(job), job / "task copy")
    (write_trial(job, config={"job_id": "1", "trial_name": "task__2"}) / "result.json").unlink()
    shutil.copytree(job, tmp_path / "backup")
    row = only(tmp_path)
    assert (row["attempts"], row["index"]["value"]) == (2, 0.5)


def test_a_job_without_digests_says_so_and_hides_no_difference_between_others(tmp_path):
    for name, reward, checksum in (("old", 1, None), ("june", 0, "a"), ("july", 0, "b")):
        write_trial(tmp_path / name, reward=reward, agent={"name": name}, task_checksum=checksum)
    results = scored(tmp_path)
    assert [row["rank"] for row in results["variants"]] == [None] * 3
    assert "the digests differ" in results["mismatches"][0]
    assert results["sharedTasks"]["tasks"] == 0
    assert "matched by name alone" in by_name(results)["old/large"]["notes"][0]


@pytest.mark.parametrize(
    "fields", [{"config": {"extra_instructions": ["Hint"]}}, {"agent": {"kwargs": {"prompt_template_path": "p.j2"}}}]
)
def test_another_prompt_is_named(tmp_path, fields):
    write_trial(tmp_path)
    write_trial(tmp_path, reward=0, **fields)
    (mismatch,) = scored(tmp_path)["mismatches"]
    assert "differed in the prompt: changed by" in mismatch


def test_a_folder_that_may_not_be_entered_is_named(tmp_path, monkeypatch):
    def refuse(path, **options):
        raise PermissionError(13, "Permission denied", str(path))

    write_trial(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "exists", refuse)
        with pytest.raises(ProctorError, match=r"Cannot read .*Permission denied"):
            find_jobs_and_runs(tmp_path)


def test_no_answer_is_no_fault_of_a_rubrics_verifier(tmp_path):
    counts = {"num_rubrics": 2, "num_passed": 2, "num_unscored": 0}
    write_trial(tmp_path, "judged", files={"verifier/evaluation_results.json": counts})
    write_trial(tmp_path, "silent", 0, files={"agent/trajectory.json": {}})
    write_trial(tmp_path, "unjudged", 0, files={"agent/answer.txt": "An answer"})
    suite = {"kind": "BenchmarkSuite", "spec": {"benchmarks": [{"name": "set", "scoring": {"rule": "AllRubrics"}}]}}
    (tmp_path / "suite.yaml").write_text(json.dumps(suite))
    zeros = only(tmp_path, "--suite", tmp_path / "suite.yaml")["zeros"]
    assert [tuple(tally.values()) for tally in zeros] == [("Graded", "Failed", 1), ("VerifierError", "NoRubric", 1)]


@pytest.mark.parametrize(("used", "is_noted"), [("huge", True), ("large-20260101", False), (None, False)])
def test_an_agent_that_used_another_model_than_its_rows_is_noted(tmp_path, used, is_noted):
    write_trial(tmp_path, files={"agent/trajectory.json": {"steps": [{"model_name": used}]}})
    assert any("set to large, but the trajectory names only" in note for note in only(tmp_path)["notes"]) == is_noted
