"""A Pod like a build Job's, in which the real builder runs a Dockerfile of three lines."""

import time
import uuid

from proctor_api.clients.kube import Json, KubeError
from proctor_api.errors import ProctorError, shorten
from proctor_api.plans.builds import PUSH, Build, BuildOrder
from proctor_api.resources.run import PodSettings
from proctor_cli.cluster import fitting
from proctor_cli.cluster.connection import Connection
from proctor_cli.doctor import trial_pod
from proctor_cli.doctor.diagnosis import CannotCheckError, Check, Result, check
from proctor_operator.pods import build, common
from proctor_operator.pods.view import PodView
from proctor_operator.preparing import builds, pull_secrets
from proctor_operator.settings import Settings

_OPEN = (
    " A Dockerfile's steps can reach the cloud's metadata addresses, and so its identities, unless a NetworkPolicy "
    "closes them. Set wall.enabled and builds.wall to close them."
)


def pull_secrets_of(connection: Connection, settings: Settings) -> list[str]:
    """Those that the Jobs of every suite get."""
    try:
        account = connection.api.get(pull_secrets.account_path(settings, connection.namespace))
    except KubeError:
        account = None  # the check of the registry names the Secrets that it had
    return pull_secrets.names_for(settings, PodSettings(), (), account)


def examine(connection: Connection, settings: Settings, seconds: int) -> Check:
    if not settings.builds.repository:
        message = "builds.repository is not set, so tasks that have only a Dockerfile are refused."
        return Check(name="build", result=Result.OFF, message=message)

    def tried() -> str:
        pod = fitting.fitted(connection, settings, pod_for(settings, seconds))
        with trial_pod.created(connection, pod, "a build's") as path:
            _wait(connection, path, seconds)
        if build.is_walled(settings):
            return "A Dockerfile was built, with private and metadata addresses closed to its steps."
        return f"A Dockerfile was built.{_OPEN}"

    return check("build", tried)


def pod_for(settings: Settings, seconds: int) -> Json:
    recipe = Build(context=".", dockerfile="Dockerfile", digest="", timeout_seconds=seconds)
    order = BuildOrder(build=recipe, task=trial_pod.ROLE, task_digest="", image="")
    steering = settings.with_pod_defaults(settings.builds.pod)
    metadata = {
        "name": f"proctor-doctor-build-{uuid.uuid4().hex[:8]}",
        "labels": steering.labels | {common.ROLE_LABEL: trial_pod.ROLE},
        "annotations": steering.annotations | build.ANNOTATIONS,
    }
    spec = build.build_pod_spec(order, [], settings, "proctor_cli.doctor.in_pod.build")
    spec |= {"activeDeadlineSeconds": seconds, "terminationGracePeriodSeconds": 1}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def _wait(connection: Connection, path: str, seconds: int) -> None:
    deadline = time.monotonic() + seconds
    while (body := connection.api.get(path)) is not None:
        pod = PodView.parse(body)
        if any(ending.container == PUSH and ending.exit_code == 0 for ending in pod.ended):
            return
        if time.monotonic() > deadline or pod.reason == "DeadlineExceeded":
            raise ProctorError(
                f"The trial build did not end within {seconds} s. {pod.hold_up or ''} "
                "Check builds.pod and builds.resources in the chart, or raise --timeout."
            )
        if pod.reason or any(ending.exit_code for ending in pod.ended):
            cause = builds.explain({"status": {}}, [pod])
            if "No module named" in cause:
                raise CannotCheckError("The release's image is older than this check. Upgrade the release.")
            raise ProctorError(shorten(cause or "The trial build failed with no message. Check builds.pod.", 1200))
        time.sleep(0.5)
    raise CannotCheckError("The trial build's Pod was deleted before it ended. Try again.")
