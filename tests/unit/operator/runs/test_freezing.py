"""From an applied run to its plan: what it waits for, and when it has its suite prepared again."""

from dataclasses import replace
from datetime import timedelta

import pytest

from proctor_api.ledger import layout
from proctor_api.plans.plan import TryId
from proctor_api.plans.prepared import PreparedSuite, SuiteReply
from proctor_api.plans.variants import Kit, PlannedVariant, VariantReply
from proctor_api.resources.kinds import SUITE, VARIANT
from proctor_operator.pods import architectures
from proctor_operator.pods.attempt import build_attempt_pod
from proctor_operator.preparing.preparation import about_suite, about_variant
from proctor_operator.reconciling.worker import Context
from proctor_operator.resource import Resource
from proctor_operator.runs.freezing import Freezer
from proctor_operator.states import StalledError, WaitingError, timestamp
from tests.support.builders import IMAGE, NOW, RUN, a_benchmark
from tests.support.cluster import SETTINGS, MemoryCluster, a_node, a_run
from tests.support.store import MemoryStore

PREPARED = PreparedSuite(attempts_per_task=1, benchmarks=[a_benchmark()])
SUITE_SPEC = {"benchmarks": [{"name": "bench", "source": {"s3": {"prefix": "tasks"}}}]}
REVIEWED_SPEC = {"benchmarks": [SUITE_SPEC["benchmarks"][0] | {"review": {"agentVariant": "judge"}}]}
RUN_NOW = a_run()
RUN_NOW.body["metadata"]["creationTimestamp"] = timestamp(NOW)


def resource(kind, name, spec, condition="Ready"):
    metadata = {"name": name, "namespace": RUN.namespace, "uid": f"uid-of-{name}", "generation": 1}
    said = {"type": condition, "status": "True", "observedGeneration": 1, "reason": "Said", "message": "Said."}
    return Resource(kind, {"metadata": metadata, "spec": spec, "status": {"conditions": [said]}})


def world(*, condition="Ready", variant=True, spec=SUITE_SPEC, **reply):
    context = Context(SETTINGS, MemoryCluster(RUN_NOW), MemoryStore(), now=lambda: NOW)
    suite = resource(SUITE, "suite", spec, condition)
    context.directory.see(suite)
    if variant:
        context.directory.see(resource(VARIANT, "agent", {"agent": {"name": "nop"}}))
    context.store.put(layout.prepared_suite("digest"), PREPARED.encode())
    key = about_suite(suite, SETTINGS).key_for(suite)
    context.store.put(layout.job_reply(key), SuiteReply(suite_digest="digest", **reply).encode())
    return context


@pytest.mark.parametrize("reply", [{"reproducible": True}, {"begun_at": NOW + timedelta(seconds=2)}])
async def test_a_pinned_or_newly_prepared_suite_is_not_prepared_again(reply):
    context = world(**reply)
    plan = await Freezer(context).freeze(RUN_NOW)
    assert context.store.get(layout.plan(RUN)) == plan.encode()
    assert not context.cluster.objects["jobs"]


async def test_a_source_that_may_have_moved_since_is_resolved_afresh():
    context = world(begun_at=NOW - timedelta(seconds=1))
    with pytest.raises(WaitingError, match="Preparing BenchmarkSuite suite in Job"):
        await Freezer(context).freeze(RUN_NOW)
    assert len(context.cluster.objects["jobs"]) == 1


async def test_a_stalled_suite_stalls_the_run_and_is_tried_again_at_once():
    context = world(condition="Stalled", problems=["Broken."])
    with pytest.raises(StalledError, match="Said"):
        await Freezer(context).freeze(RUN_NOW)
    assert len(context.cluster.objects["jobs"]) == 1


async def test_oracle_and_nop_wait_for_no_judge():
    assert (await Freezer(world(spec=REVIEWED_SPEC, reproducible=True)).freeze(RUN_NOW)).judges == []


@pytest.mark.parametrize(
    ("name", "error", "reason", "problem"),
    [
        ("other", WaitingError, "JudgeNotFound", "no such AgentVariant"),
        ("judge", StalledError, "InvalidRun", "cannot read"),
    ],
)
async def test_a_missing_or_unfit_judge_holds_a_run_back_until_a_fit_one_is_applied(name, error, reason, problem):
    context = replace(world(spec=REVIEWED_SPEC, reproducible=True, variant=False), now=lambda: NOW + timedelta(days=9))
    fit = {"agent": {"name": "command", "command": "true"}}
    context.directory.see(resource(VARIANT, "agent", fit))
    context.directory.see(resource(VARIANT, name, {"agent": {"name": "oracle"}}))
    with pytest.raises(error, match=problem) as raised:
        await Freezer(context).freeze(RUN_NOW)
    assert (raised.value.state.reason, context.store.get(layout.plan(RUN))) == (reason, None)

    context.directory.see(resource(VARIANT, "judge", fit))
    assert [judge.name for judge in (await Freezer(context).freeze(RUN_NOW)).judges] == ["judge"]


async def test_a_missing_variant_is_a_wait_that_names_the_field():
    with pytest.raises(WaitingError, match=r"EvalRun nightly: spec\.variants\[0\] names AgentVariant agent.*Apply it"):
        await Freezer(world(variant=False)).freeze(RUN_NOW)


async def test_a_store_that_ignores_the_condition_on_a_write_gets_no_plan():
    context = world(reproducible=True)
    context.store.create = lambda key, data: context.store.put(key, data) or True
    with pytest.raises(StalledError, match="ignores If-None-Match"):
        await Freezer(context).freeze(RUN_NOW)
    assert context.store.get(layout.plan(RUN)) is None


async def test_on_a_mixed_cluster_the_kit_is_built_again_where_the_images_send_the_pods(monkeypatch):
    monkeypatch.setattr(architectures, "OWN", "arm64")
    context = world(reproducible=True, architectures={IMAGE.pinned: ["amd64"]})
    context = replace(context, settings=SETTINGS.model_copy(update={"read_nodes": True}))
    context.cluster.objects["nodes"] = {name: a_node(name) for name in ("amd64", "arm64")}
    variant = resource(VARIANT, "agent", {"agent": {"name": "codex"}, "model": {"name": "openai/big"}})
    context.directory.see(variant)

    def reply(key, machine):
        kit = Kit(digest=machine, unpacked_bytes=1, architecture=machine, revision=1, packages=[])
        answer = VariantReply(variant=PlannedVariant.of("agent", variant.spec, kit=kit), reproducible=True)
        context.store.put(layout.job_reply(key), answer.encode())

    reply(about_variant(variant, SETTINGS).key_for(variant), "aarch64")
    freezer = Freezer(context)
    with pytest.raises(WaitingError, match="Preparing AgentVariant agent"):
        await freezer.freeze(RUN_NOW)
    (job,) = context.cluster.objects["jobs"].values()
    kit_pod = job["spec"]["template"]["spec"]
    reply(kit_pod["containers"][0]["command"][-1], "x86_64")
    job["status"] = {"conditions": [{"type": "Complete", "status": "True"}]}
    plan = await freezer.freeze(RUN_NOW)
    pod = build_attempt_pod(plan, TryId(next(plan.attempts()), 1), owner=RUN_NOW, settings=SETTINGS, now=NOW)
    assert kit_pod["nodeSelector"] == pod["spec"]["nodeSelector"] == {"kubernetes.io/arch": "amd64"}
    assert plan.variants[0].kit.architecture == "x86_64"
