"""A schedule with real ticks, whose agent is first left alone and then made worse."""

import json
import shutil
import uuid

import pytest
import yaml

from proctor_api.resources import GROUP
from proctor_api.resources.kinds import KINDS
from proctor_cli.local import CommandError
from proctor_cli.validating.manifests import read_resources
from tests.e2e.support.lab import Run, manifest, until
from tests.e2e.support.tasks import build_image, write_task
from tests.support.gitops import EXAMPLES, argo_health
from tests.support.webhooks import receiver


@pytest.fixture
def hook(cluster):
    with cluster.extra_address() as address, receiver(cluster.open_socket(), address, answers=[503]) as server:
        yield server


def run_after(lab, *earlier):
    def new_name():
        active = lab.get("evalschedule", "nightly")["status"].get("active", ())
        return next((name for name in active if name not in [run.name for run in earlier]), None)

    return Run(lab, until(new_name, lambda: f"a tick, with {lab.condition('evalschedule', 'nightly')}"))


def names(lab, kind):
    return [name.partition("/")[2] for name in lab.kubectl("get", kind, "-o", "name").split()]


def test_a_worse_agent_is_called_regressed_and_an_unchanged_one_is_not(cluster, lab, hook, tmp_path):
    image = build_image(cluster, tmp_path / "image", "plain")
    # With fewer than four tasks, not even losing all of them could be told from chance.
    for name in "abcd":
        write_task(tmp_path / "tasks" / name, image)
    benchmarks = [{"name": "bench", "source": lab.push(tmp_path / "tasks")}]
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "chat"}}
    gates = {"regression": {}, "webhook": {"urlSecretRef": {"name": "chat", "key": "url"}}}
    # The bucket may hold an earlier test's series.
    series = f"nightly-{uuid.uuid4().hex}"
    template = {"spec": {"suite": "nightly", "variants": ["ours"], "parallelism": 2, "series": series, "gates": gates}}
    spec = {"schedule": "* * * * *", "successfulRunsHistoryLimit": 1, "runTemplate": template}
    manifests = [
        manifest("EvalSchedule", "nightly", spec),
        manifest("BenchmarkSuite", "nightly", {"attemptsPerTask": 1, "benchmarks": benchmarks}),
        manifest("AgentVariant", "ours", {"agent": {"name": "oracle"}}),
        secret | {"stringData": {"url": f"{hook.url}/hidden-token"}},
    ]
    lab.apply(*manifests)

    first = run_after(lab)
    lab.apply(*manifests)
    second = run_after(lab, first)
    until(lambda: "evidence" in second.status, "the second plan to be frozen")
    with pytest.raises(CommandError, match="only webhook and requiredForReady can be changed"):
        second.edit(gates={"regression": {"tolerance": 0.5}})
    lab.apply(manifest("AgentVariant", "ours", {"agent": {"name": "nop"}}))
    third = run_after(lab, first, second)
    assert lab.get("evalschedule", "nightly")["metadata"]["generation"] == 1
    lab.apply(manifest("EvalSchedule", "nightly", spec | {"suspend": True}))

    unchanged = second.status["gate"]
    assert (unchanged["verdict"], "+0.0 points" in unchanged["message"]) == ("Passed", True)
    assert "webhook" not in second.status

    third.finish()
    condition = lab.condition("evalrun", third.name, "GatePassed")
    assert (condition["status"], condition["reason"]) == ("False", "Regressed")
    assert "0.0% against 100.0% in 2 good runs, on 4 tasks: -100.0 points" in condition["message"]
    assert first.name not in names(lab, "evalruns")
    assert [run["uid"] for run in third.json("gate.json")["baselines"]["ours"]] == [first.uid, second.uid]

    until(lambda: third.status["webhook"]["state"] == "Delivered", lambda: f"the webhook: {third.status['webhook']}")
    refused, accepted = hook.calls
    assert refused == accepted
    assert (accepted.path, accepted.headers["Proctor-Delivery"]) == ("/hidden-token", third.status["webhook"]["id"])
    assert (accepted.body["verdict"], accepted.body["run"]["uid"]) == ("Regressed", third.uid)
    events = json.loads(lab.kubectl("get", "events", f"--field-selector=involvedObject.uid={third.uid}", "-o", "json"))
    assert [event["type"] for event in events["items"] if event["reason"] == "GateRegressed"] == ["Warning"]

    # A regression fails no sync, unless that is asked for.
    until(lambda: lab.condition("evalschedule", "nightly", "GatePassed").get("reason") == "Regressed", "the schedule")
    shown = {"benchmarksuite": "nightly", "agentvariant": "ours", "evalrun": third.name, "evalschedule": "nightly"}
    assert [argo_health(lab.get(*item)) for item in shown.items()] == ["Healthy", "Healthy", "Healthy", "Suspended"]
    assert {lab.condition(*item)["status"] for item in shown.items()} == {"True"}
    for kind, name in shown.items():
        metadata = json.loads(lab.kubectl("get", kind, name, "--show-managed-fields", "-o", "json"))["metadata"]
        ours = [entry for entry in metadata["managedFields"] if entry["manager"].startswith("proctor")]
        assert sum("f:spec" in entry["fieldsV1"] for entry in ours) == (kind == "evalrun")
    assert lab.get("evalrun", third.name)["metadata"]["generation"] == 1
    third.edit(gates={"requiredForReady": True})
    third.wait_for_reason("Regressed")
    assert (third.status["phase"], argo_health(lab.get("evalrun", third.name))) == ("Complete", "Degraded")

    lab.kubectl("delete", "evalschedule", "nightly")
    until(lambda: not {second.name, third.name} & {*names(lab, "evalruns")}, "the schedule's runs to go")
    assert [len(run.records()) for run in (first, second, third)] == [4, 4, 4]
    assert len(hook.calls) == 2


def test_the_examples_build_and_are_accepted(lab, tmp_path):
    built = list(yaml.safe_load_all(lab.kubectl("kustomize", str(EXAMPLES / "nightly"))))
    for item in built:
        del item["metadata"]["namespace"]
    (tmp_path / "built.yaml").write_text(yaml.safe_dump_all(built))
    problems = []
    assert (len(read_resources(tmp_path / "built.yaml", problems)), problems) == (3, [])
    assert lab.kubectl("create", "--dry-run=server", "-f", str(tmp_path / "built.yaml")).count("created") == 3

    shutil.copytree(EXAMPLES / "argocd", tmp_path / "health")
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm"}, "data": {"url": "kept"}}
    (tmp_path / "argocd.yaml").write_text(yaml.safe_dump(settings))
    (tmp_path / "kustomization.yaml").write_text("{resources: [argocd.yaml], components: [health]}")
    merged, check = yaml.safe_load(lab.kubectl("kustomize", str(tmp_path))), tmp_path / "health/health.lua"
    checks = {f"resource.customizations.health.{GROUP}_{kind.name}": check.read_text() for kind in KINDS}
    assert (merged["metadata"]["name"], merged["data"]) == ("argocd-cm", settings["data"] | checks)


def test_the_api_server_refuses_gates_that_could_not_work(lab):
    usual = {"suite": "suite", "variants": ["ours"]}
    refusals = {
        "these gates check nothing": {"gates": {}},
        "needs a baseline": {"gates": {"regression": {}}},
        "name one in series": {"onlyWhenChanged": True},
        "a variant that is not run": {"gates": {"minScore": 1, "variants": ["other"]}},
    }
    manifests = [manifest("EvalRun", "refused", usual | spec) for spec in refusals.values()]
    template = {"spec": usual | {"cancel": True}}
    manifests.append(manifest("EvalSchedule", "refused", {"schedule": "@daily", "runTemplate": template}))
    with pytest.raises(CommandError, match=f"(?s){'.*'.join([*refusals, 'are for one run'])}"):
        lab.kubectl("create", "--dry-run=server", "-f", "-", stdin=yaml.safe_dump_all(manifests))
