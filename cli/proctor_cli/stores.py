"""Which store a command uses."""

import os
import sys

from proctor_api.errors import ProctorError
from proctor_api.store import Store, StoreSettings


def open_store() -> Store:
    """The one that PROCTOR_STORE_* names, with boto3's usual credentials. Otherwise the local cluster's."""
    if any(name.startswith("PROCTOR_STORE_") and value for name, value in os.environ.items()):
        return Store(StoreSettings.from_env())
    if sys.platform == "linux" and os.geteuid() == 0:
        from proctor_cli.local import LocalCluster

        cluster = LocalCluster()
        if cluster.is_running():
            return cluster.bucket.open()
    raise ProctorError(
        "No store is set. Set PROCTOR_STORE_BUCKET (and PROCTOR_STORE_ENDPOINT, unless it is on AWS), "
        "or start the local cluster with `proctor up`."
    )
