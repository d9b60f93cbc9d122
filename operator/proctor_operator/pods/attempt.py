"""Builds the Pod of one try, review or regrade."""

import json
import math
from collections.abc import Sequence
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

from proctor_api.clients.kube import Json
from proctor_api.ledger.imposed_limits import GIVEN_VARIABLE, PLANNED_ANNOTATION
from proctor_api.mount_paths import KIT_FOLDER, SECRETS_FOLDER, TOOLS
from proctor_api.plans.plan import DEFAULT_AGENT_TIMEOUT_SECONDS, Plan, TryId, WorkId
from proctor_api.plans.prepared import PreparedTask
from proctor_api.plans.sandboxes import USUAL_CAPABILITIES
from proctor_api.plans.variants import COPY_AGENT_COMMAND, PlannedVariant
from proctor_api.pods import pod_layout, work
from proctor_api.pods.pod_layout import Assignment
from proctor_api.resources import GROUP
from proctor_operator.pods import architectures, common, fitting, gpus, nodes, sizing
from proctor_operator.pods.common import Mounts
from proctor_operator.pods.rules import NO_RULES, Rules
from proctor_operator.pods.volumes import FILES, SandboxVolumes
from proctor_operator.resource import Resource
from proctor_operator.settings import Settings

# For installing an agent, moving files, waiting for a higher budget, and uploading to a store that is down for a while.
DEADLINE_MARGIN_SECONDS = 2 * 3600
GRACE_SECONDS = 60
AGENT_COPIER = "agent"
_POD_FIELDS = {
    "NAME": "metadata.name",
    "UID": "metadata.uid",
    "NODE": "spec.nodeName",
    "LIMITS": f"metadata.annotations['{PLANNED_ANNOTATION}']",
}
_TOOLS = {"name": "tools", "mountPath": TOOLS}
_KIT = {"name": "kit", "mountPath": str(KIT_FOLDER)}
_READ_ONLY = {"readOnly": True}
_SEEDING_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "MKNOD")
# As under Docker, any user can listen on port 80, and ping through a socket that the wall sees like any other.
# The kernel refuses groups that a rootless node has not mapped.
_SYSCTLS = {"net.ipv4.ip_unprivileged_port_start": "0", "net.ipv4.ping_group_range": "0 65535"}


def pod_name(plan: Plan, try_id: WorkId) -> str:
    kind = "" if isinstance(try_id, TryId) else f"{try_id.kind}-"
    return common.child_name(f"{plan.run.name[:20]}-{kind}{try_id.attempt.task}", plan.run.uid, try_id)


def sysctls(settings: Settings) -> list[Json]:
    """By the chart and not the plan, so that a run whose Pods a policy refuses can go on."""
    return [{"name": name, "value": value} for name, value in _SYSCTLS.items()] if settings.sandbox.sysctls else []


def build_attempt_pod(
    plan: Plan,
    try_id: WorkId,
    *,
    owner: Resource[Any],
    settings: Settings,
    now: datetime,
    tools_first: bool = False,
    is_unanswered: bool = False,
    rules: Rules = NO_RULES,
    cluster_ranges: Sequence[str] = (),
) -> Json:
    """With `tools_first` the Pod starts more slowly, but can wait out a failed pull of our own image."""
    task, variant = work.task_of(plan, try_id, settings.image), plan.agent_of(try_id)
    mounts = Mounts()
    wait = owner.spec.budget.wait_seconds if owner.spec.budget else None
    assignment = Assignment(
        run=plan.run,
        try_path=str(try_id),
        launched_at=now,
        has_wall=plan.wall.enabled,
        cluster_ranges=list(cluster_ranges),
        budget_wait_seconds=wait,
        is_unanswered=is_unanswered,
    )
    runner = _runner(plan, assignment, settings, mounts)
    volumes = SandboxVolumes(task)
    ca = [mount for mount in mounts.mounts if mount["mountPath"] == str(PurePosixPath(pod_layout.CA_BUNDLE).parent)]
    shared = [_TOOLS, *(ca if plan.sandbox.use_ca_config_map else [])]
    sandboxes = [_sandbox(name, task, plan, shared, volumes) for name in pod_layout.sandboxes_of(task)]
    starters = [*_agent_copiers(variant, runner["resources"]), *_seeders(task, runner["resources"], volumes)]
    if starters or tools_first:
        starters.insert(0, _tools_container(volumes.first_command(), runner))
    else:
        # The kubelet starts the sandboxes only once this hook has ended, and expands nothing in its command.
        runner["lifecycle"] = {"postStart": {"exec": {"command": volumes.first_command()}}}
    runner["volumeMounts"] += [_TOOLS, FILES]

    role = common.ATTEMPT_ROLE if isinstance(try_id, TryId) else try_id.kind.value
    metadata = common.pod_metadata(owner, role, plan.pod, settings)
    metadata["labels"] |= {
        f"{GROUP}/{part}": common.label_value(getattr(try_id.attempt, part))
        for part in ("variant", "benchmark", "task")
    }
    untrusted = [container["name"] for container in (*starters, *sandboxes)]
    metadata["annotations"] = {
        "karpenter.sh/do-not-disrupt": "true",
        "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
        **metadata["annotations"],
        common.TRY_ANNOTATION: str(try_id),
        PLANNED_ANNOTATION: json.dumps(sizing.limits_in({"containers": [*starters, runner, *sandboxes]})),
        "kubectl.kubernetes.io/default-container": pod_layout.RUNNER,
        **common.no_identity_for(*untrusted),
    }
    of_agent = variant.spec.agent.image_pull_secrets if variant else []
    spec = common.pod_spec(settings, plan.pod, [*plan.image_pull_secrets, *(secret.name for secret in of_agent)])
    spec["securityContext"]["sysctls"] = sysctls(settings)
    spec["tolerations"] = nodes.patient(spec.get("tolerations", []))
    spec |= gpus.placement(spec, task, plan.sandbox.gpus) | {
        "activeDeadlineSeconds": _deadline_seconds(plan, try_id, task) + owner.spec.start_deadline_seconds,
        "terminationGracePeriodSeconds": GRACE_SECONDS,
        "initContainers": starters,
        "containers": [runner, *sandboxes],
        "volumes": [*mounts.volumes, *volumes.volumes, {"name": _TOOLS["name"], "emptyDir": {}}],
    }
    spec = fitting.fitted(spec, rules, pod_layout.sandboxes_of(task), sizing.caps_as_limits(plan.fit))
    if rules != NO_RULES:
        spec["containers"][0]["env"].append({"name": GIVEN_VARIABLE, "value": json.dumps(sizing.limits_in(spec))})
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": metadata | {"name": pod_name(plan, try_id), "ownerReferences": common.owned_by(owner)},
        "spec": architectures.placed(spec, plan.architecture or architectures.of_kit(variant)),
    }


def _deadline_seconds(plan: Plan, try_id: WorkId, task: PreparedTask) -> int:
    agent = task.agent_timeout_seconds or DEFAULT_AGENT_TIMEOUT_SECONDS * max(1, len(task.step_names))
    multiplier, variant = work.timeout_multiplier_of(plan, try_id), plan.agent_of(try_id)
    allowed = (task.setup_timeout_seconds + agent + task.verifier_timeout_seconds) * multiplier
    verifier, bound = plan.benchmark_of(try_id.attempt).verifier, plan.max_provider_wait_seconds
    for caller, limit in ((variant and variant.spec, agent), (verifier, task.verifier_timeout_seconds)):
        if caller and caller.model:
            allowed += limit * multiplier if bound is None else bound * max(1, len(task.step_names))
    return math.ceil(allowed) + DEADLINE_MARGIN_SECONDS


def _runner(plan: Plan, assignment: Assignment, settings: Settings, mounts: Mounts) -> Json:
    try_id = assignment.work_id
    command = ["proctor_runner", "attempt", assignment.model_dump_json()]
    # The runner that a run began with may be too old to know follow-ups.
    image = plan.runner_image if isinstance(try_id, TryId) else settings.image
    runner = common.own_container(pod_layout.RUNNER, image, command, settings, mounts)
    mounts.add(_KIT["name"], _KIT["mountPath"], {"emptyDir": {}})
    mounts.add_secrets((key.name for key in work.secret_keys_of(plan, try_id)), SECRETS_FOLDER)
    runner["env"] += [
        {"name": f"PROCTOR_POD_{name}", "valueFrom": {"fieldRef": {"fieldPath": path}}}
        for name, path in _POD_FIELDS.items()
    ]
    if plan.wall.enabled:
        # Kubernetes gives added capabilities to root alone.
        runner["securityContext"] = common.locked_down(user=0, capabilities=["NET_ADMIN"])
    return runner | {"resources": sizing.without_disk_limit(settings.runner_resources)}


def _tools_container(command: list[str], runner: Json) -> Json:
    return {
        "name": "tools",
        "image": runner["image"],
        "command": [common.literal(word) for word in command],
        "volumeMounts": [_TOOLS, FILES],
        "resources": runner["resources"],
        # As the runner, which is to fill the files that this makes.
        "securityContext": common.locked_down(user=runner["securityContext"]["runAsUser"]),
    }


def _agent_copiers(variant: PlannedVariant | None, resources: Json) -> list[Json]:
    if not (variant and variant.image):
        return []
    copier = {
        "name": AGENT_COPIER,
        "image": variant.image,
        "command": [common.literal(word) for word in COPY_AGENT_COMMAND],
        "volumeMounts": [_TOOLS | _READ_ONLY, _KIT],
        "resources": resources,
        "securityContext": common.locked_down(),
    }
    return [copier]


def _seeders(task: PreparedTask, resources: Json, volumes: SandboxVolumes) -> list[Json]:
    """These have the task's images, but run only our busybox: the wall is not up yet."""
    seeders = []
    for name, sandbox in pod_layout.sandboxes_of(task).items():
        if seeding := volumes.seeding(name):
            command, mounts = seeding
            seeders.append(
                {
                    "name": f"seed-{name}",
                    "image": sandbox.image.pinned,
                    "command": [common.literal(word) for word in command],
                    "env": [{"name": "PATH", "value": "/dev/null"}],
                    "volumeMounts": [_TOOLS | _READ_ONLY, *mounts],
                    "resources": resources,
                    "securityContext": common.locked_down(user=0, capabilities=_SEEDING_CAPABILITIES),
                }
            )
    return seeders


def _sandbox(name: str, task: PreparedTask, plan: Plan, shared: list[Json], volumes: SandboxVolumes) -> Json:
    sandbox = pod_layout.sandboxes_of(task)[name]
    if name == pod_layout.MAIN:
        shared, resources = [*shared, _KIT], sizing.resources(sandbox.needs, plan.fit)
    elif name == pod_layout.VERIFIER:
        resources = sizing.verifier_resources(sandbox.needs, task.main.needs, plan.fit)
    else:
        resources = sizing.service_resources(sandbox.needs, task.main.needs, plan.fit)
    added = sandbox.compose.added_capabilities if sandbox.compose else []
    capabilities = [*USUAL_CAPABILITIES, *(item for item in added if item in plan.sandbox.allowed_capabilities)]
    return {
        "name": name,
        "image": sandbox.image.pinned,
        "command": [pod_layout.SUPERVISOR, pod_layout.socket_of(name)],
        # CUDA images ask for all of a node's GPUs, and some runtimes oblige.
        "env": [] if sandbox.needs.gpus else [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "void"}],
        "volumeMounts": [*(mount | _READ_ONLY for mount in shared), *volumes.mounts[name]],
        "resources": gpus.with_gpus(resources, sandbox.needs, plan.sandbox.gpus),
        # The supervisor starts as root, and runs each command as the image's user or the task's.
        "securityContext": {"runAsUser": 0, "runAsGroup": 0, "capabilities": {"drop": ["ALL"], "add": capabilities}},
    }
