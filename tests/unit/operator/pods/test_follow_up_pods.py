from proctor_api.plans.plan import FollowUpId, FollowUpKind, TryId
from proctor_api.plans.prepared import Needs, Sandbox
from proctor_api.resources.suite import Review, VerifierSettings
from proctor_operator.pods.attempt import build_attempt_pod
from proctor_operator.pods.common import ROLE_LABEL
from tests.support.builders import IMAGE, NOW, a_benchmark, a_plan, a_task, a_variant
from tests.support.cluster import SETTINGS, a_run


def model(secret):
    return {"name": "openai/big", "apiKeySecretRef": {"name": secret, "key": "key"}}


def pod_for(kind):
    task = a_task(main=Sandbox(image=IMAGE, needs=Needs(gpus=1)), verifier=Sandbox(image=IMAGE, needs=Needs(cpus=2)))
    verifier = VerifierSettings.model_validate({"model": model("of-verifier")})
    benchmark = a_benchmark(tasks=[task], verifier=verifier, review=Review(agent_variant="judge"))
    agent, judge = (
        a_variant(name, agent={"name": "command", "command": "true"}, model=model(f"of-{name}"))
        for name in ("agent", "judge")
    )
    plan = a_plan([benchmark], [agent], judges=[judge], runner_image="proctor.test/proctor:old")
    work = FollowUpId(TryId(next(plan.attempts()), 1), kind, 1)
    pod = build_attempt_pod(plan, work, owner=a_run(), settings=SETTINGS, now=NOW)
    spec = pod["spec"]
    secrets = {volume["secret"]["secretName"] for volume in spec["volumes"] if "secret" in volume}
    images = {item["name"]: item["image"] for item in spec["initContainers"] + spec["containers"]}
    assert "nvidia.com/gpu" not in str(spec)
    return pod["metadata"]["labels"][ROLE_LABEL], secrets, images


def test_a_review_has_the_judges_key_alone_and_nothing_of_the_tasks():
    images = dict.fromkeys(("runner", "main"), SETTINGS.image)
    assert pod_for(FollowUpKind.REVIEW) == ("review", {"store", "of-judge"}, images)


def test_a_regrade_has_the_verifiers_key_and_image_and_nothing_of_the_agents():
    images = dict.fromkeys(("runner", "main"), SETTINGS.image) | {"verifier": IMAGE.pinned}
    assert pod_for(FollowUpKind.REGRADE) == ("regrade", {"store", "of-verifier"}, images)
