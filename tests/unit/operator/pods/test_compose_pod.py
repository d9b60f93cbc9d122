import re
import subprocess

import pytest
from pydantic import ValidationError

from proctor_api.mount_paths import BUSYBOX, TOOLS
from proctor_api.plans.plan import DEFAULT_AGENT_TIMEOUT_SECONDS, TryId
from proctor_api.plans.prepared import ComposeSettings, Mount, Needs, PreparedSuite, Sandbox, Service
from proctor_api.plans.sandboxes import GpuSettings, SandboxSettings
from proctor_api.pods import pod_layout
from proctor_api.resources.run import EvalRunSpec, Fit, PodSettings
from proctor_operator.pods.attempt import build_attempt_pod
from proctor_operator.runs.planning import make_plan
from proctor_operator.states import StalledError
from tests.support.builders import IMAGE, NOW, RUN, a_benchmark, a_plan, a_task, a_variant
from tests.support.cluster import SETTINGS, a_run

TYPES = SandboxSettings(gpus=GpuSettings(types={"H100": ["h-sxm", "h-pcie"], "A100": ["a"]}))
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def service(name, needs=None, **settings):
    return Service(name=name, image=IMAGE, needs=needs or Needs(), compose=ComposeSettings(**settings))


def composed(*services, needs=None, **settings):
    main = Sandbox(image=IMAGE, needs=needs or Needs(), compose=ComposeSettings(**settings))
    return a_task(main=main, services=list(services))


def with_gpus(main, verifier=None):
    sandboxes = [types and Sandbox(image=IMAGE, needs=Needs(gpus=2, gpu_types=types)) for types in (main, verifier)]
    return a_task(main=sandboxes[0], verifier=sandboxes[1] or Sandbox(image=IMAGE))


def spec_of(task, settings=SETTINGS, **fields):
    plan = a_plan([a_benchmark(tasks=[task])], **fields)
    return build_attempt_pod(plan, TryId(next(plan.attempts()), 1), owner=a_run(), settings=settings, now=NOW)["spec"]


def containers(task, **fields):
    spec = spec_of(task, **fields)
    return {container["name"]: container for container in spec["initContainers"] + spec["containers"]}


def mounts(container):
    return {mount["mountPath"]: mount for mount in container["volumeMounts"]}


def plan_for(task, sandbox):
    suite = PreparedSuite(attempts_per_task=1, benchmarks=[a_benchmark(tasks=[task]).model_dump()])
    settings, spec = SETTINGS.model_copy(update={"sandbox": sandbox}), EvalRunSpec(suite="suite", variants=["agent"])
    return make_plan(RUN, spec, suite, [a_variant()], pull_secrets=[], settings=settings, now=NOW)


def test_containers_have_valid_and_distinct_names_whatever_the_services_are_called():
    called = ["runner", "verifier", "tools", "a_b", "a.b", "A-B", "x" * 200, "x" * 39 + "_y", "1"]
    data = [Mount(kind="volume", source="data", target="/data", seeded=True)]
    spec = spec_of(composed(*(service(name, mounts=data) for name in called)))
    names = [container["name"] for container in spec["initContainers"] + spec["containers"]]
    assert len(set(names)) == len(names) == 2 * len(called) + 3
    assert all(re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", name) for name in names)


def test_no_container_of_the_task_starts_the_tasks_code_or_sees_a_secret():
    data = [Mount(kind="volume", source="data", target="/data", seeded=True)]
    found = containers(composed(service("db", command=["serve"], env={"A": "b"}, mounts=data)))
    of_task = [container for container in found.values() if container["image"] == IMAGE.pinned]
    assert [container["command"][0] for container in of_task] == [BUSYBOX, *[pod_layout.SUPERVISOR] * 2]
    assert not any("serve" in container["command"] or "/var/run/proctor" in str(container) for container in of_task)


def test_a_named_volume_is_shared_and_all_else_is_each_containers_own():
    data = Mount(kind="volume", source="data", target="/data")
    found = containers(composed(service("db", mounts=[data]), mounts=[data.model_copy(update={"read_only": True})]))
    main, db = mounts(found["main"]), mounts(found["service-1-db"])
    assert (main["/data"]["name"], main["/data"]["readOnly"]) == (db["/data"]["name"], True)
    assert not db["/data"]["readOnly"]
    assert all(main[path] != db[path] for path in ("/dev/shm", "/etc/hosts", "/etc/resolv.conf"))


def test_the_first_container_makes_every_mount_point_whatever_it_is_called(tmp_path):
    odd = "$(HOME) 'a' $$"
    task = composed(
        mounts=[
            Mount(kind="taskFiles", source="environment/app", target="/app", read_only=True),
            Mount(kind="taskFiles", source="environment/a.conf", target="/app/etc/a.conf", is_file=True),
            Mount(kind="memory", target=f"/app/{odd}"),
        ]
    )
    # The kubelet expands nothing in a hook's command.
    words = containers(task)["runner"]["lifecycle"]["postStart"]["exec"]["command"]
    for place in (pod_layout.TOOLS_IN_IMAGE, TOOLS, pod_layout.FILES):
        (folder := tmp_path / place.rpartition("/")[2]).mkdir()
        words[2] = words[2].replace(place, str(folder))
    subprocess.run(words, check=True)
    made = tmp_path / "files/main"
    assert all((made / name).is_file() for name in ("hosts", "resolv.conf", "mount-1", "mount-0/etc/a.conf"))
    assert (made / "mount-0" / odd).is_dir()


def test_a_service_reserves_what_it_states_and_is_otherwise_limited_like_main():
    task = composed(service("a"), service("b", Needs(memory_mb=50)), needs=Needs(cpus=2, memory_mb=500, storage_mb=900))
    found = containers(task, fit=Fit(limit_multiplier=2))
    plain, sized = (found[name]["resources"] for name in ("service-1-a", "service-2-b"))
    assert (plain["requests"]["memory"], sized["requests"]["memory"]) == ("16Mi", "50Mi")
    assert (plain["limits"], sized["limits"]["memory"]) == (
        {"memory": "1000Mi"},
        "100Mi",
    )
    assert found["main"]["resources"]["requests"]["ephemeral-storage"] == "900Mi"


def test_a_capability_needs_the_charts_leave_and_goes_only_to_who_asked():
    task = composed(service("db"), added_capabilities=["CHOWN", "SYS_PTRACE"])
    with pytest.raises(StalledError, match=r"bench/task must have the capability SYS_PTRACE\. Add it to sandbox\."):
        plan_for(task, SandboxSettings())
    plan = plan_for(task, SandboxSettings(allowed_capabilities=["SYS_PTRACE", "SYS_NICE"]))
    given = {name: str(item["securityContext"]) for name, item in containers(task, sandbox=plan.sandbox).items()}
    assert [name for name, text in given.items() if "SYS_PTRACE" in text] == ["main"]
    assert "SYS_NICE" not in str(given)


@pytest.mark.parametrize("capability", ["NET_ADMIN", "NET_RAW", "SYS_ADMIN", "BPF", "ALL"])
def test_no_chart_can_allow_what_would_open_the_wall(capability):
    with pytest.raises(ValidationError, match="SYS_PTRACE"):
        SandboxSettings(allowed_capabilities=[capability])
    assert (
        capability
        not in containers(composed(added_capabilities=[capability]))["main"]["securityContext"]["capabilities"]["add"]
    )


def test_gpus_go_unscaled_to_the_sandbox_that_asks():
    found = containers(with_gpus(["H100"]), sandbox=TYPES, fit=Fit(request_multiplier=0.5))
    assert [part["nvidia.com/gpu"] for part in found["main"]["resources"].values()] == ["2", "2"]
    assert "gpu" not in str(found["verifier"]["resources"])
    assert (found["main"]["env"], found["verifier"]["env"][0]["value"]) == ([], "void")


def test_gpu_types_narrow_each_of_the_runs_own_node_terms():
    zones = [{"key": "zone", "operator": "In", "values": [zone]} for zone in "ab"]
    own = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": [zone]} for zone in zones]}}}
    spec = spec_of(with_gpus(["h100", "A100"], ["H100"]), sandbox=TYPES, pod=PodSettings(affinity=own))
    wanted = {"key": "nvidia.com/gpu.product", "operator": "In", "values": ["h-pcie", "h-sxm"]}
    terms = spec["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"]
    assert terms == [{"matchExpressions": [zone, wanted]} for zone in zones]
    plain = spec_of(a_task(), sandbox=TYPES)
    assert [item["key"] for item in spec["tolerations"] if item not in plain["tolerations"]] == ["nvidia.com/gpu"]
    assert "affinity" not in plain


@pytest.mark.parametrize("task", [with_gpus(["T4"]), with_gpus(["H100"], ["A100"])])
def test_a_run_is_refused_when_no_node_is_known_to_have_the_gpu(task):
    with pytest.raises(StalledError, match=r"bench/task must have a node whose GPUs .* sandbox\.gpus\.types"):
        plan_for(task, TYPES)


def test_the_ca_bundle_reaches_sandboxes_only_on_request():
    settings = SETTINGS.model_copy(update={"ca_config_map": "corporate"})
    folder = pod_layout.CA_BUNDLE.rpartition("/")[0]
    assert folder not in mounts(containers(a_task(), settings=settings)["main"])
    opted_in = containers(a_task(), settings=settings, sandbox=SandboxSettings(use_ca_config_map=True))
    assert mounts(opted_in["main"])[folder]["readOnly"]


def test_the_deadline_allows_for_every_step_that_has_no_limit():
    spec = spec_of(a_task(step_names=["a", "b", "c"], agent_timeout_seconds=None))
    assert spec["activeDeadlineSeconds"] > 3 * DEFAULT_AGENT_TIMEOUT_SECONDS


def test_an_attempt_outlasts_an_hour_of_its_nodes_silence_unless_the_run_says_otherwise():
    def patience(*own):
        tolerations = spec_of(a_task(), pod=PodSettings(tolerations=own))["tolerations"]
        return [(item["key"].rpartition("/")[2], item["tolerationSeconds"]) for item in tolerations]

    assert patience() == [("unreachable", 3600), ("not-ready", 3600)]
    hurried = {"key": "node.kubernetes.io/not-ready", "operator": "Exists", "tolerationSeconds": 5}
    assert patience(hurried) == [("not-ready", 5), ("unreachable", 3600)]
