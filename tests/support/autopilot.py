"""A stand-in for GKE Autopilot's admission, by the rules that its manual gives for general-purpose Pods."""

import base64
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from kubernetes.utils.quantity import parse_quantity

from tests.support.certificates import self_signed

DISK = "ephemeral-storage"
DEFAULTS = {"cpu": "500m", "memory": "2Gi", DISK: "1Gi"}
_DENIED = 'GKE Warden rejected the request. Violations details: {{"[denied by autogke-{}]":["{}"]}}'


def admit(pod, *, bursts=True, allows_net_admin=True):
    """Changes the Pod, and gives the reason if it is refused."""
    starters, containers = pod["spec"].get("initContainers", []), pod["spec"]["containers"]
    for container in (*starters, *containers):
        given = container.get("resources", {})
        requests = DEFAULTS | given.get("limits", {}) | given.get("requests", {})
        limits = given.get("limits", {}) | {DISK: requests[DISK]} if bursts else dict(requests)
        container["resources"] = {"requests": requests, "limits": limits}
        added = container.get("securityContext", {}).get("capabilities", {}).get("add", ())
        if "NET_ADMIN" in added and not allows_net_admin:
            why = f"linux capability 'NET_ADMIN' on container '{container['name']}' not allowed"
            return _DENIED.format("default-linux-capabilities", why)
    for what, together, group in (("Total", sum, containers), ("Max", max, starters)):
        for resource, most in (("cpu", "30"), ("memory", "110Gi"), (DISK, "10Gi")):
            amounts = [parse_quantity(item["resources"]["requests"][resource]) for item in group]
            if amounts and together(amounts) > parse_quantity(most):
                why = f"{what} {resource} requested by containers for workload 'x' is higher than the Autopilot maximum"
                return _DENIED.format("pod-limit-constraints", f"{why} of '{most}'.")
    return None


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        if refusal := admit(request["object"]):
            response = {"allowed": False, "status": {"code": 400, "message": refusal}}
        else:
            patch = json.dumps([{"op": "replace", "path": "/spec", "value": request["object"]["spec"]}])
            response = {"allowed": True, "patchType": "JSONPatch", "patch": base64.b64encode(patch.encode()).decode()}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        answer = json.dumps(review | {"response": response | {"uid": request["uid"]}}).encode()
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


@contextmanager
def ruling(cluster, namespace, folder):
    """Over the Pods of one namespace, as a webhook of the real API server."""
    tls, certificate = self_signed(folder, f"IP:{cluster.address}")
    server = ThreadingHTTPServer((cluster.address, 0), _Handler, bind_and_activate=False)
    server.socket.close()
    with tls.wrap_socket(cluster.open_socket(), server_side=True) as server.socket:
        server.socket.bind((cluster.address, 0))
        server.socket.listen()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"https://{cluster.address}:{server.socket.getsockname()[1]}"
        webhook = {
            "name": "autopilot.proctor.test",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {"url": url, "caBundle": base64.b64encode(Path(certificate).read_bytes()).decode()},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
        }
        kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration"}
        manifest = json.dumps(kind | {"metadata": {"name": f"autopilot-{namespace}"}, "webhooks": [webhook]})
        cluster.kubectl("apply", "-f", "-", stdin=manifest)
        try:
            yield
        finally:
            cluster.kubectl("delete", "-f", "-", stdin=manifest)
            server.shutdown()
