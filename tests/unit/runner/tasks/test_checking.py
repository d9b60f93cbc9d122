import codecs
import os

import pytest

from proctor_api.plans.prepared import Needs
from proctor_api.resources.suite import VerifierSettings
from proctor_runner import limits
from proctor_runner.tasks.benchmarks import Given, check_tasks
from proctor_runner.tasks.discovery import Found
from tests.support.sources import CONFIG, IMAGE, SCRIPT, SEPARATE, write_task


def test_a_task_is_described(check):
    checked = check(
        CONFIG
        + """cpus = 0.5
        memory = "2G"
        build_timeout_sec = 100
        healthcheck = {command = "true", retries = 1, timeout_sec = 4, interval_sec = 1, start_period_sec = 7}
        [agent]
        timeout_sec = 50
        [verifier]
        timeout_sec = 20
        collect = [{command = "true", timeout_sec = 3}]
        environment = {docker_image = "tasks.test/grader", cpus = 4, build_timeout_sec = 1000}
        """
    )
    task = checked.task
    assert checked.problems == []
    assert (task.main.image.reference, task.main.needs) == (IMAGE, Needs(cpus=0.5, memory_mb=2048))
    assert (task.verifier.image.reference, task.verifier.needs) == ("tasks.test/grader", Needs(cpus=4))
    assert (task.setup_timeout_seconds, task.agent_timeout_seconds, task.verifier_timeout_seconds) == (1117, 50, 23)
    assert task.has_solution


def test_a_separate_verifier_with_no_image_of_its_own_has_the_agents(check):
    task = check(SEPARATE, {"solution/solve.sh": None}).task
    assert (task.verifier.image.reference, task.verifier_steps, task.has_solution) == (IMAGE, [], False)


@pytest.mark.parametrize(
    ("settings", "walled"),
    [
        ("", False),
        ("allow_internet = true", False),
        ("allow_internet = false", True),
        ('network_mode = "no-network"\n[agent]\nnetwork_mode = "public"', True),
        ('[agent]\nnetwork_mode = "allowlist"\nallowed_hosts = ["a.test"]', True),
        ('[verifier]\nnetwork_mode = "no-network"', True),
        ("[verifier.environment]\nallow_internet = false", True),
    ],
)
def test_any_closed_phase_needs_the_wall(check, settings, walled):
    assert check(CONFIG + settings).task.needs_wall is walled


@pytest.mark.parametrize(
    ("config", "files", "problem"),
    [
        (CONFIG + "cpus = = 1\n", {}, "task.toml line 3: Invalid value"),
        (CONFIG + 'network_mode = "closed"', {}, "task.toml: environment.network_mode: Input should be"),
        (CONFIG + 'memory = "infG"', {}, "task.toml: Harbor cannot read it"),
        (CONFIG + "cpus = 0", {}, "task.toml [environment] cpus is 0."),
        (CONFIG + "[agent]\ntimeout_sec = inf", {}, "task.toml [agent] timeout_sec is inf."),
        (b"# caf\xe9\n" + CONFIG.encode(), {}, "task.toml line 1 is not UTF-8"),
        (None, {"task.yaml": ""}, "looks like a task but has no task.toml. Turn task.yaml into one"),
        (CONFIG, {"instruction.md": None}, "the folder is missing instruction.md."),
        (CONFIG, {"instruction.md": b"\xff"}, "instruction.md line 1 is not UTF-8"),
        (CONFIG, {"tests/test.sh": None}, "the folder does not contain tests/test.sh."),
        ("", {}, "task.toml is empty"),
        ("[agent]", {}, "task.toml names no image"),
        ("[agent]", {"environment/Dockerfile": "RUN a"}, "environment/Dockerfile line 1: RUN comes before any FROM"),
        ('[environment]\ndocker_image = "--help"', {}, "'--help' is not an image reference"),
        (CONFIG + 'os = "windows"', {"tests/test.bat": ""}, "task.toml [environment] os:"),
        (CONFIG + 'tpu = {type = "v4", topology = "2x2"}', {}, "task.toml [environment] tpu:"),
        (SEPARATE + '\n[[steps]]\nname = "a"', {"steps/a/instruction.md": "A"}, "task.toml [[steps]]:"),
        (CONFIG + 'env = {A = "${B}", C = "${D:-}"}', {}, "task.toml [environment.env] A: nothing fills ${B}."),
        (CONFIG + '[solution.env]\nA = "${B}"', {}, "task.toml [solution.env] A: nothing fills ${B}."),
        (CONFIG + '[verifier.env]\nA = "${B}"', {}, "task.toml [verifier.env] A: nothing fills ${B}."),
        ('artifacts = ["/logs/artifacts/model.patch"]\n' + SEPARATE, {}, "nothing writes /logs/artifacts/model.patch"),
        ('artifacts = [{source = "/a", service = "db"}]\n' + CONFIG, {}, 'task.toml collects from the service "db"'),
        (CONFIG, {"tests/test.sh": SCRIPT.replace("\n", "\r\n")}, "tests/test.sh has CRLF line ends"),
        (CONFIG, {"pre_artifacts.sh": "true\r\n"}, "pre_artifacts.sh has CRLF line ends"),
        (CONFIG, {"solution/solve.sh": "\ufeff" + SCRIPT}, "solution/solve.sh starts with a byte order mark"),
        (CONFIG, {"tests/big": "version https://git-lfs.github.com/spec/v1\n"}, "tests/big is a Git LFS pointer"),
        (CONFIG, {os.fsdecode(b"caf\xe9"): ""}, "caf\\udce9: the name is not UTF-8"),
    ],
)
def test_what_cannot_run_is_refused_by_name(check, config, files, problem):
    (only,) = check(config, files).problems
    assert only.startswith(problem)


def test_all_problems_of_a_task_come_at_once(check):
    assert len(check("[environment]\nenv = {A = '${B}'}\ncpus = -1", {"tests/test.sh": "true\r\n"}).problems) == 4


@pytest.mark.parametrize("files", [{"pre_artifacts.sh": SCRIPT}, {"instruction.md": "Save it as model.patch."}])
def test_a_patch_that_something_writes_is_fine(check, files):
    assert check('artifacts = ["/logs/artifacts/model.patch"]\n' + SEPARATE, files).problems == []


def test_the_steps_times_add_up(check):
    steps = '[[steps]]\nname = "a"\n[[steps]]\nname = "b"\nagent.timeout_sec = 5\nverifier.timeout_sec = 7\n'
    files = {"steps/a/instruction.md": "A", "steps/b/instruction.md": "B", "steps/b/solution/notes": ""}
    task = check(CONFIG + "[agent]\ntimeout_sec = 10\n[verifier]\ntimeout_sec = 1\n" + steps, files).task
    assert (task.step_names, task.agent_timeout_seconds, task.verifier_timeout_seconds) == (["a", "b"], 15, 607)
    assert not task.has_solution


def test_gpus_are_read(check):
    assert check(CONFIG + 'gpus = 2\ngpu_types = ["H100"]').task.main.needs == Needs(gpus=2, gpu_types=["H100"])


JUDGED = CONFIG + '[verifier.env]\nKEY = "${OPENAI_API_KEY}"\nLEVEL = "${STRICTNESS}"\n'


@pytest.mark.parametrize(
    ("given", "unfilled"),
    [
        ({}, ["KEY", "LEVEL"]),
        ({"model": {"name": "openai/judge"}}, ["LEVEL"]),
        ({"model": {"name": "anthropic/judge"}, "env": {"STRICTNESS": "2"}}, ["KEY"]),
        ({"model": {"name": "openai/judge"}, "env": {"LEVEL": "2"}}, []),
    ],
)
def test_the_benchmark_fills_the_verifiers_templates(check, given, unfilled):
    problems = check(JUDGED, given=Given(VerifierSettings.model_validate(given))).problems
    assert [problem.split()[2].rstrip(":") for problem in problems] == unfilled


def test_crlf_is_left_alone_where_it_may_be_the_point(check):
    assert check(files={"environment/fix-me.sh": "true\r\n", "tests/fixtures/a.sh": "true\r\n"}).problems == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_task_as_people_save_it_is_the_same_task(check, encoding):
    clean = check().task
    saved = {
        "instruction.md": codecs.BOM_UTF8 + b"Do it.\r\n",
        ".DS_Store": "x",
        "tests/._test.sh": b"\x00\x05\x16\x07",
        ".git/HEAD": "x",
    }
    assert check(CONFIG.replace("\n", "\r\n").encode(encoding), saved).task == clean


@pytest.mark.parametrize("target", ["/etc/hostname", "../../other", "../../task/task.toml", "up/../../other"])
def test_a_link_that_leaves_the_task_is_refused(check, tmp_path, target):
    write_task(tmp_path / "task")
    (tmp_path / "task/tests/up").symlink_to("..")
    (tmp_path / "task/tests/link").symlink_to(target)
    assert check().problems == ["tests/link: a link must stay inside the task. Put the file itself in its place."]


def test_a_task_over_the_limit_is_refused(check, monkeypatch):
    monkeypatch.setattr(limits, "TASK_BYTES", 1000)
    (problem,) = check(files={"big": "x" * 1001}).problems
    assert problem.endswith("Move large data into its image.")


@pytest.mark.parametrize(("name", "fine"), [("install-windows-3.11", True), ("x" * 128, True), ("a b", False)])
def test_names(tmp_path, name, fine):
    (checked,) = check_tasks([Found(name, write_task(tmp_path / name))])
    assert (checked.problems == []) is fine


@pytest.mark.parametrize(
    ("settings", "closed"),
    [
        ("", False),
        ('[agent]\nnetwork_mode = "no-network"', False),
        ("allow_internet = false", True),
        ('network_mode = "allowlist"\nallowed_hosts = ["a.test"]\n[agent]\nnetwork_mode = "public"', True),
    ],
)
def test_only_a_closed_baseline_is_recorded_as_a_closed_setup(check, settings, closed):
    assert check(CONFIG + settings).task.model_dump(exclude_defaults=True).get("closedSetup") is (closed or None)


@pytest.mark.parametrize(
    ("body", "broken"),
    [
        ("cd /app\r\ntrue\r\n", True),
        ("cat <<EOF\r\na\r\nEOF\r\n", True),
        ("cat <<'EOF' > a.csv\n" + "a,b\r\n" * 20 + "EOF\n", False),
        ("cd /app\necho 'a\r\nb'\n", False),
    ],
)
def test_crlf_below_the_first_line_counts_unless_it_is_data(check, body, broken):
    problems = check(files={"tests/test.sh": "#!/bin/sh\n" + body}).problems
    assert ["tests/test.sh has CRLF" in problem for problem in problems] == [True] * broken
