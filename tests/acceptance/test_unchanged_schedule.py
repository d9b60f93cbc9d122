"""A schedule that runs only when an image tag has moved, through a restart and a webhook that is broken at first."""

import uuid

from proctor_api.results.series import read_series
from tests.e2e.support.commands import Shell
from tests.e2e.support.lab import Lab, Run, manifest, until
from tests.e2e.support.tasks import BASE_DOCKERFILE, write_task
from tests.support.webhooks import receiver


def test_a_schedule_spends_only_when_a_tag_has_moved(cluster, tmp_path):
    lab, tag = Lab(cluster), uuid.uuid4().hex

    def publish(line):
        (tmp_path / "image").mkdir(exist_ok=True)
        (tmp_path / "image/Dockerfile").write_text(BASE_DOCKERFILE + line)
        return cluster.build_image(tmp_path / "image", "moving", tag=tag)

    def next_ending(phase, verdict):
        def last_run():
            last = lab.get("evalschedule", "moving")["status"].get("lastRun", {})
            return (last.get("phase"), last.get("verdict")) == (phase, verdict) and last["name"]

        return Run(lab, until(last_run, lambda: f"{phase}, {verdict}: {lab.get('evalschedule', 'moving')['status']}"))

    write_task(tmp_path / "tasks/smoke", publish("RUN touch /app/done\n"))
    benchmarks = [{"name": "bench", "source": lab.push(tmp_path / "tasks")}]
    gates = {"mustPass": ["smoke"], "webhook": {"urlSecretRef": {"name": "late", "key": "url"}}}
    run = {"suite": "moving", "variants": ["idle"], "series": tag, "onlyWhenChanged": True, "gates": gates}
    spec = {"schedule": "* * * * *", "timeZone": "Asia/Kolkata", "runTemplate": {"spec": run}}
    try:
        lab.apply(
            manifest("BenchmarkSuite", "moving", {"attemptsPerTask": 1, "benchmarks": benchmarks}),
            manifest("AgentVariant", "idle", {"agent": {"name": "nop"}}),
            manifest("EvalSchedule", "moving", spec | {"schedule": "61 * * * *"}),
        )
        assert "bad minute" in lab.wait_for_reason("evalschedule", "moving", "InvalidSpec")
        lab.apply(manifest("EvalSchedule", "moving", spec))
        good = next_ending("Complete", "Passed")
        lab.kubectl("delete", "pod", "-l", "app.kubernetes.io/name=proctor")
        skipped = next_ending("Skipped", "Passed")
        assert (skipped.status["sameAs"], skipped.stored()) == (good.status["evidence"], [])

        publish("RUN true\n")
        bad = next_ending("Complete", "Regressed")
        lab.apply(manifest("EvalSchedule", "moving", spec | {"suspend": True}))
        until(lambda: bad.status["webhook"]["state"] == "Retrying", "the webhook to fail")
        assert "key url of Secret late is missing" in bad.status["webhook"]["message"]
        assert lab.condition("evalrun", bad.name)["status"] == "True"
        with cluster.extra_address() as address, receiver(cluster.open_socket(), address) as hook:
            secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "late"}}
            lab.apply(secret | {"stringData": {"url": hook.url}})
            until(lambda: bad.status["webhook"]["state"] == "Delivered", "the mended webhook")
            assert [call.body["message"] for call in hook.calls] == ["idle: 1 of 1 required task failed: bench/smoke."]

        by_hand = Shell(lab)("run", "--from", "moving", "--wait", code=3)
        assert "required task failed" in by_hand.stdout + by_hand.stderr
        assert [entry.verdict for entry in read_series(lab.store, lab.namespace, tag)] == ["Passed", *["Regressed"] * 2]
    finally:
        lab.clean_up()
