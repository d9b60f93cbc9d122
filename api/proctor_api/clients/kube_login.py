"""Who asks the API server. The Kubernetes library holds the credentials, and renews them."""

import logging
import logging.handlers
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from kubernetes import client, config

from proctor_api.errors import ProctorError


def in_cluster() -> client.Configuration:
    """As the Pod's ServiceAccount. Its token is read again each minute, since the kubelet replaces it."""
    configuration = client.Configuration()
    config.load_incluster_config(configuration)  # type: ignore[no-untyped-call]
    return configuration


def for_any_cluster_ca(tls: ssl.SSLContext) -> ssl.SSLContext:
    """Python's strict checks demand key identifiers, which older EKS and MicroK8s CAs lack. kubectl demands none.

    The issuer, the dates and the name are verified as before.
    """
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return tls


def tls_of(configuration: client.Configuration) -> ssl.SSLContext:
    """A kubeconfig's certificates, for a client that is not the Kubernetes library's."""
    tls = for_any_cluster_ca(ssl.create_default_context(cafile=configuration.ssl_ca_cert))
    if not configuration.verify_ssl:
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    if configuration.cert_file:
        tls.load_cert_chain(configuration.cert_file, configuration.key_file)
    return tls


def headers(configuration: client.Configuration, caller: str) -> dict[str, str]:
    """For one request. `caller` is the name in audit logs and managed fields."""
    logins: Mapping[str, Any] = configuration.auth_settings()
    return {"User-Agent": caller} | {login["key"]: login["value"] for login in logins.values()}


@contextmanager
def plugin_failures_raised() -> Iterator[None]:
    """The client only logs that a credential plugin failed, and goes on as nobody."""
    logged = logging.handlers.BufferingHandler(capacity=100)
    logged.setLevel(logging.ERROR)
    logging.root.addHandler(logged)
    try:
        yield
    finally:
        logging.root.removeHandler(logged)
    if causes := [record.getMessage() for record in logged.buffer if record.module == "kube_config"]:
        raise ProctorError(
            f"The kubeconfig's credential plugin failed: {causes[0].rstrip('.')}. Install it, or log in again."
        )
