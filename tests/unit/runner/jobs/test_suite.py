import pytest

from proctor_api.clients.store import StoreError
from proctor_api.ledger import layout
from proctor_runner.bundles import digest_of_task, unpack
from proctor_runner.jobs.exchange import reply_or_wait
from proctor_runner.tasks import push_tasks
from tests.support.registry import basic, pull_secret
from tests.support.sources import CONFIG, IMAGE, commit, write, write_task


@pytest.fixture
def pushed(store, tmp_path):
    """A benchmark's source, from each task's task.toml by its name."""

    def push(folder="mine", **configs):
        for name, config in configs.items():
            write_task(tmp_path / folder / name, config)
        push_tasks(store, tmp_path / folder, f"sources/{folder}")
        return {"source": {"s3": {"prefix": f"sources/{folder}"}}}

    return push


def test_a_suite_is_stored_with_its_bundles_and_images(prepare, pushed, store, registry, tmp_path):
    fields = {"weight": 2, "expectedTasks": 2, "scoring": {"rule": "Reward"}, "review": {"agentVariant": "judge"}}
    fields["exclude"] = [{"task": "broken", "reason": "It is."}]
    reply, suite = prepare(pushed(b=CONFIG + "cpus = 2", a=CONFIG, broken="=") | fields, attemptsPerTask=5)
    (benchmark,) = suite.benchmarks
    assert (reply.problems, reply.tasks, reply.reproducible, reply.suite_digest) == ([], 2, False, suite.digest)
    assert (suite.attempts_per_task, benchmark.weight, benchmark.scoring.rule) == (5, 2, "Reward")
    assert (benchmark.review.agent_variant, benchmark.excluded[0].task) == ("judge", "broken")
    assert [task.name for task in benchmark.tasks] == ["a", "b"]
    image = benchmark.tasks[0].main.image
    assert (image.reference, image.user, image.workdir, image.env) == (IMAGE, "dev", "/app", {"A": "b=c"})
    assert image.pinned.startswith("tasks.test/base@sha256:")
    assert [method for method, _ in registry.requests] == ["HEAD", "GET", "GET"]  # once for both tasks
    assert reply.architectures == {image.pinned: ["amd64"]}
    for task in benchmark.tasks:
        store.download(layout.task_bundle(task.digest), tmp_path / "bundle")
        unpack(tmp_path / "bundle", tmp_path / task.name)
        assert digest_of_task(tmp_path / task.name) == task.digest


def test_preparing_twice_changes_nothing(prepare, pushed, store):
    benchmark = pushed(a=CONFIG)
    first, objects = prepare(benchmark), dict(store.objects)
    assert (prepare(benchmark), store.objects) == (first, objects)


def test_every_problem_comes_at_once_and_no_suite_is_stored(prepare, pushed, store):
    store.put("sources/notes/README.md", b"")
    reply, _ = prepare(
        pushed(fine=CONFIG, broken="\n\n= 1", lost=CONFIG.replace("base", "lost") + '[verifier.env]\nA = "${B}"')
        | {"expectedTasks": 4, "exclude": [{"task": "fien", "reason": "A typo."}]},
        {"source": {"s3": {"prefix": "sources/gone"}}},
        {"source": {"s3": {"prefix": "sources/notes"}}},
    )
    starts = [
        'spec.benchmarks[0].exclude[0].task: the source has no task "fien". Write "fine"',
        "spec.benchmarks[0].expectedTasks: 4 are expected, but s3://memory/sources/mine has 3",
        "spec.benchmarks[1].source.s3.prefix: s3://memory/sources/gone/ is empty.",
        "spec.benchmarks[2].source: s3://memory/sources/notes holds no tasks.",
        'spec.benchmarks[0] task "broken": task.toml line 3: ',
        'spec.benchmarks[0] task "lost": task.toml [verifier.env] A: ',
        'spec.benchmarks[0] task "lost": image tasks.test/lost:1: manifest unknown. Push the image',
    ]
    assert [problem[: len(start)] for problem, start in zip(reply.problems, starts, strict=True)] == starts
    assert (reply.suite_digest, store.sizes("suites/")) == (None, [])


def test_a_benchmark_cannot_be_left_empty(prepare, pushed):
    (problem,) = prepare(pushed(a=CONFIG) | {"exclude": [{"task": "a", "reason": "All."}]})[0].problems
    assert problem.startswith("spec.benchmarks[0].exclude: every task is excluded")


def test_the_suites_rewrites_come_before_the_charts(prepare, pushed, registry):
    registry.configs = {"suite.test/base": {}, "chart.test/other": {}}
    _, suite = prepare(
        pushed(a=CONFIG, b=CONFIG.replace("base", "other")),
        imageRewrites=[{"from": "tasks.test/base", "to": "suite.test/base"}],
        request={"imageRewrites": [{"from": "tasks.test", "to": "chart.test"}]},
    )
    assert [task.main.image.pinned.partition("@")[0] for task in suite.benchmarks[0].tasks] == list(registry.configs)


def test_a_wrong_rewrite_or_pull_secret_is_named(prepare, pushed):
    reply, _ = prepare(
        pushed(a=CONFIG), imageRewrites=[{"from": "a", "to": "https://m.test"}], imagePullSecrets=[{"name": "gone"}]
    )
    assert [problem.partition(": ")[0] for problem in reply.problems] == [
        "spec.imageRewrites[0].to",
        "spec.imagePullSecrets[0].name",
    ]


@pytest.mark.parametrize("named", [[], [{"name": "stale"}]])
def test_a_pull_secret_of_the_nodes_counts_though_the_suite_does_not_name_it(
    prepare, pushed, registry, tmp_path, named
):
    registry.logins = [basic("bot", "right")]
    write(tmp_path / "pull-secrets/stale", pull_secret(**{"tasks.test": "wrong"}))
    (problem,) = prepare(pushed(a=CONFIG), imagePullSecrets=named)[0].problems
    assert problem.endswith("wrong password. Check its name, and give credentials in imagePullSecrets.")
    write(tmp_path / "pull-secrets/the-charts", pull_secret(**{"tasks.test": "right"}))
    (tmp_path / "pull-secrets/absent").mkdir()
    assert prepare(pushed(a=CONFIG), imagePullSecrets=named)[0].tasks == 1


def test_a_rate_limit_is_a_wait_unless_the_suite_is_known_to_be_wrong(prepare, pushed, registry):
    registry.pulls_left, registry.retry_after = 1, "3000"
    benchmark = pushed(a=CONFIG, b=CONFIG.replace(":1", ":2"))
    reply = reply_or_wait(lambda: prepare(benchmark)[0])
    assert (reply.problems, reply.wait.seconds) == ([], 3000)
    assert reply.wait.message.startswith("1 of 2 images are looked up. tasks.test limits the rate")
    (problem,) = prepare(benchmark | {"expectedTasks": 3})[0].problems
    assert problem.startswith("spec.benchmarks[0].expectedTasks")
    registry.pulls_left = 1
    assert prepare(benchmark)[0].tasks == 2


def test_proctors_own_image_is_described_if_it_can_be(prepare, pushed, registry):
    request = {"ownImage": "own.test/proctor:1"}
    assert len(prepare(pushed(a=CONFIG), request=request)[0].architectures) == 1
    registry.configs["own.test/proctor"], registry.platforms["own.test/proctor"] = {}, ["linux/arm64", "linux/amd64"]
    assert prepare(pushed(a=CONFIG), request=request)[0].architectures["own.test/proctor:1"] == ["amd64", "arm64"]


@pytest.mark.parametrize("by_commit", [True, False])
@pytest.mark.parametrize("by_digest", [True, False])
def test_only_a_commit_with_images_by_digest_is_reproducible(
    prepare, git_url, registry, tmp_path, by_commit, by_digest
):
    write_task(
        tmp_path / "repo/a", CONFIG.replace(":1", "@" + registry.tag("tasks.test/base", "1")) if by_digest else CONFIG
    )
    hash_ = commit(tmp_path / "repo")
    reply, _ = prepare({"source": {"git": {"url": f"{git_url}/repo", "ref": hash_ if by_commit else "main"}}})
    assert (reply.tasks, reply.reproducible) == (1, by_commit and by_digest)


def test_a_store_that_is_down_is_not_the_suites_fault(prepare, pushed, store):
    benchmark = pushed(a=CONFIG)
    store.down = True
    with pytest.raises(StoreError):
        prepare(benchmark)
