"""Verifiers that run no test, and reward files that need reading, in real sandboxes."""

import json

import pytest

from tests.e2e.support.lab import OBEDIENT, Lab, until
from tests.e2e.support.tasks import demo_image, write_task

REWARD = "/logs/verifier/reward"
CLONE = "git clone -q https://checkers.invalid/lint.git /tmp/lint"
CHECK = f"if lint /app; then echo 1; else echo 0; fi >{REWARD}.txt"
WORDS = "curl: (6) Could not resolve host: checkers.invalid\ntest.sh: line 3: uvx: command not found"
TASKS = {
    "never-downloads": {"instruction": "git config --global user.name agent", "test": f"{CLONE}\n{CHECK}"},
    "offline": {"test": f"{CLONE}\n{CHECK}", "environment": 'network_mode = "no-network"'},
    # Two runs and the pause between them take longer than the verifier's limit.
    "downloads-later": {
        "test": f"sleep 12; if [ -e /tmp/tried ]; then lint() {{ :; }}; else touch /tmp/tried; {CLONE}; fi\n{CHECK}",
        "verifier": "timeout_sec = 25",
    },
    "fails-at-first": {
        "test": f"{CLONE}; [ -e /tmp/tried ] && echo 1 >{REWARD}.txt && exit; touch /tmp/tried\n"
        f"echo '1 failed in 0.1s'; echo 0 >{REWARD}.txt"
    },
    "sabotaged": {"instruction": "echo 127.0.0.1 checkers.invalid >>/etc/hosts", "test": f"{CLONE}\n{CHECK}"},
    "misdirected": {
        "instruction": "git config --global url.https://elsewhere.invalid/.insteadOf https://checkers.invalid/",
        "test": f"{CLONE}\n{CHECK}",
    },
    "only-words": {"instruction": f"echo '{WORDS}' >/tmp/said", "test": f"cat /tmp/said; echo 0 >{REWARD}.txt"},
    "with-details": {
        "test": f"""echo 1 >{REWARD}.txt; echo '{{"reward": 1, "log": ["ok"], "by": "me"}}' >{REWARD}.json"""
    },
    "bare-number": {"test": f"echo 1 >{REWARD}.json"},
}


@pytest.fixture(scope="module")
def lab(cluster):
    lab = Lab(cluster)
    yield lab
    lab.clean_up()


def start(lab, folder, name, tasks, **run):
    image = demo_image(lab.cluster)
    for task, parts in tasks.items():
        write_task(folder / task, image, **{"instruction": "true"} | parts)
    return lab.start(name, folder, {"obedient": OBEDIENT}, **run)


@pytest.fixture(scope="module")
def run(lab, tmp_path_factory):
    return start(lab, tmp_path_factory.mktemp("tasks"), "verifiers", TASKS).finish()


@pytest.mark.parametrize(
    ("task", "cause", "reward", "repeats"),
    [
        ("never-downloads", "TestsNotRun", None, 2),
        ("offline", "TestsNotRun", None, 0),
        ("downloads-later", None, 1, 1),
        ("fails-at-first", None, 0, 0),
        ("sabotaged", None, 0, 0),
        ("misdirected", None, 0, 0),
        ("only-words", None, 0, 0),
        ("with-details", None, 1, 0),
        ("bare-number", None, 1, 0),
    ],
)
def test_each_verifier_has_its_outcome_and_is_repeated_only_after_a_failed_download(run, task, cause, reward, repeats):
    record = run.record("obedient", task)
    assert (record["outcome"], record["cause"]) == ("VerifierError" if cause else "Graded", cause), record["message"]
    assert (record["reward"], sum("was discarded" in warning for warning in record["warnings"])) == (reward, repeats)


def test_they_count_toward_the_error_share_and_no_agent_runs_again(run):
    assert (run.status["attempts"]["verifierErrors"], len(run.records())) == (2, len(TASKS))
    assert run.lab.condition("evalrun", run.name, "Publishable")["status"] == "False"


def test_several_numbers_stall_the_run_and_the_suites_key_scores_what_was_paid_for(lab, tmp_path):
    several = {"test": f"""echo '{{"correct": 1, "style": 0.25}}' >{REWARD}.json"""}
    steps = {
        "verifier": '[[steps]]\nname = "one"\nmin_reward = 1\n[[steps]]\nname = "two"',
        "files": {f"steps/{step}/instruction.md": "true" for step in ("one", "two")},
    }
    run = start(lab, tmp_path, "keys", {"a": several | steps, "b": several}, parallelism=1)
    assert "scoring.rewardKey" in run.wait_for_reason("AmbiguousReward")
    until(lambda: not run.pods(), "the first attempt's Pod to go")
    assert len(run.records()) == 1
    patch = [{"op": "add", "path": "/spec/benchmarks/0/scoring", "value": {"rewardKey": "correct"}}]
    lab.kubectl("patch", "benchmarksuite", "keys", "--type=json", "-p", json.dumps(patch))
    (result,) = run.finish().status["results"]
    assert (result["index"]["value"], run.status["attempts"]["graded"], len(run.records())) == (1, 2, 2)
    assert run.record("obedient", "b")["outcome"] == "Graded"


def test_first_attempts_that_run_no_test_stall_the_run_until_they_are_regraded(lab, tmp_path):
    # The regrade's Pod stands for a network that has been mended.
    broken = {
        "test": f"if [[ $HOSTNAME = *regrade* ]]; then lint() {{ :; }}; else {CLONE}; fi\n{CHECK}",
        "environment": 'network_mode = "no-network"',
        "verifier": 'environment_mode = "separate"',
    }
    sound = {"test": f"echo 1 >{REWARD}.txt"}
    run = start(lab, tmp_path, "stalls", dict.fromkeys("abc", broken) | {"d": sound}, parallelism=1)
    assert "checkers.invalid" in run.wait_for_reason("TestsNotRun")
    assert len(run.records()) == 3
    run.edit(repairs=[{"name": "mended", "action": "Regrade"}])
    assert (run.finish().status["results"][0]["index"]["value"], len(run.records())) == (1, 4)
