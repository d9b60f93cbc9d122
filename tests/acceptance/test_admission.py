"""Namespaces whose LimitRange, ResourceQuota or admission change and refuse Pods."""

import uuid

from tests.e2e.support.commands import Shell
from tests.e2e.support.lab import OBEDIENT, until
from tests.e2e.support.tasks import BASE_DOCKERFILE, PASS_IF_DONE, build_image, write_task
from tests.support import autopilot

RULES = {
    "LimitRange": {"limits": [{"type": "Container", "default": {"memory": "200Mi"}}]},
    "ResourceQuota": {"hard": {"limits.memory": "40Gi"}},
}
# The shell outlives its child, so under cgroup v1 nothing in the Pod's status ends the try.
HUNGRY = "head -c 400000000 /dev/zero | tail >/dev/null && touch /app/done; true"
# Marks the shells as programs for s390x.
FOREIGN = BASE_DOCKERFILE + (
    r"RUN cp /bin/sh /tmp/sh && printf '\026' | dd of=/tmp/sh bs=1 seek=18 conv=notrunc"
    " && cp /tmp/sh /tmp/bash && mv /tmp/sh /tmp/bash /bin/\n"
)
SEPARATE = {"top": 'artifacts = ["/app"]', "verifier": 'environment_mode = "separate"'}
ENDING = {"foreign", "hungry", "modest"}


def rule(kind, spec):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": "rule"}, "spec": spec}


def restart_operator(lab):
    """So that it has read none of an earlier test's rules."""
    lab.kubectl("rollout", "restart", "deployment/proctor")
    lab.kubectl("rollout", "status", "deployment/proctor", "--timeout=300s")


def _tries(run, task):
    return sum(record["task"] == task for record in run.records())


def test_a_default_limit_gives_no_zero_and_a_pod_that_never_fits_holds_up_no_other(cluster, lab, tmp_path):
    image = build_image(cluster, tmp_path / "image", "plain")
    write_task(tmp_path / "tasks" / "a-huge", image, environment="memory_mb = 65536")
    write_task(tmp_path / "tasks" / "hungry", image, instruction=HUNGRY)
    write_task(tmp_path / "tasks" / "modest", image, instruction="touch /app/done")
    write_task(tmp_path / "tasks" / "foreign", build_image(cluster, tmp_path / "foreign", "foreign", FOREIGN))
    lab.apply(*(rule(kind, spec) for kind, spec in RULES.items()))
    restart_operator(lab)
    try:
        run = lab.start("admission", tmp_path / "tasks", {"obedient": OBEDIENT}, parallelism=3)
        until(lambda: {record["task"] for record in run.records()} >= ENDING, lambda: run.status, 240)
        hungry, modest = run.record("obedient", "hungry"), run.record("obedient", "modest")
        assert (hungry["outcome"], hungry["cause"]) == ("ConfigurationError", "LimitImposed")
        assert (modest["outcome"], modest["reward"]) == ("Graded", 1)
        assert any("200 MiB of memory" in warning for warning in modest["warnings"])
        assert run.record("obedient", "foreign")["cause"] == "WrongArchitecture"
        assert not [key for key in run.stored() if "/foreign/" in key and "claim" in key]
        assert "a-huge" not in {record["task"] for record in run.records()}
        assert not run.status.get("results")

        # Both have the same back-off, so by now it would have run again.
        until(lambda: _tries(run, "foreign") >= 3, lambda: run.status, 400)
        assert _tries(run, "hungry") == 1
        lab.apply(rule("LimitRange", {"limits": [{"type": "Container", "default": {"memory": "2Gi"}}]}))
        until(lambda: _tries(run, "hungry") == 2, lambda: run.status, 300)
        assert run.record("obedient", "hungry", try_=2)["reward"] == 1
    finally:
        lab.kubectl("delete", "limitrange/rule", "resourcequota/rule")


def test_a_test_that_a_default_limit_kills_gives_no_zero(cluster, lab, tmp_path):
    image, test = build_image(cluster, tmp_path / "image", "plain"), f"{HUNGRY}; {PASS_IF_DONE}"
    files = {"tests/Dockerfile": f"FROM {image}\nCOPY . /tests\n"}
    write_task(tmp_path / "tasks" / "shared", image, instruction="true", test=test)
    write_task(tmp_path / "tasks" / "separate", image, instruction="true", test=test, files=files, **SEPARATE)
    lab.apply(rule("LimitRange", RULES["LimitRange"]))
    try:
        restart_operator(lab)
        run = lab.start("hungry-tests", tmp_path / "tasks", {"obedient": OBEDIENT})
        until(lambda: len(run.records()) == 2, lambda: run.status, 400)
        killed = {record["task"]: (record["imposedLimit"] or {}).get("container") for record in run.records()}
        assert killed == {"shared": "main", "separate": "verifier"}
        run.wait_for_reason("LimitImposed")
        Shell(lab)("retry", run.name)
        until(lambda: len(run.records()) == 4, lambda: run.status, 400)
    finally:
        lab.kubectl("delete", "limitrange/rule")


def test_every_pod_and_job_meets_a_quota_that_demands_limits_and_a_range_with_minimums_and_ratios(
    cluster, lab, tmp_path
):
    image = build_image(cluster, tmp_path / "image", "plain")
    files = {"tests/Dockerfile": f"FROM {image}\nCOPY . /tests\n"}
    write_task(tmp_path / "tasks" / "graded-apart", image, instruction="touch /app/done", files=files, **SEPARATE)
    built = write_task(tmp_path / "tasks" / "built", image, instruction="touch /app/done")
    (built / "task.toml").write_text("[environment]\nmemory_mb = 128\n")
    (built / "environment").mkdir()
    (built / "environment/Dockerfile").write_text(f"FROM {image}\nRUN echo {uuid.uuid4()} >/built\n")
    bounds = {"min": {"cpu": "20m", "memory": "160Mi"}, "maxLimitRequestRatio": {"cpu": "20", "memory": "16"}}
    try:
        lab.apply(rule("ResourceQuota", {"hard": {"limits.cpu": "40", "limits.memory": "80Gi"}}))
        lab.apply(rule("LimitRange", {"limits": [{"type": "Container"} | bounds]}))
        cluster.install(lab.namespace)
        run = lab.start("strict", tmp_path / "tasks", {"obedient": OBEDIENT}).finish()
        assert [record.get("reward") for record in run.records()] == [1, 1]
        assert any("160 MiB of memory" in warning for warning in run.record("obedient", "built")["warnings"])
        Shell(lab)("doctor", code=0)
    finally:
        lab.kubectl("delete", "limitrange/rule", "resourcequota/rule")


def test_a_run_works_under_autopilots_rules(cluster, lab, tmp_path):
    image, fill = build_image(cluster, tmp_path / "image", "plain"), "head -c 64M /dev/zero >/app/fill; sleep 25"
    write_task(tmp_path / "tasks" / "silent", image, instruction=f"{fill}; touch /app/done")
    write_task(tmp_path / "tasks" / "large", image, instruction="touch /app/done", environment="storage_mb = 10240")
    with autopilot.ruling(cluster, lab.namespace, tmp_path):
        restart_operator(lab)
        run = lab.start("autopilot", tmp_path / "tasks", {"obedient": OBEDIENT}, parallelism=1).finish()
    assert [record.get("reward") for record in run.records()] == [1, 1]
    assert any("9984 MiB of ephemeral-storage" in warning for warning in run.record("obedient", "large")["warnings"])
