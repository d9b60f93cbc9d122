import re

from proctor_api.plans.plan import TryId
from proctor_api.plans.prepared import Needs, Sandbox
from proctor_api.plans.sandboxes import WallSettings
from proctor_api.resources.run import Fit, PodSettings
from proctor_operator.pods.attempt import build_attempt_pod, pod_name
from proctor_operator.pods.common import OWNER_LABEL
from tests.support.builders import IMAGE, NOW, RUN, a_benchmark, a_plan, a_task, a_variant
from tests.support.cluster import SETTINGS, a_run

MODEL = {"name": "openai/big", "apiKeySecretRef": {"name": "provider", "key": "key"}}
TASK = a_task(
    main=Sandbox(image=IMAGE, needs=Needs(cpus=2, memory_mb=1000)),
    verifier=Sandbox(image=IMAGE, needs=Needs(cpus=1, memory_mb=4000)),
)


def pod_for(settings=SETTINGS, agent_image=None, **fields):
    variant = a_variant(agent={"name": "command", "command": "true"}, model=MODEL)
    variant = variant.model_copy(update={"image": agent_image})
    plan = a_plan([a_benchmark(tasks=[TASK])], [variant], **fields)
    return build_attempt_pod(plan, TryId(next(plan.attempts()), 1), owner=a_run(), settings=settings, now=NOW)


def containers(**fields):
    return {container["name"]: container for container in pod_for(**fields)["spec"]["containers"]}


def test_only_the_runner_gets_secrets_and_nobody_a_token():
    spec = pod_for()["spec"]
    secrets = {volume["name"]: volume["secret"]["secretName"] for volume in spec["volumes"] if "secret" in volume}
    assert sorted(secrets.values()) == ["provider", "store"]
    assert spec["automountServiceAccountToken"] is False
    for container in spec["initContainers"] + spec["containers"]:
        mounted = {mount["name"] for mount in container["volumeMounts"]} & secrets.keys()
        assert bool(mounted) == ("PROCTOR_STORE" in str(container)) == (container["name"] == "runner")


def test_the_tools_are_in_place_before_any_container_that_needs_them():
    spec = pod_for()["spec"]
    first, *others = spec["containers"]
    assert (spec["initContainers"], first["name"]) == ([], "runner")
    assert not any("lifecycle" in container for container in others)
    hook = first["lifecycle"]["postStart"]["exec"]["command"]

    spec = pod_for(agent_image=IMAGE.pinned)["spec"]
    tools, copier = spec["initContainers"]
    assert ([word.replace("$$", "$") for word in tools["command"]], copier["image"]) == (hook, IMAGE.pinned)
    assert "lifecycle" not in spec["containers"][0]


def test_only_the_runner_can_touch_the_wall_and_only_where_there_is_one():
    def holders(**fields):
        added = {name: item["securityContext"]["capabilities"]["add"] for name, item in containers(**fields).items()}
        return [name for name, names in added.items() if {"NET_ADMIN", "NET_RAW"} & set(names)]

    assert holders() == ["runner"]
    assert holders(wall=WallSettings(enabled=False)) == []


def test_the_pod_reserves_the_larger_need_and_each_sandbox_keeps_its_own_limit():
    main, verifier = (containers()[name]["resources"] for name in ("main", "verifier"))
    assert (main["requests"]["cpu"], verifier["requests"]["cpu"]) == ("2000m", "0")
    assert (main["requests"]["memory"], verifier["requests"]["memory"]) == ("1000Mi", "3000Mi")
    assert (main["limits"], verifier["limits"]["memory"]) == ({"cpu": "2000m", "memory": "1000Mi"}, "4000Mi")


def test_requests_and_limits_are_scaled_apart_and_capped():
    main = containers(fit=Fit(request_multiplier=0.1, limit_multiplier=3, max_cpus=4))["main"]["resources"]
    assert (main["requests"]["cpu"], main["requests"]["memory"]) == ("200m", "100Mi")
    assert main["limits"] == {"cpu": "4000m", "memory": "3000Mi"}


def test_the_pod_has_an_owner_and_a_deadline_beyond_the_tasks_own():
    pod = pod_for(fit=Fit(timeout_multiplier=100))
    assert pod["metadata"]["ownerReferences"][0]["uid"] == RUN.uid
    assert pod["spec"]["activeDeadlineSeconds"] > 100 * (600 + 900 + 300)


def test_users_steer_the_pod_but_cannot_take_it_from_its_run():
    pod = pod_for(pod=PodSettings(node_selector={"pool": "evals"}, labels={"team": "a", OWNER_LABEL: "other"}))
    assert pod["spec"]["nodeSelector"] == {"pool": "evals"}
    assert (pod["metadata"]["labels"]["team"], pod["metadata"]["labels"][OWNER_LABEL]) == ("a", RUN.uid)


def test_the_kubelet_finds_nothing_to_expand():
    runner = containers(settings=SETTINGS.model_copy(update={"env": {"HTTPS_PROXY": "http://a:$(HOME)@b"}}))["runner"]
    assert {"name": "HTTPS_PROXY", "value": "http://a:$$(HOME)@b"} in runner["env"]


def test_the_longest_names_give_legal_and_distinct_pod_names():
    tasks = ["_A.b+" + "c" * 122 + end for end in "12"]
    plan = a_plan(
        [a_benchmark("b" * 63, tasks)], ["v" * 63, "v" * 62], 2, run=RUN.model_copy(update={"name": "r." * 31 + "r"})
    )
    names = {pod_name(plan, TryId(attempt, number)) for attempt in plan.attempts() for number in (1, 11)}
    assert len(names) == 16
    assert all(re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", name) for name in names)


def test_disk_is_reserved_and_never_limited():
    sandbox = Sandbox(image=IMAGE, needs=Needs(storage_mb=100))
    plan = a_plan([a_benchmark(tasks=[a_task(main=sandbox, verifier=sandbox)])])
    settings = SETTINGS.model_copy(update={"runner_resources": {"limits": {"ephemeral-storage": "10Gi"}}})
    pod = build_attempt_pod(plan, TryId(next(plan.attempts()), 1), owner=a_run(), settings=settings, now=NOW)
    assert [item["resources"]["limits"] for item in pod["spec"]["containers"]] == [{}, {}, {}]
    assert pod["spec"]["containers"][1]["resources"]["requests"]["ephemeral-storage"] == "100Mi"
