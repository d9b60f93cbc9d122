from collections import Counter

import pytest

from proctor_api.plans.prepared import Needs, PreparedSuite, Sandbox
from proctor_api.plans.sandboxes import WallSettings
from proctor_api.plans.variants import Kit
from proctor_operator.runs.planning import make_plan
from proctor_operator.states import StalledError
from tests.support.builders import IMAGE, NOW, RUN, a_benchmark, a_task, a_variant
from tests.support.cluster import SETTINGS, a_run

BIG = a_task("big", main=Sandbox(image=IMAGE, needs=Needs(cpus=16)), needs_wall=True, has_solution=False)
SUITE = PreparedSuite(
    attempts_per_task=3,
    benchmarks=[a_benchmark("many", [f"task-{n:02}" for n in range(20)]), a_benchmark("few", [BIG, "task-00"])],
)
# As the store holds it, without the fields that only a plan has.
SUITE = PreparedSuite.decode(SUITE.encode(), "the suite")


def plan(variants=("x", "y"), agent="nop", settings=SETTINGS, **spec):
    planned = [a_variant(name, agent={"name": agent}) for name in variants]
    return make_plan(RUN, a_run(**spec).spec, SUITE, planned, pull_secrets=[], settings=settings, now=NOW)


def chosen(**spec):
    return [[task.name for task in benchmark.tasks] for benchmark in plan(**spec).benchmarks]


def test_variants_alternate_benchmarks_are_mixed_and_repeats_come_last():
    attempts = list(plan().attempts())
    assert len(set(attempts)) == plan().attempt_count == 22 * 2 * 3
    assert [attempt.variant for attempt in attempts] == ["x", "y"] * 66
    assert Counter(attempt.benchmark for attempt in attempts[:22]) == {"many": 20, "few": 2}
    assert {attempt.number for attempt in attempts[:44]} == {1}


def test_a_sample_follows_from_its_seed_and_a_larger_one_holds_it():
    small, large, other = (chosen(tasks={"sample": size, "seed": seed})[0] for size, seed in ((5, 1), (9, 1), (5, 2)))
    assert (len(small), len(large)) == (5, 9)
    assert set(small) < set(large)
    assert small != other


def test_tasks_are_chosen_by_name_in_every_benchmark_or_in_one():
    assert chosen(tasks={"names": ["task-00"]}) == [["task-00"], ["task-00"]]
    assert chosen(tasks={"names": ["few/*"]}) == [[], ["big", "task-00"]]


def test_what_exceeds_a_cap_is_skipped_only_when_asked_and_is_then_on_record():
    assert chosen(fit={"maxCpus": 8})[1] == ["big", "task-00"]
    few = plan(fit={"maxCpus": 8, "skipOversized": True}).benchmarks[1]
    assert (len(few.tasks), few.suite_tasks, few.skipped_as_oversized) == (1, 2, ["big"])


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"tasks": {"names": ["task-00", "tsak"]}}, r"spec\.tasks\.names.*tsak"),
        ({"tasks": {"names": ["big"]}, "fit": {"maxCpus": 1, "skipOversized": True}}, r"spec\.fit"),
        ({"agent": "oracle"}, r"solve\.sh, which few/big lacks"),
        ({"settings": SETTINGS.model_copy(update={"wall": WallSettings(enabled=False)})}, r"few/big.*wall\.enabled"),
    ],
)
def test_a_run_that_could_only_mislead_is_refused(arguments, expected):
    with pytest.raises(StalledError, match=f"EvalRun nightly: .*{expected}"):
        plan(**arguments)


def test_only_an_agent_that_installs_itself_is_refused_a_task_with_a_closed_setup():
    suite = PreparedSuite(
        attempts_per_task=1, benchmarks=[a_benchmark("b", [a_task("shut", closed_setup=True), "open"])]
    )
    suite = PreparedSuite.decode(suite.encode(), "the suite")

    def plan_for(agent, tasks="*", **frozen):
        model = {"name": "anthropic/claude-sonnet-5", "apiKeySecretRef": {"name": "a", "key": "b"}}
        variant = a_variant("x", agent=agent, model=model) if agent else a_variant("x")
        spec, variants = a_run(tasks={"names": [tasks]}).spec, [variant.model_copy(update=frozen)]
        return make_plan(RUN, spec, suite, variants, pull_secrets=[], settings=SETTINGS, now=NOW)

    with pytest.raises(StalledError, match=r"agent of x installs itself .* of b/shut is closed\. Use an agent"):
        plan_for({"name": "goose"})
    plan_for({"name": "goose"}, tasks="open")
    plan_for(None)
    plan_for({"name": "terminus-2"})
    plan_for({"name": "custom", "image": "a", "importPath": "a:A"}, image="a@sha256:1")
    plan_for({"name": "codex"}, kit=Kit(digest="a", unpacked_bytes=1, architecture="x86_64", revision=1, packages=[]))
