"""Where the operator mounts what our containers need. It imports nothing, so that the models can use it too."""

from pathlib import Path

TOOLS = "/proctor/tools"
BUSYBOX = f"{TOOLS}/busybox"
KIT_FOLDER = Path("/proctor/kit")

# Each holds <the object's name>/<key>.
SECRETS_FOLDER = Path("/var/run/proctor/secrets")
PULL_SECRETS_FOLDER = Path("/var/run/proctor/pull-secrets")
CONFIG_MAPS_FOLDER = Path("/var/run/proctor/configmaps")
