"""Hosts the scripted models as the Service `scripted-model`. Proctor's image lacks them, so a ConfigMap brings them."""

import hashlib
import json

from examples.demo.delivery.venue import DEMO, ROOT, Venue

_NAME = "scripted-model"
_PORT = 8000


def start(venue: Venue) -> None:
    paths = [*(ROOT / "scripted/provider").glob("*.py"), DEMO / "scripted_models.py", DEMO / "delivery/model_server.py"]
    files = {path.relative_to(ROOT).as_posix(): path.read_text() for path in sorted(paths)}
    keys = {path: path.replace("/", ".") for path in files}
    settings, labels = venue.connection.release.settings, {"app": _NAME}
    container = {
        "name": "model",
        "image": settings["image"],
        "command": ["python", "-m", "examples.demo.delivery.model_server"],
        "workingDir": "/demo",
        "readinessProbe": {"tcpSocket": {"port": _PORT}, "periodSeconds": 2},
        "resources": {"requests": {"cpu": "50m", "memory": "64Mi"}},
        "volumeMounts": [{"name": "source", "mountPath": "/demo"}],
    }
    items = [{"key": key, "path": path} for path, key in keys.items()]
    pod = {
        "automountServiceAccountToken": False,
        "terminationGracePeriodSeconds": 1,
        "nodeSelector": settings["podDefaults"].get("nodeSelector", {}),
        "containers": [container],
        "volumes": [{"name": "source", "configMap": {"name": _NAME, "items": items}}],
    }
    # So that an edited script starts a new Pod.
    notes = {"source": hashlib.sha256(repr(files).encode()).hexdigest()}
    template = {"metadata": {"labels": labels, "annotations": notes}, "spec": pod}
    objects = [
        {"apiVersion": "v1", "kind": "ConfigMap", "data": {keys[path]: text for path, text in files.items()}},
        {"apiVersion": "v1", "kind": "Service", "spec": {"selector": labels, "ports": [{"port": _PORT}]}},
        {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "spec": {"selector": {"matchLabels": labels}, "template": template},
        },
    ]
    named = [each | {"metadata": {"name": _NAME}} for each in objects]
    venue.kubectl("apply", "--filename=-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": named}))
    venue.wait_for(f"deployment/{_NAME}", f"`kubectl logs deployment/{_NAME}` may tell why.")
