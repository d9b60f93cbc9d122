"""What the trial Pod's sandbox finds on its node, and what admission gave it."""

import re
from dataclasses import dataclass
from typing import Self

from proctor_api.clients.kube import Json
from proctor_api.pods import pod_layout
from proctor_cli.doctor.diagnosis import CaveatError

PROBE = (
    "{ grep CapBnd /proc/self/status; echo Architecture: $(dpkg --print-architecture); "
    f"echo OomGroup: $(cat /sys/fs/cgroup/memory.oom.group); }} >{pod_layout.TERMINATION_LOG}"
)
# With either, a sandbox could change the wall or pass for the runner. By the kernel's numbers.
_BREACHING = {"NET_ADMIN": 12, "NET_RAW": 13}
_CREDENTIAL_NAME = re.compile(r"TOKEN|SECRET|PASSWORD|CREDENTIAL|ACCESS_KEY|API_KEY")
_USUAL_ARCHITECTURE = "amd64"


@dataclass(frozen=True)
class Findings:
    dangers: dict[str, str]  # by the check that each one fails
    architecture: str
    oom_kills_all: bool

    @classmethod
    def of(cls, pod: Json, text: str) -> Self:
        fields = {name: value.strip() for name, _, value in (line.partition(":") for line in text.splitlines())}
        held, dangers = int(fields.get("CapBnd", ""), 16), {}
        if breaching := [name for name, bit in _BREACHING.items() if held >> bit & 1]:
            dangers["wall"] = (
                f"A sandbox is given {' and '.join(breaching)}, and so could pass the wall. "
                "Exempt this namespace from the webhook or the runtime setting that adds capabilities."
            )
        if credentials := _credentials_in(pod["spec"]):
            dangers["credentials"] = (
                f"A sandbox is given {', '.join(credentials)}, which an agent could read. "
                "Exempt this namespace from the webhook that adds that, or turn it off by podDefaults.annotations."
            )
        return cls(dangers, fields.get("Architecture", ""), fields.get("OomGroup") == "1")


def examine_memory(found: Findings) -> str:
    if found.oom_kills_all:
        raise CaveatError(
            "This node kills a whole sandbox when one of its processes runs out of memory, where Docker kills that "
            "process. Such deaths count toward a run's error share. From Kubernetes 1.32, set singleProcessOOMKill: "
            "true in the kubelet's configuration."
        )
    return "When a sandbox runs out of memory, this node kills one process, as Docker does."


def examine_architecture(found: Findings, nodes: list[Json]) -> str:
    """`nodes` are those that podDefaults allow."""
    offered = sorted({node["status"]["nodeInfo"]["architecture"] for node in nodes} | {found.architecture})
    if _USUAL_ARCHITECTURE not in offered:
        raise CaveatError(
            f"The nodes are {' and '.join(offered)}, and most public benchmarks have only {_USUAL_ARCHITECTURE} "
            "images. A run finds that out before it spends. For those, add such nodes, or ones that emulate them."
        )
    if others := [name for name in offered if name != found.architecture]:
        return (
            f"Proctor's image ran on {found.architecture}, and there are {' and '.join(others)} nodes too. "
            "A run goes to those that its images fit. To use both, build Proctor's image for both."
        )
    return f"Proctor's image ran on {found.architecture}, as public benchmarks' images need."


def _credentials_in(spec: Json) -> list[str]:
    """The variables and the mounts that hold or lead to a secret. We plan none for a sandbox."""
    (container,) = (each for each in spec["containers"] if each["name"] == pod_layout.MAIN)
    secret_volumes = {volume["name"] for volume in spec.get("volumes", ()) if _holds_secret(volume)}
    variables = [
        each["name"]
        for each in container.get("env", ())
        if _CREDENTIAL_NAME.search(each["name"].upper()) or "secretKeyRef" in each.get("valueFrom", {})
    ]
    sources = [f"Secret {each['secretRef']['name']}" for each in container.get("envFrom", ()) if "secretRef" in each]
    mounts = [each["mountPath"] for each in container.get("volumeMounts", ()) if each["name"] in secret_volumes]
    return [*variables, *sources, *mounts]


def _holds_secret(volume: Json) -> bool:
    sources = [volume, *volume.get("projected", {}).get("sources", ())]
    return any(source.keys() & {"secret", "serviceAccountToken"} for source in sources)
