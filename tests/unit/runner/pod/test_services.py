import asyncio

import pytest

from proctor_api.plans.prepared import ComposeSettings, HealthCheck, Mount, Sandbox, Service
from proctor_api.plans.sandboxes import SandboxSettings
from proctor_api.pods import pod_layout
from proctor_runner.pod import containers
from proctor_runner.pod.services import RunningService, ServiceError, Services, becomes_healthy
from proctor_runner.sandbox.supervisor import Process
from tests.support.builders import IMAGE, a_task

QUICK = HealthCheck(command=["check"], interval_seconds=0.001, start_interval_seconds=0.001)


class ScriptedContainer:
    """Its command exits with each of `exits` in turn and then runs on. Its checks give `checks`."""

    workdir = "/"

    def __init__(self, name, events, exits, checks):
        self.name, self.events, self.exits, self.checks = name, events, list(exits), list(checks)
        self.image, self.supervisor = IMAGE.model_copy(update={"entrypoint": ["serve"]}), self

    async def tool(self, *_):
        return ""

    async def command(self, arguments):
        return arguments

    def start(self, command, output):
        self.events.append(f"start {self.name}")
        output(b"last words")
        process = Process()
        if self.exits:
            process.exit_code = self.exits.pop(0)
            process.ended.set()
        return process

    async def run(self, *_):
        self.events.append(f"check {self.name}")
        return self.checks.pop(0)

    async def kill(self, pid):
        self.events.append(f"empty {self.name}")

    async def stop(self):
        self.events.append(f"stop {self.name}")


class Project:
    def __init__(self):
        self.events, self.warnings, self.services = [], [], Services({})

    def add(self, name, exits=(), checks=(), **settings):
        container = ScriptedContainer(name, self.events, exits, checks)
        self.services.by_name[name] = RunningService(name, container, ComposeSettings(**settings), self.warnings.append)


@pytest.fixture
async def project(tmp_path):
    project = Project()
    yield project
    await project.services.stop(tmp_path)


async def test_each_service_waits_for_its_conditions(project):
    project.add("main", depends_on={"load": "completed"})
    project.add("load", exits=[0], depends_on={"db": "healthy"})
    project.add("db", checks=[1, 0], health_check=QUICK)
    await project.services.start()
    assert project.events == ["start db", "check db", "check db", "start load", "empty load", "start main"]
    assert project.warnings == []


@pytest.mark.parametrize(
    ("db", "condition", "cause"),
    [
        ({"exits": [3]}, "completed", "exited with 3"),
        ({"exits": [3], "health_check": QUICK}, "healthy", "exited with 3"),
        ({"checks": [1, 1, 1], "health_check": QUICK}, "healthy", "failed its health check 3 times"),
    ],
)
async def test_a_service_that_fails_is_named_and_nothing_starts_after_it(project, db, condition, cause):
    project.add("main", depends_on={"db": condition})
    project.add("db", **db)
    with pytest.raises(ServiceError, match=f"The service db {cause}.*last words"):
        await project.services.start()
    assert "start main" not in project.events


@pytest.mark.parametrize(("restart", "starts"), [("never", 1), ("onFailure", 2), ("always", 3)])
async def test_restarts_follow_the_policy_and_a_crash_is_reported(project, restart, starts):
    project.add("db", exits=[1, 0], restart=restart)
    service = project.services.by_name["db"]
    await service.come_up()
    if restart == "always":
        while project.events.count("start db") < starts:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    else:
        await service._ended.wait()
    assert project.events.count("start db") == starts
    assert project.warnings == ["The service db exited with 1. See services/db.log."]


async def test_the_end_of_mains_command_does_not_end_the_agent(project):
    project.add("main", exits=[0])
    await project.services.start()
    await project.services.by_name["main"].reach("completed")
    assert project.events == ["start main"]


async def test_failures_in_the_start_period_are_not_counted():
    answers = [False] * 10 + [True]

    async def passes():
        return answers.pop(0)

    assert await becomes_healthy(QUICK.model_copy(update={"start_period_seconds": 3600, "retries": 1}), passes)


async def test_a_check_that_hangs_fails():
    assert not await becomes_healthy(QUICK.model_copy(update={"timeout_seconds": 0.001}), asyncio.Event().wait)


@pytest.mark.parametrize(
    ("given", "started"),
    [
        ({}, ["entry", "cmd"]),
        ({"command": ["own"]}, ["entry", "own"]),
        ({"entrypoint": ["own"]}, ["own"]),
        ({"entrypoint": [], "command": ["own"]}, ["own"]),
        ({"entrypoint": [], "command": containers.KEEP_ALIVE}, []),
    ],
)
def test_commands_combine_as_in_docker(given, started):
    image = IMAGE.model_copy(update={"entrypoint": ["entry"], "cmd": ["cmd"]})
    assert containers.effective_image(Sandbox(image=image, compose=ComposeSettings(**given)), {}).entrypoint == started


def test_the_task_outranks_the_chart_and_the_chart_the_image():
    image = IMAGE.model_copy(update={"env": dict.fromkeys("ABC", "image"), "user": "dev", "workdir": "/app"})
    sandbox = Sandbox(image=image, compose=ComposeSettings(env={"A": "task"}, user="7:7"))
    found = containers.effective_image(sandbox, dict.fromkeys("AB", "chart"))
    assert (found.env, found.user, found.workdir) == ({"A": "task", "B": "chart", "C": "image"}, "7:7", "/app")


TASK = a_task(
    main=Sandbox(image=IMAGE, compose=ComposeSettings(host_names=["main"])),
    verifier=Sandbox(image=IMAGE),
    services=[
        Service(
            name="my_db",
            image=IMAGE,
            compose=ComposeSettings(
                host_names=["my_db"], mounts=[Mount(kind="taskFiles", source="run", target="/run.sh", is_file=True)]
            ),
        )
    ],
)


def test_closed_network_settings_are_passed_on_one_by_one_and_nothing_else_is():
    env = {
        "HTTPS_PROXY": "http://proxy.test",
        "NO_PROXY": "store.test",
        "SSL_CERT_FILE": pod_layout.CA_BUNDLE,
        "PIP_INDEX_URL": "https://index.test",
        "PROCTOR_STORE_BUCKET": "evidence",
    }

    def passed(**flags):
        return containers.passed_on(SandboxSettings(**flags), TASK, env)

    direct = "localhost,127.0.0.1,main,my_db,store.test"
    assert passed() == {}
    assert passed(use_proxy=True) == {"HTTPS_PROXY": "http://proxy.test", "NO_PROXY": direct, "no_proxy": direct}
    assert set(passed(use_ca_config_map=True).values()) == {pod_layout.CA_BUNDLE}
    assert passed(use_packages=True) == dict.fromkeys(("PIP_INDEX_URL", "UV_DEFAULT_INDEX"), "https://index.test")


def test_mounted_files_are_filled_in_place_and_the_verifier_gets_no_service_names(tmp_path):
    for name in ("main/hosts", "verifier/hosts", "service-1-my-db/hosts", "service-1-my-db/mount-0"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "run").write_text("serve")
    (tmp_path / "run").chmod(0o755)
    with (tmp_path / "service-1-my-db/mount-0").open() as mounted:
        containers.fill_files(TASK, tmp_path, tmp_path)
        assert mounted.read() == "serve"
    assert (tmp_path / "service-1-my-db/mount-0").stat().st_mode & 0o777 == 0o755
    assert (tmp_path / "main/hosts").read_text().split() == ["127.0.0.1", "main", "127.0.0.1", "my_db"]
    assert (tmp_path / "verifier/hosts").read_text() == ""
