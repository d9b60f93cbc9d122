"""Whether the release's accounts may do what they must, and nothing that would expose a key."""

from typing import NamedTuple

from proctor_api.clients.kube import path_of
from proctor_api.clients.kube_blocking import ApiServer
from proctor_api.errors import ProctorError
from proctor_api.resources import GROUP
from proctor_api.resources.kinds import KINDS, RUN
from proctor_operator.settings import Settings


class Right(NamedTuple):
    verb: str
    resource: str
    group: str = ""
    name: str = ""

    def __str__(self) -> str:
        return f"{self.verb} {self.resource}"


def _rights(verbs: str, resource: str, group: str = "", name: str = "") -> list[Right]:
    return [Right(verb, resource, group, name) for verb in verbs.split()]


# As in the chart's rbac.yaml. A test holds the two together.
OPERATOR_NEEDS = [
    *(right for kind in KINDS for right in _rights("get list watch", kind.plural, GROUP)),
    *(Right("patch", f"{kind.plural}/status", GROUP) for kind in KINDS),
    *_rights("create delete", RUN.plural, GROUP),
    *_rights("get list watch create delete", "pods"),
    *_rights("get list watch create delete", "jobs", "batch"),
    Right("list", "limitranges"),
    Right("list", "resourcequotas"),
    Right("get", "serviceaccounts"),
    Right("create", "events"),
    Right("create", "leases", "coordination.k8s.io"),
    *_rights("get update", "leases", "coordination.k8s.io", "proctor-operator"),
]
SCORER_NEEDS = [Right("patch", f"{RUN.plural}/status", GROUP)]
_NOBODY_NEEDS = [*_rights("get list", "secrets"), Right("create", "pods/exec")]


def operator_account(settings: Settings) -> str:
    """The release's name, which its Deployment has too."""
    return settings.runner_service_account.removesuffix("-runner")


def examine(api: ApiServer, settings: Settings, namespace: str) -> str:
    def may(home: str, account: str, right: Right) -> bool:
        resource, _, subresource = right.resource.partition("/")
        asked = right._asdict() | {"namespace": namespace, "resource": resource, "subresource": subresource}
        groups = ["system:authenticated", "system:serviceaccounts", f"system:serviceaccounts:{home}"]
        spec = {"user": f"system:serviceaccount:{home}:{account}", "groups": groups, "resourceAttributes": asked}
        path = path_of("localsubjectaccessreviews", namespace)
        return bool(
            api.request("POST", path, {"metadata": {"namespace": namespace}, "spec": spec})["status"]["allowed"]
        )

    problems = []
    for home, account, needs in (
        (settings.namespace, operator_account(settings), OPERATOR_NEEDS),
        (namespace, settings.scorer_service_account, SCORER_NEEDS),
    ):
        if lacking := [str(right) for right in needs if not may(home, account, right)]:
            remedy = "Run `helm upgrade`, which restores its Role and RoleBinding"
            problems.append(f"The account {home}/{account} may not {', '.join(lacking)}. {remedy}.")
        if excess := [str(right) for right in _NOBODY_NEEDS if may(home, account, right)]:
            remedy = "The chart does not grant that: remove the binding that does"
            problems.append(f"The account {home}/{account} may {', '.join(excess)}. {remedy}.")
    if problems:
        raise ProctorError(" ".join(problems))
    return "The operator and the scorer have what they need, and cannot read Secrets or exec."
