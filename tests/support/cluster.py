"""An API server in memory that keeps Pods, Jobs, Events and one EvalRun, for the operator's unit tests."""

import copy
import itertools
from datetime import timedelta

from proctor_api.clients.kube import KubeError
from proctor_api.clients.store import StoreSettings
from proctor_api.resources.kinds import RUN as RUN_KIND
from proctor_operator.resource import Resource
from proctor_operator.settings import Settings
from proctor_operator.states import timestamp
from tests.support.builders import NOW, RUN

_COLLECTIONS = ("pods", "jobs", "events", "serviceaccounts", "limitranges", "resourcequotas", "nodes", "servicecidrs")
SETTINGS = Settings(
    namespace=RUN.namespace,
    image="proctor.test/proctor:1",
    store=StoreSettings(bucket="memory"),
    store_secret="store",
    runner_service_account="runner",
    scorer_service_account="scorer",
)


def a_run(**spec):
    metadata = {"name": RUN.name, "namespace": RUN.namespace, "uid": RUN.uid, "generation": 1}
    return Resource(RUN_KIND, {"metadata": metadata, "spec": {"suite": "suite", "variants": ["agent"]} | spec})


def a_node(architecture, *addresses, **spec):
    metadata = {"name": f"node-{architecture}", "labels": {"kubernetes.io/arch": architecture}}
    listed = [{"type": "InternalIP", "address": address} for address in addresses]
    return {"metadata": metadata, "spec": spec, "status": {"addresses": listed}}


def ended(container, exit_code=0, reason="Completed", message=""):
    state = {"terminated": {"exitCode": exit_code, "reason": reason, "message": message}}
    return {"name": container, "image": "image", "state": state}


def waiting(container, reason, message):
    return {"name": container, "image": "image", "state": {"waiting": {"reason": reason, "message": message}}}


class MemoryCluster:
    def __init__(self, run):
        self.now = NOW
        self.run = copy.deepcopy(run.body) | {"status": {}}
        self.objects = {name: {} for name in _COLLECTIONS}
        self.writes = []
        self.forced = []  # the names of what was deleted with no grace
        self.refusals = {}  # an error for each (method, collection)
        self._ids = itertools.count()

    @property
    def pods(self):
        return self.objects["pods"]

    def advance(self, seconds):
        self.now += timedelta(seconds=seconds)

    async def request(self, method, path, body=None):
        if "/evalruns/" in path:
            for operation in body[1:] if method == "PATCH" else ():
                self.run["status"][operation["path"].rpartition("/")[2]] = operation["value"]
            return copy.deepcopy(self.run)
        route = path.partition("?")[0]
        collection, _, name = (route.partition(f"/{RUN.namespace}/")[2] or route.rpartition("/")[2]).partition("/")
        objects = self.objects[collection]
        if error := self.refusals.get((method, collection)):
            raise error
        if method == "POST" and path.endswith("?dryRun=All"):
            return copy.deepcopy(body)
        if method == "POST":
            return self._create(objects, collection, copy.deepcopy(body))
        if not name:
            return {"metadata": {}, "items": copy.deepcopy(list(objects.values()))}
        if name not in objects:
            raise KubeError(404, "NotFound", name)
        if method == "DELETE":
            self.writes.append(("delete", collection, name))
            if body.get("gracePeriodSeconds") == 0:
                self.forced.append(name)
            return objects.pop(name)
        return copy.deepcopy(objects[name])

    def _create(self, objects, collection, body):
        uid = f"uid-{next(self._ids)}"
        name = body["metadata"].setdefault("name", uid)
        if name in objects:
            raise KubeError(409, "AlreadyExists", name)
        body["metadata"] |= {"uid": uid, "namespace": RUN.namespace, "creationTimestamp": timestamp(self.now)}
        objects[name] = body | {"status": {}}
        self.writes.append(("create", collection, name))
        return copy.deepcopy(objects[name])
