import json
from pathlib import Path

import pytest

from proctor_api.clients.store import StoreError
from proctor_api.ledger import layout
from proctor_runner import programs
from proctor_runner.bundles import digest_of_task, unpack
from proctor_runner.tasks import push_tasks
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


def test_a_suite_is_stored_with_its_bundles_and_images(prepare, pushed, store, skopeo, tmp_path):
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
    assert len(skopeo.calls) == 2  # the manifest and the configuration, once for both tasks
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


def test_the_suites_rewrites_come_before_the_charts(prepare, pushed, skopeo):
    skopeo.configs = {"suite.test/base": {}, "chart.test/other": {}}
    _, suite = prepare(
        pushed(a=CONFIG, b=CONFIG.replace("base", "other")),
        imageRewrites=[{"from": "tasks.test/base", "to": "suite.test/base"}],
        request={"imageRewrites": [{"from": "tasks.test", "to": "chart.test"}], "insecureRegistries": ["chart.test"]},
    )
    assert [task.main.image.pinned.partition("@")[0] for task in suite.benchmarks[0].tasks] == list(skopeo.configs)
    assert {("chart.test" in call[-1], "--tls-verify=False" in call) for call in skopeo.calls} == {
        (True, True),
        (False, False),
    }


def test_a_wrong_rewrite_or_pull_secret_is_named(prepare, pushed):
    reply, _ = prepare(
        pushed(a=CONFIG), imageRewrites=[{"from": "a", "to": "https://m.test"}], imagePullSecrets=[{"name": "gone"}]
    )
    assert [problem.partition(": ")[0] for problem in reply.problems] == [
        "spec.imageRewrites[0].to",
        "spec.imagePullSecrets[0].name",
    ]


def test_pull_secrets_reach_skopeo_in_a_file(prepare, pushed, tmp_path, monkeypatch):
    hub = {"https://index.docker.io/v1/": {"username": "a", "password": "b"}}
    for name, auths in {"one": hub, "two": {"docker.io": {"auth": "later"}, "r.test": {"auth": "x"}}}.items():
        write(tmp_path / "pull-secrets" / name, {".dockerconfigjson": json.dumps({"auths": auths})})
    seen, run = [], programs.run

    def watch(words, **rest):
        seen.extend(Path(word.partition("=")[2]).read_text() for word in words if word.startswith("--authfile="))
        return run(words, **rest)

    monkeypatch.setattr(programs, "run", watch)
    prepare(pushed(a=CONFIG), imagePullSecrets=[{"name": "one"}, {"name": "two"}])
    assert json.loads(seen[0]) == {"auths": {"docker.io": {"auth": "YTpi"}, "r.test": {"auth": "x"}}}


@pytest.mark.parametrize("by_commit", [True, False])
@pytest.mark.parametrize("by_digest", [True, False])
def test_only_a_commit_with_images_by_digest_is_reproducible(prepare, git_url, tmp_path, by_commit, by_digest):
    write_task(tmp_path / "repo/a", CONFIG.replace(":1", "@sha256:" + "a" * 64) if by_digest else CONFIG)
    hash_ = commit(tmp_path / "repo")
    reply, _ = prepare({"source": {"git": {"url": f"{git_url}/repo", "ref": hash_ if by_commit else "main"}}})
    assert (reply.tasks, reply.reproducible) == (1, by_commit and by_digest)


def test_a_store_that_is_down_is_not_the_suites_fault(prepare, pushed, store):
    benchmark = pushed(a=CONFIG)
    store.down = True
    with pytest.raises(StoreError):
        prepare(benchmark)
