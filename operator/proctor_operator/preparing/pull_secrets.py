"""The pull Secrets that a node will use, so that pinning and building can use the same."""

from collections.abc import Iterable

from proctor_api.clients import kube
from proctor_api.clients.kube import Json
from proctor_api.resources.run import PodSettings
from proctor_operator.pods.common import pod_spec
from proctor_operator.reconciling.worker import Context
from proctor_operator.settings import Settings


def account_path(settings: Settings, namespace: str) -> str:
    return kube.path_of("serviceaccounts", namespace, settings.runner_service_account)


def names_for(settings: Settings, steering: PodSettings, own: Iterable[str], account: Json | None) -> list[str]:
    """Kubernetes gives a Pod its service account's only if it names none itself."""
    given = pod_spec(settings, steering, own)["imagePullSecrets"] or (account or {}).get("imagePullSecrets", [])
    return [secret["name"] for secret in given if secret.get("name")]


async def of_nodes(context: Context, steering: PodSettings, own: Iterable[str]) -> list[str]:
    settings = context.settings
    if named := names_for(settings, steering, own, None):
        return named
    account = await kube.get(context.cluster, account_path(settings, settings.namespace))
    return names_for(settings, steering, (), account)
