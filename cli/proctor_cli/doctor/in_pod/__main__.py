"""Reports through the termination message, so that the user needs no right to read logs."""

import json
import sys
from pathlib import Path

from proctor_api.clients.store import Store, StoreSettings
from proctor_api.errors import shorten
from proctor_api.pods import pod_layout
from proctor_cli.doctor.diagnosis import Check, Result, check
from proctor_cli.doctor.in_pod import credentials, registry, store, wall
from proctor_operator.settings import Settings

# The kubelet keeps 4,096 bytes of the message.
_MESSAGE_LIMIT = 850
_NO_WALL = "wall.enabled is false, so tasks that restrict the network are refused, and the others run open."


def main(settings: Settings) -> None:
    checks = [
        check("credentials", lambda: credentials.examine(StoreSettings.from_env())),
        check("store", lambda: store.examine(Store(StoreSettings.from_env()))),
        check("registry", lambda: registry.examine(settings)),
        # Last, since it closes the network.
        check("wall", lambda: wall.examine(settings.wall))
        if settings.wall.enabled
        else Check(name="wall", result=Result.OFF, message=_NO_WALL),
    ]
    report = [item.to_json_data() | {"message": shorten(item.message, _MESSAGE_LIMIT)} for item in checks]
    Path(pod_layout.TERMINATION_LOG).write_text(json.dumps(report, ensure_ascii=False))


if __name__ == "__main__":
    main(Settings.model_validate_json(sys.argv[1]))
