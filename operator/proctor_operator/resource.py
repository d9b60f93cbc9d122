"""A custom resource as last seen, and the operator's view of its namespace."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from proctor_api.clients.kube import Json, path_of
from proctor_api.errors import describe_invalid
from proctor_api.plans.plan import RunId
from proctor_api.resources import API_VERSION
from proctor_api.resources.kinds import Kind
from proctor_api.resources.stray_keys import dropped_by_kubectl
from proctor_api.resources.validation import Spec
from proctor_api.wording import some_of
from proctor_operator.states import StalledError


def version_of(body: Json) -> int:
    """Rises with each change of an object. 0 where the API server's versions are not numbers."""
    version = body["metadata"].get("resourceVersion", "")
    return int(version) if version.isdecimal() else 0


@dataclass(frozen=True)
class Resource[S: Spec]:
    kind: Kind[S]
    body: Json
    is_gone: bool = False

    def __str__(self) -> str:
        return f"{self.kind.name} {self.name}"

    @property
    def name(self) -> str:
        return str(self.body["metadata"]["name"])

    @property
    def namespace(self) -> str:
        return str(self.body["metadata"]["namespace"])

    @property
    def uid(self) -> str:
        return str(self.body["metadata"]["uid"])

    @property
    def generation(self) -> int:
        return int(self.body["metadata"]["generation"])

    @property
    def version(self) -> int:
        return version_of(self.body)

    @property
    def is_deleted(self) -> bool:
        return self.is_gone or "deletionTimestamp" in self.body["metadata"]

    @property
    def path(self) -> str:
        return path_of(self.kind.plural, self.namespace, self.name)

    @property
    def status(self) -> Json:
        return dict(self.body.get("status") or {})

    @cached_property
    def spec(self) -> S:
        try:
            return self.kind.spec.model_validate(self.body["spec"])
        except ValidationError as error:
            problems = "; ".join(describe_invalid(error, "spec"))
            raise StalledError("InvalidSpec", f"{self}: {problems}. Correct it and apply it again.") from None

    def check_as_applied(self) -> None:
        """Before anything is started from it. What is under way must stay open to a cancel."""
        if dropped := dropped_by_kubectl(self.body, self.kind.spec):
            raise StalledError(
                "InvalidSpec",
                f"{self}: its file has {some_of(dropped)}, which is no field and has no value. Between braces, a "
                "comma cuts a number such as 1,000 in two. Correct the file and apply it again.",
            )

    @property
    def reference(self) -> Json:
        return {"apiVersion": API_VERSION, "kind": self.kind.name, "name": self.name, "uid": self.uid}

    def current_condition(self, type_: str) -> Json | None:
        """The condition, provided that it speaks of the spec as it is now."""
        conditions: list[Json] = self.status.get("conditions", [])
        return next((c for c in conditions if (c["type"], c["observedGeneration"]) == (type_, self.generation)), None)

    def is_now(self, type_: str) -> bool:
        return (self.current_condition(type_) or {}).get("status") == "True"


def run_id(run: Resource[Any]) -> RunId:
    """Names an EvalRun's folder in the store."""
    return RunId.of(run.body)


class Directory:
    """The resources by kind and name."""

    def __init__(self) -> None:
        self._resources: dict[tuple[str, str], Resource[Any]] = {}

    def see(self, resource: Resource[Any]) -> None:
        key = (resource.kind.name, resource.name)
        known = self._resources.get(key)
        if resource.is_deleted:
            if known and known.uid == resource.uid:
                del self._resources[key]
        elif not known or resource.version >= known.version:
            self._resources[key] = resource

    def all[S: Spec](self, kind: Kind[S]) -> list[Resource[S]]:
        return [resource for (name, _), resource in self._resources.items() if name == kind.name]

    def find[S: Spec](self, kind: Kind[S], name: str) -> Resource[S] | None:
        return self._resources.get((kind.name, name))
