"""The longer stories of the command line: real agents and keys, pilots, repairs, gates, and a user with few rights."""

import json
import sys
import uuid

import pytest
import yaml

from scripted.package_index import VERSIONS
from scripted.provider import Script, Step
from tests.e2e.support.agent_lab import agent_lab
from tests.e2e.support.commands import Shell
from tests.e2e.support.lab import NAMESPACE, Run, command_agent, manifest, until
from tests.e2e.support.tasks import build_image, write_task

AGENT = f"claude-code@{VERSIONS['claude-code']}:claude-sonnet-4-5"
ALL_KINDS = "evalschedules,evalruns,benchmarksuites,agentvariants"


@pytest.fixture(scope="module")
def proctor(cluster):
    namespace = f"{NAMESPACE}-commands"
    with agent_lab(cluster, namespace) as lab:
        yield Shell(lab)
    cluster.kubectl("delete", "namespace", namespace, "--wait=false")


@pytest.fixture(scope="module")
def image(cluster, tmp_path_factory):
    return build_image(cluster, tmp_path_factory.mktemp("image"), "base")


def test_from_a_folder_and_a_key_to_a_pilot_and_a_forecast(proctor, image, tmp_path):
    lab, tasks = proctor.lab, tmp_path / "My Tasks"
    write_task(tasks / "small", image, instruction=f"Create /app/done. {uuid.uuid4()}")
    write_task(tasks / "huge", image, environment="cpus = 4096")
    provider = lab.serve(Script([Step("touch /app/done")]))
    env = {"ANTHROPIC_API_KEY": lab.key, "ANTHROPIC_BASE_URL": provider.url}
    full = ("run", tasks, "--agent", AGENT)
    pilot = (*full, "--task", "small", "--attempts", 1, "--wait")

    assert "set ANTHROPIC_API_KEY" in proctor(*full, code=1).stderr
    rehearsal = proctor(*full, "--dry-run", **env)
    suite, *_ = manifests = list(yaml.safe_load_all(rehearsal.stdout))
    assert [each["kind"] for each in manifests] == ["BenchmarkSuite", "AgentVariant", "EvalRun"]
    assert "6 attempts" in rehearsal.stderr
    assert "my-tasks/huge: needs 4096" in rehearsal.stderr
    assert "no pilot" in rehearsal.stderr
    assert not lab.kubectl("get", ALL_KINDS, "-o", "name")
    assert not list(lab.store.sizes(suite["spec"]["benchmarks"][0]["source"]["s3"]["prefix"]))

    first = proctor(*pilot, **env)
    assert "100.0%" in first.stdout
    paid = len(provider.ledger)
    second = proctor(*pilot, **env)
    assert "Nothing was started" in second.stderr
    other = proctor(*pilot, code=1, **env | {"ANTHROPIC_API_KEY": f"{lab.key}-other"})
    assert "differs in api-key" in other.stderr
    assert len(provider.ledger) == paid
    assert not [done for done in (rehearsal, first, second, other) if lab.key in done.stdout + done.stderr]

    (row,) = proctor.json("attempts")["attempts"]
    forecast = proctor.json(*full, "--dry-run", **env)["forecast"]
    assert row["costUsd"] > 0
    assert forecast["costUsd"] == pytest.approx(6 * row["costUsd"], abs=1e-6)


@pytest.fixture(scope="module")
def slow(proctor, image, tmp_path_factory):
    """A suite of one task, and an agent that takes a while to fail it."""
    tasks = tmp_path_factory.mktemp("slow")
    write_task(tasks / "task", image)
    benchmarks = [{"name": "bench", "source": proctor.lab.push(tasks)}]
    proctor.lab.apply(
        manifest("BenchmarkSuite", "slow", {"attemptsPerTask": 1, "benchmarks": benchmarks}),
        manifest("AgentVariant", "slow", command_agent("echo thinking; sleep 20")),
    )
    return {"suite": "slow", "variants": ["slow"]}


def test_a_schedules_run_is_lost_retried_and_then_fails_its_gate(proctor, slow):
    template = {"spec": slow | {"maxTries": 1, "gates": {"minScore": 0.5}}}
    schedule = {"schedule": "@yearly", "suspend": True, "runTemplate": template}
    proctor.lab.apply(manifest("EvalSchedule", "yearly", schedule))
    run = Run(proctor.lab, proctor.json("run", "--from", "yearly")["metadata"]["name"])
    with proctor.start("logs", run.name, "task", "--follow") as logs:
        next(line for line in logs.stdout if "thinking" in line)
        proctor.lab.kubectl("delete", "pod", run.pods()[0]["metadata"]["name"], "--wait=false")
        assert "InfrastructureError" in logs.communicate()[1]
    proctor("watch", run.name, code=5)

    retried = proctor("retry", run.name, "--wait", code=3)
    assert "Retry took up 1 attempt." in retried.stderr
    assert "Gate: Regressed" in retried.stdout
    assert [record["outcome"] for record in run.records()] == ["InfrastructureError", "Graded"]
    regraded = proctor("regrade", run.name, "--all", "--wait", code=3)
    assert "Regrade took up 0 attempts. It had to leave 1" in regraded.stderr
    assert len(run.records()) == 2
    assert "Gate: Regressed" in proctor("results", run.name).stdout


def test_the_rights_in_the_manual_are_enough_behind_a_credential_plugin(proctor, slow, tmp_path):
    lab = proctor.lab
    rules = [
        {"apiGroups": ["evals.proctor.dev"], "resources": ["*"], "verbs": ["get", "list", "create", "patch"]},
        {"apiGroups": ["", "apps"], "resources": ["deployments", "pods"], "verbs": ["list"]},
        {"apiGroups": [""], "resources": ["secrets", "pods/log"], "verbs": ["get"]},
    ]
    lab.apply(
        {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "user"}, "rules": rules}
    )
    lab.kubectl("create", "serviceaccount", "user")
    lab.kubectl("create", "rolebinding", "user", "--role=user", f"--serviceaccount={lab.namespace}:user")
    version, token = "client.authentication.k8s.io/v1", lab.kubectl("create", "token", "user").strip()
    credential = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": token}})
    config = yaml.safe_load(lab.cluster.kubeconfig.read_text())
    plugin = {"apiVersion": version, "command": sys.executable, "args": ["-c", f"print({credential!r})"]}
    config["users"][0]["user"] = {"exec": plugin}
    (tmp_path / "config").write_text(yaml.safe_dump(config))

    def as_user(*arguments, **options):
        return proctor(*arguments, "--kubeconfig", tmp_path / "config", **options)

    start = ("run", "--suite", "slow", "--variant", "slow", "--name", "thrifty", "--budget", 0)
    assert "may not list nodes" in as_user(*start, "--dry-run").stderr
    assert "BudgetExhausted" in as_user(*start, "--wait", "--stall-timeout", "1s", code=6).stderr
    as_user("suspend", "thrifty")
    until(lambda: Run(lab, "thrifty").status["phase"] == "Suspended", "the suspension")
    assert "Waiting" in as_user("attempts", "thrifty").stdout
    assert "has not been scored" in as_user("results", "thrifty", code=1).stderr
    as_user("resume", "thrifty", "--budget", 10)
    assert "thinking" in as_user("logs", "thrifty", "task", "--follow").stdout
    as_user("watch", "thrifty")
