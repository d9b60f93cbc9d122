"""Who asks the store. botocore reads the environment at each renewal of its credentials, and a runner clears that."""

import os
from typing import Any

import boto3
import botocore.session
from botocore import UNSIGNED
from botocore.credentials import ContainerProvider


class _Session(botocore.session.Session):
    """Keeps the client that first traded a web identity, and with it STS's address, the proxy and the CA."""

    _sts: Any = None

    def create_client(self, service_name: str, *arguments: Any, **options: Any) -> Any:
        if service_name != "sts" or getattr(options.get("config"), "signature_version", None) is not UNSIGNED:
            return super().create_client(service_name, *arguments, **options)
        self._sts = self._sts or super().create_client(service_name, *arguments, **options)
        return self._sts


def lasting_session(region: str) -> boto3.session.Session:
    """After its first request, it needs the environment no more."""
    session = _Session()
    if region:  # for STS too
        session.set_config_variable("region", region)
    providers = session.get_component("credential_provider").providers
    pod_identity = ContainerProvider(environ=dict(os.environ))
    providers[:] = [pod_identity if isinstance(each, ContainerProvider) else each for each in providers]
    return boto3.session.Session(botocore_session=session)
