"""The commands about runs, as a user drives them. tests/acceptance/test_commands.py has the longer stories."""

import json
import signal
import subprocess
import uuid

import pytest
import yaml

from tests.e2e.support.commands import Shell
from tests.e2e.support.lab import Lab, Run, command_agent, manifest
from tests.e2e.support.tasks import build_image, write_task

UPSIDE_DOWN = "echo checked; [ -f /app/done ] && echo 0 >/logs/verifier/reward.txt || echo 1 >/logs/verifier/reward.txt"
NOISY = r"printf '\033]0;title\007[bold]working\n'; sleep 600"


@pytest.fixture(scope="module")
def proctor(cluster):
    return Shell(Lab(cluster))


@pytest.fixture(scope="module")
def checked(proctor, cluster, tmp_path_factory):
    """The finished check of a folder whose one task is wrong both ways."""
    folder, lab = tmp_path_factory.mktemp("commands"), proctor.lab
    image = build_image(cluster, folder / "image", "base")
    write_task(folder / "own" / "upside-down", image, instruction=uuid.uuid4().hex, test=UPSIDE_DOWN)
    report = proctor.json("check", folder / "own", "--no-cheats", code=7)
    suite = lab.get("evalrun", report["run"])["spec"]["suite"]
    yield report | {"suite": suite}
    lab.kubectl("delete", "--ignore-not-found", f"evalrun/{report['run']}", f"benchmarksuite/{suite}")


def test_a_check_names_the_unsound_task_and_its_run_outlives_the_evalrun(proctor, checked):
    assert [task["task"] for task in checked["solutionFails"] + checked["nothingPasses"]] == ["upside-down"] * 2
    proctor.lab.kubectl("delete", "evalrun", checked["run"])

    results = proctor.json("results", checked["run"])
    assert {row["name"]: row["index"]["value"] for row in results["variants"]} == {"oracle": 0, "nop": 1}
    rows = proctor("attempts", checked["run"], "--cause", "failed").stdout.splitlines()[1:]
    assert [row.split()[:3] for row in rows] == [["oracle/own/upside-down/1", "0", "1"]]
    logs = proctor("logs", checked["run"], "oracle")
    assert "==> verifier/test-stdout.txt <==\nchecked\n" in logs.stdout
    assert "Graded, with reward 0" in logs.stderr


def test_a_run_from_a_file_is_started_once_watched_read_live_and_cancelled(proctor, checked, tmp_path, request):
    lab, file = proctor.lab, tmp_path / "run.yaml"
    objects = [
        manifest("EvalRun", "noisy", {"suite": checked["suite"], "variants": ["noisy"]}),
        manifest("AgentVariant", "noisy", command_agent(NOISY)),
    ]
    file.write_text(yaml.safe_dump_all(objects))
    request.addfinalizer(lambda: lab.kubectl("delete", "--ignore-not-found", "evalrun/noisy", "agentvariant/noisy"))
    started = proctor("run", "-f", file, "--attempts", 2, "--parallelism", 1, "--budget", 9)
    assert started.stderr.splitlines() == ["agentvariant/noisy created", "evalrun/noisy created"]
    run = Run(lab, "noisy")

    objects[1]["spec"] = command_agent("true")
    refused = proctor("run", "-f", "-", "--attempts", 2, stdin=yaml.safe_dump_all(objects), code=1)
    assert "AgentVariant noisy exists, and differs in agent" in refused.stderr
    assert lab.get("agentvariant", "noisy")["spec"]["agent"]["command"] == NOISY

    with proctor.start("watch", "noisy") as watch:
        line = next(line for line in watch.stdout if "Running" in line)
        watch.send_signal(signal.SIGINT)
        assert watch.wait() == 130
    assert "0/2 attempts, budget $9.00" in line

    with proctor.start("logs", "noisy", "upside-down/1", "--follow") as logs:
        line = next(line for line in logs.stdout if "working" in line)
        assert line.endswith("\\x1b]0;title\\x07[bold]working\n")
        assert run.status["phase"] == "Running"
        # As kubectl's plugin, with the namespace after the command.
        plugin = ["kubectl", "proctor", "cancel", "noisy", "-n", lab.namespace]
        subprocess.run(plugin, env=proctor.env, check=True)
        assert "Cancelled" in logs.communicate()[1]

    ended = proctor.json("watch", "noisy", code=5)
    assert (ended["metadata"]["uid"], ended["status"]["phase"]) == (run.uid, "Cancelled")
    assert not json.loads(run.text("results.json"))["variants"][0]["publishable"]
