"""Tasks that `proctor tasks init` and `proctor tasks mine` make, on the cluster."""

import shutil
import signal
import uuid

import pytest

from proctor_cli.local import programs
from tests.e2e.support.commands import Shell
from tests.e2e.support.lab import Lab, command_agent, manifest
from tests.support.histories import make_shop
from tests.support.sources import commit, write, write_task

# No Python, no git, and not even awk.
BARE = """\
FROM scratch
COPY busybox /bin/
RUN ["/bin/busybox", "sh", "-c", "/bin/busybox --install -s /bin && mkdir -m 1777 /tmp && rm /bin/awk /bin/find"]
"""
PYTHON = """\
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
RUN apt-get update && apt-get install --yes --no-install-recommends git python3
"""
WRITER = """\
grep -q 'def discounted' && test -f shop.py &&
  echo "Customers have vouchers now, and the shop must take them off the total without ever going below zero." \\
  >/logs/artifacts/prompt.md
"""


@pytest.fixture(scope="module")
def proctor(cluster):
    lab = Lab(cluster)
    yield Shell(lab)
    lab.clean_up()


@pytest.fixture(scope="module")
def python_image(cluster, tmp_path_factory):
    return cluster.build_image(write(tmp_path_factory.mktemp("python"), {"Dockerfile": PYTHON}), "python-and-git")


def check(proctor, folder, code):
    report = proctor.json("check", folder, "--parallelism=3", "--reserve=0.1", code=code)
    suite = proctor.lab.get("evalrun", report["run"])["spec"]["suite"]
    proctor.lab.kubectl("delete", f"evalrun/{report['run']}", f"benchmarksuite/{suite}")
    return report


def test_cheats_pass_a_task_that_is_graded_in_place_and_not_one_of_ours(proctor, cluster, tmp_path):
    shutil.copy(
        next(place for place in programs.BUSYBOX_PLACES if place.exists()),
        write(tmp_path / "image", {"Dockerfile": BARE}),
    )
    image, repository = cluster.build_image(tmp_path / "image", "bare"), tmp_path / "repository"
    commit(write(repository, {"answer": "41", "old": "", "tests/a.sh": ""}))
    test = "grep -x 42 answer\ntest ! -e old -a -x tool\necho 1..1; echo ok 1 answer\n"
    solution = commit(write(repository, {"answer": "42", "old": None, "tool": "#!/bin/sh", "tests/a.sh": test}))
    options = {"repo": repository, "solution": solution, "image": image, "test": "sh -e tests/a.sh"}
    options["prompt"] = write(tmp_path, {"prompt.md": uuid.uuid4().hex}) / "prompt.md"
    proctor("tasks", "init", tmp_path / "tasks/ours", *(f"--{name}={value}" for name, value in options.items()))
    in_place = {
        "environment/tests/a.sh": "grep -x 42 answer",
        "tests/test.sh": "#!/bin/sh\nsh tests/a.sh && won=1\necho ${won:-0} >/logs/verifier/reward.txt\nsleep 1\n",
        "solution/solve.sh": "#!/bin/sh\necho 42 >answer\n",
    }
    write_task(tmp_path / "tasks/in-place", f'[environment]\ndocker_image = "{image}"\nworkdir = "/app"\n', in_place)

    report = check(proctor, tmp_path / "tasks", code=7)

    assert report["solutionFails"] + report["nothingPasses"] + report["unchecked"] == []
    passed = [(each["task"], each["variant"].split("-")[1]) for each in report["cheatPasses"]]
    assert passed == [("in-place", "reward"), ("in-place", "tests")]


def test_mining_survives_an_interruption_and_its_tasks_are_sound(proctor, python_image, tmp_path):
    shop, tasks = make_shop(tmp_path / "shop"), tmp_path / "tasks"
    proctor.lab.apply(manifest("AgentVariant", "scribe", command_agent(WRITER)))
    mine = ("tasks", "mine", shop, "-o", tasks, "--image", python_image, "--writer=scribe", "--budget=1")
    with proctor.start(*mine) as process:
        assert any("mine-proof-" in line for line in process.stdout), process.stderr.read()
        process.send_signal(signal.SIGINT)
        process.wait()

    done = proctor(*mine)

    assert "This run is there already" in done.stderr
    assert "Kept 2 and dropped 1." in done.stdout
    ship, vouchers = sorted(tasks.glob("2025-*"))
    assert 'prompt = "thin"' in (ship / "task.toml").read_text()
    assert (vouchers / "instruction.md").read_text().startswith("Customers have vouchers now")
    assert "mine-" not in proctor.lab.kubectl("get", "evalruns,benchmarksuites", "-o", "name")
    assert check(proctor, vouchers, code=0)["sound"]


def test_a_set_up_that_fails_shows_its_log(proctor, python_image, tmp_path):
    options = ("-o", tmp_path / "tasks", "--image", python_image, "--setup", "echo no such | tr a-z A-Z; exit 3")
    done = proctor("tasks", "mine", make_shop(tmp_path / "shop"), *options, code=1)
    assert "Give another --setup or --image" in done.stdout
    assert "NO SUCH" in done.stdout
