"""A namespace whose LimitRange and ResourceQuota change and refuse Pods."""

from tests.e2e.support.lab import OBEDIENT, until
from tests.e2e.support.tasks import BASE_DOCKERFILE, build_image, write_task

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
ENDING = {"foreign", "hungry", "modest"}


def test_a_default_limit_gives_no_zero_and_a_pod_that_never_fits_holds_up_no_other(cluster, lab, tmp_path):
    image = build_image(cluster, tmp_path / "image", "plain")
    write_task(tmp_path / "tasks" / "a-huge", image, environment="memory_mb = 65536")
    write_task(tmp_path / "tasks" / "hungry", image, instruction=HUNGRY)
    write_task(tmp_path / "tasks" / "modest", image, instruction="touch /app/done")
    write_task(tmp_path / "tasks" / "foreign", build_image(cluster, tmp_path / "foreign", "foreign", FOREIGN))
    lab.apply(
        *({"apiVersion": "v1", "kind": kind, "metadata": {"name": "rule"}, "spec": RULES[kind]} for kind in RULES)
    )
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
    finally:
        lab.kubectl("delete", "limitrange/rule", "resourcequota/rule")
