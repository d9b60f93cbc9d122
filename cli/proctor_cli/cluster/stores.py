"""Which store a command uses when it needs no cluster."""

import os

from proctor_api.clients.store import Store, StoreSettings
from proctor_api.errors import ProctorError
from proctor_cli.cluster import target


def open_store(namespace: str | None = None) -> Store:
    """The one that PROCTOR_STORE_* names, with boto3's usual credentials.

    Otherwise the local cluster's, if it runs and no option names another. Otherwise that of the namespace's release.
    """
    if os.environ.get("PROCTOR_STORE_BUCKET"):
        return Store(StoreSettings.from_env())
    chosen_elsewhere = any(name.startswith("PROCTOR_STORE_") and value for name, value in os.environ.items())
    if target.chosen() == target.Target() and not chosen_elsewhere and (local := target.running_local_cluster()):
        return local.bucket.open()
    from proctor_cli.cluster.connection import connect  # loads the Kubernetes client

    try:
        connection = connect(namespace)
    except ProctorError as error:
        raise ProctorError(
            "No store is set. Set PROCTOR_STORE_BUCKET (and PROCTOR_STORE_ENDPOINT, unless it is on AWS), "
            f"or name a cluster that runs Proctor. {error}"
        ) from None
    return connection.store
