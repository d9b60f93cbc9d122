"""The checks, in the order in which one's failure explains the next."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

from pydantic import ValidationError

from proctor_api.clients.kube import Json, KubeError, path_of
from proctor_api.errors import ProctorError, describe_invalid
from proctor_api.pods.pod_layout import MAIN
from proctor_cli.cluster import fitting
from proctor_cli.cluster.connection import Connection
from proctor_cli.doctor import definitions, limits, rights, sandbox, trial_build, trial_pod
from proctor_cli.doctor.diagnosis import CannotCheckError, Check, Result, check
from proctor_operator.pods.nodes import allowed_for
from proctor_operator.settings import Settings

NAMES = (
    "crds",
    "operator",
    "rbac",
    "admission",
    "limits",
    "pod",
    "architecture",
    "memory",
    "credentials",
    "store",
    "registry",
    "wall",
    "build",
)


def examine(connection: Connection, seconds: int) -> Iterator[Check]:
    """One for each of NAMES, each as soon as it is made."""
    made = []
    for item in _as_far_as_possible(connection, seconds):
        made.append(item)
        yield item
    has_ended = made[-1].name == NAMES[-1]
    message = "The release's image is older than this check." if has_ended else f"See {made[-1].name} first."
    for name in (name for name in NAMES if name not in {item.name for item in made}):
        yield Check(name=name, result=Result.UNKNOWN, message=message)


def _as_far_as_possible(connection: Connection, seconds: int) -> Iterator[Check]:
    connection.api.request("GET", "/version")  # a cluster that does not answer is an error, not a list of findings
    yield _by_api("crds", lambda: definitions.examine(connection.api))
    yield _by_api("operator", lambda: _operator(connection))
    try:
        settings = _settings(connection)
    except ProctorError:
        return
    yield _by_api("rbac", lambda: rights.examine(connection.api, settings, connection.namespace))
    yield from _by_trial_pod(connection, settings, seconds)


def _by_api(name: str, examine: Callable[[], str]) -> Check:
    def asked() -> str:
        try:
            return examine()
        except KubeError as error:
            raise CannotCheckError(str(error)) from None

    return check(name, asked)


def _settings(connection: Connection) -> Settings:
    try:
        return Settings.model_validate(connection.release.settings)
    except ValidationError as error:
        problems = "; ".join(describe_invalid(error))
        raise ProctorError(f"The chart's values are invalid ({problems}). Correct them and upgrade.") from None


def _operator(connection: Connection) -> str:
    settings = _settings(connection)
    home, name = settings.namespace, rights.operator_account(settings)
    deployment = connection.api.request("GET", path_of("deployments", home, name))
    if not deployment["status"].get("availableReplicas"):
        raise ProctorError(
            f"The operator is not running. `kubectl -n {home} describe pods -l app.kubernetes.io/instance={name}` "
            f"and `kubectl -n {home} logs deployment/{name}` tell why."
        )
    return f"{home}/{name} is running."


def _by_trial_pod(connection: Connection, settings: Settings, seconds: int) -> Iterator[Check]:
    with ExitStack() as cleanup:
        try:
            pull_secrets = trial_build.pull_secrets_of(connection, settings)
            planned = trial_pod.build(settings, seconds, fitting.closed_ranges(connection, settings), pull_secrets)
            # Before the trial Pod takes its share of a quota.
            of_limits = _by_api("limits", lambda: limits.examine(planned, partial(_rehearsed, connection, settings)))
            pod = fitting.fitted(connection, settings, planned, MAIN)
            path = cleanup.enter_context(trial_pod.created(connection, pod))
        except ProctorError as error:
            yield Check.of_error("admission", error)
            return
        rights_asked = "a runner with NET_ADMIN" if settings.wall.enabled else "an attempt's containers"
        yield Check(name="admission", result=Result.PASSED, message=f"The namespace admits {rights_asked}.")
        yield of_limits
        try:
            report = trial_pod.wait_for_report(connection, path, seconds)
        except ProctorError as error:
            yield Check.of_error("pod", error)
            return
    yield Check(name="pod", result=Result.PASSED, message=f"A node pulled and ran {settings.image}.")
    yield check("architecture", lambda: sandbox.examine_architecture(report.findings, _nodes_for(connection, planned)))
    yield check("memory", lambda: sandbox.examine_memory(report.findings))
    for item in report.checks:
        danger = report.findings.dangers.get(item.name) if item.result == Result.PASSED else None
        yield Check(name=item.name, result=Result.FAILED, message=danger) if danger else item
    yield trial_build.examine(connection, settings, seconds)


def _rehearsed(connection: Connection, settings: Settings, pod: Json) -> Json:
    fitted = fitting.fitted(connection, settings, pod, MAIN)
    return connection.api.request("POST", connection.path("Pod"), fitted, {"dryRun": "All"})


def _nodes_for(connection: Connection, pod: Json) -> list[Json]:
    """Empty for a user who may not list them."""
    try:
        return allowed_for(pod["spec"], list(connection.api.items(path_of("nodes"))))
    except KubeError:
        return []
