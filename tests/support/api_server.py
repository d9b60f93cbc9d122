"""An API server in memory for any kind of object, with resource versions and their conflicts."""

import copy
import itertools

from proctor_api.clients.kube import KubeError


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


class MemoryApiServer:
    def __init__(self):
        self.objects = {}  # by path
        self.is_down = False
        self._versions = itertools.count(1)

    def put(self, path, body):
        """Returns what a watch would bring."""
        version = next(self._versions)
        usual = {"uid": f"uid-{version}", "generation": 1, "creationTimestamp": "2026-01-01T00:00:00Z"}
        place = {"name": path.rpartition("/")[2], "namespace": path.split("/")[-3], "resourceVersion": str(version)}
        self.objects[path] = copy.deepcopy(
            {"status": {}} | body | {"metadata": usual | body.get("metadata", {}) | place}
        )
        return copy.deepcopy(self.objects[path])

    async def request(self, method, path, body=None):
        if self.is_down:
            raise KubeError(0, "Unreachable", "The API server did not answer.")
        if "?" in path:
            items = [each for key, each in self.objects.items() if key.startswith(f"{path.partition('?')[0]}/")]
            return {"metadata": {}, "items": copy.deepcopy(items)}
        if method == "POST":
            path = f"{path}/{body['metadata'].get('name', len(self.objects))}"
            if path in self.objects:
                raise KubeError(409, "AlreadyExists", path)
            return self.put(path, body)
        return self._change(method, path.removesuffix("/status"), body)

    def _change(self, method, path, body):
        if path not in self.objects:
            raise KubeError(404, "NotFound", path)
        stored = copy.deepcopy(self.objects[path])
        if method == "PUT":
            if body["metadata"]["resourceVersion"] != stored["metadata"]["resourceVersion"]:
                raise KubeError(409, "Conflict", path)
            return self.put(path, body)
        if method == "PATCH":
            stored["status"] |= {operation["path"].rpartition("/")[2]: operation["value"] for operation in body[1:]}
            return self.put(path, stored)
        return stored
