import json
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from proctor_runner.images.needed import builds_of, images_of
from proctor_runner.tasks.push import push_tasks
from tests.support.sources import CONFIG, IMAGE, write, write_task

DOCKERFILE = {"environment/Dockerfile": f"FROM {IMAGE}\nRUN make\n"}
CHART = {"buildRepository": "built.test/tasks"}
NO_IMAGE = "[environment]\n"


@pytest.fixture
def ask(prepare, store, tmp_path):
    """Prepare tasks, each given as its task.toml and its files."""

    def run(request=CHART, spec=None, **tasks):
        for name, (config, files) in tasks.items():
            write_task(tmp_path / "tasks" / name, config, DOCKERFILE | files)
        push_tasks(store, tmp_path / "tasks", "sources/tasks")
        return prepare({"source": {"s3": {"prefix": "sources/tasks"}}}, request=request, **(spec or {}))

    return run


def test_a_missing_image_is_ordered_and_once_it_is_there_it_is_pinned(ask, registry):
    reply, _ = ask(a=(NO_IMAGE + "build_timeout_sec = 77", {}))
    (order,) = reply.builds
    assert (reply.problems, reply.suite_digest, order.task, order.build.timeout_seconds) == ([], None, "a", 77)
    assert order.image.startswith("built.test/tasks:")
    assert order.pinned_bases[IMAGE].startswith("tasks.test/base@sha256:")
    registry.configs["built.test/tasks"] = {"User": "built"}
    reply, suite = ask()
    image = suite.benchmarks[0].tasks[0].main.image
    assert (reply.builds, reply.reproducible, image.user, image.build) == ([], False, "built", None)
    assert image.pinned.startswith("built.test/tasks@sha256:")


def test_the_tag_follows_from_the_context_alone(ask):
    reply, _ = ask(
        a=(NO_IMAGE, {}),
        same=(NO_IMAGE + "build_timeout_sec = 9000", {"instruction.md": "Else.", "tests/more": ""}),
        file=(NO_IMAGE, {"environment/more": ""}),
        step=(NO_IMAGE, {"environment/Dockerfile": f"FROM {IMAGE}\nRUN make all\n"}),
    )
    assert sorted(order.task for order in reply.builds) == ["file", "same", "step"]
    assert len({order.image for order in reply.builds}) == 3


def test_the_tag_follows_a_base_that_moves_but_not_its_mirror(ask, registry):
    def tag(base):
        registry.configs = {base.partition("@")[0]: {}}
        reply, _ = ask(spec={"imageRewrites": [{"from": IMAGE, "to": base}]}, a=(NO_IMAGE, {}))
        assert reply.builds[0].pinned_bases == {IMAGE: base}
        return reply.builds[0].image

    old, new = (f"@{registry.tag('tasks.test/base', version)}" for version in "12")
    assert tag("one.test/base" + old) == tag("two.test/base" + old) != tag("one.test/base" + new)


def test_a_named_image_wins_over_the_dockerfile(ask):
    reply, _ = ask({}, a=(CONFIG, {}))
    assert (reply.tasks, reply.builds) == (1, [])


def test_a_verifier_without_its_own_dockerfile_gets_the_agents_image(check):
    task = check(NO_IMAGE + '[verifier]\nenvironment_mode = "separate"', DOCKERFILE).task
    assert (task.verifier.image, task.verifier_steps) == (task.main.image, [])


@pytest.mark.parametrize(
    ("chart", "problem"),
    [
        ({}, 'spec.benchmarks[0] task "a": environment/Dockerfile has to be built, but the chart\'s builds.repository'),
        ({"buildRepository": "https://built.test/x"}, "the chart's builds.repository: 'https://built.test/x' is not"),
        ({"buildRepository": "built.test/x:1"}, "the chart's builds.repository: 'built.test/x:1' is not"),
        ({"buildRepository": "built.test:5000"}, "the chart's builds.repository: 'built.test:5000' is not"),
        ({"buildRepository": "tasks"}, "the chart's builds.repository: 'tasks' is not"),
        (CHART | {"buildSecret": "gone"}, 'the chart\'s builds.secretName: the Secret "gone" is missing'),
    ],
)
def test_a_chart_that_cannot_build_is_named(ask, chart, problem):
    reply, _ = ask(chart, a=(NO_IMAGE, {}))
    assert ([each[: len(problem)] for each in reply.problems], reply.builds) == ([problem], [])


def test_a_repository_that_refuses_us_is_not_taken_for_an_empty_one(ask, registry):
    handle = registry.handle
    registry.handle = lambda request: httpx.Response(403) if request.url.host == "built.test" else handle(request)
    reply, _ = ask(a=(NO_IMAGE, {}), b=(NO_IMAGE, {"environment/b": ""}))
    (problem,) = reply.problems
    assert problem.startswith("the chart's builds.repository: built.test/tasks cannot be used: unauthorized")


def test_nothing_is_built_while_the_suite_has_a_problem(ask):
    reply, _ = ask(a=(NO_IMAGE, {}), b=(NO_IMAGE, {"environment/Dockerfile": "FROM tasks.test/lost"}))
    (problem,) = reply.problems
    assert (reply.builds, problem.partition(": manifest")[0]) == (
        [],
        'spec.benchmarks[0] task "b": image tasks.test/lost',
    )


def test_validate_accepts_a_dockerfile_and_images_lists_its_bases(tmp_path):
    write_task(
        tmp_path / "a", NO_IMAGE, {"environment/Dockerfile": "\ufeffFROM node:22 AS b\r\nFROM b\r\nFROM r.test/x"}
    )
    command = [Path(sys.executable).with_name("proctor"), "images", "--json", tmp_path]
    found = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    assert [entry["image"] for entry in found["images"]] == ["docker.io/library/node:22", "r.test/x:latest"]
    assert found["problems"] == []


@pytest.fixture
def compose(check, tmp_path):
    write(tmp_path / "task/environment", {"db/Other": "ARG V\nFROM db:${V:-1} AS slim", "db/Dockerfile": "FROM db"})
    return lambda text: check(NO_IMAGE, DOCKERFILE | {"environment/docker-compose.yaml": f"services: {text}"})


def test_services_are_built_and_share_what_they_name(compose):
    checked = compose("""
      db: {image: mine, build: {context: "${CONTEXT_DIR}/db", dockerfile: Other, args: [V=2, HOSTS], target: slim}}
      copy: {image: mine}
      twin: {image: "${MAIN_IMAGE_NAME}"}""")
    images = {service.name: service.image for service in checked.task.services}
    build = images["db"].build
    assert (build.dockerfile, build.arguments, build.target) == ("environment/db/Other", {"V": "2"}, "slim")
    assert (images["copy"], images["twin"]) == (images["db"], checked.task.main.image)
    assert (images_of(checked.task), len(builds_of(checked.task))) == ([IMAGE, "db:2"], 2)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        ("..", "build: .. is not within environment/"),
        ("https://git.test/a", "build: https://git.test/a is not within environment/"),
        ("{dockerfile: ../tests/test.sh}", "build: ../tests/test.sh is not within environment/"),
        ("{context: db, dockerfile: gone}", "environment/db/gone cannot be read"),
        ("{context: db, ssh: [default]}", "build.ssh is not supported"),
        ("[db]", "build.context is not text"),
        ("{args: {A: [b]}}", "build.args is not a list"),
    ],
)
def test_a_services_build_that_cannot_be_done_is_refused(compose, build, cause):
    (problem,) = compose(f"\n  a:\n    build: {build}").problems
    assert f"services.a.image: {cause}" in problem
