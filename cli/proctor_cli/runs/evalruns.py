"""An EvalRun as the commands see it, and following one as it changes."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from pydantic import ValidationError

from proctor_api.clients.kube import Json, KubeError
from proctor_api.errors import ProctorError, describe_invalid
from proctor_api.plans.plan import RunId
from proctor_api.resources.run_status import ENDED_PHASES, EvalRunStatus
from proctor_api.resources.status import Condition
from proctor_cli.cluster.connection import Connection
from proctor_cli.ui.terminal import note

POLL_SECONDS = 1.0
_OUTAGE_SECONDS = 600
# Without it the API server drops the fields that its CRDs are too old to know, and says that all went well.
STRICT = {"fieldValidation": "Strict"}


@dataclass(frozen=True)
class EvalRun:
    data: Json

    @property
    def name(self) -> str:
        return str(self.data["metadata"]["name"])

    @property
    def namespace(self) -> str:
        return str(self.data["metadata"]["namespace"])

    @property
    def uid(self) -> str:
        return str(self.data["metadata"]["uid"])

    @property
    def run_id(self) -> RunId:
        """Names its folder in the store."""
        return RunId.of(self.data)

    @property
    def spec(self) -> Json:
        return dict(self.data["spec"])

    @cached_property
    def status(self) -> EvalRunStatus:
        try:
            return EvalRunStatus.model_validate(self.data.get("status", {}))
        except ValidationError as error:
            cause = describe_invalid(error, "status")[0]
            raise ProctorError(f"EvalRun {self.name} cannot be read ({cause}). Upgrade this command.") from None

    @property
    def is_current(self) -> bool:
        """Whether the operator has seen the last edit."""
        return bool(self.status.observed_generation == self.data["metadata"]["generation"])

    @property
    def pending_repairs(self) -> list[Json]:
        done = {repair.name for repair in self.status.repairs or ()}
        return [repair for repair in self.spec.get("repairs", ()) if repair["name"] not in done]

    @property
    def has_ended(self) -> bool:
        return self.is_current and self.status.phase in ENDED_PHASES

    def condition(self, type_: str) -> Condition | None:
        return next((condition for condition in self.status.conditions if condition.type == type_), None)


def require_run(connection: Connection, name: str) -> EvalRun:
    return EvalRun(connection.require("EvalRun", name))


def stated(**fields: object) -> Json:
    """Those that an option has set."""
    return {name: value for name, value in fields.items() if value is not None and value not in ({}, [])}


def edit(connection: Connection, run: EvalRun, spec: Json) -> EvalRun:
    """Change these fields of this very run, never of a later one of the same name."""
    patch = {"metadata": {"uid": run.uid}, "spec": spec}
    return EvalRun(connection.api.request("PATCH", connection.path("EvalRun", run.name), patch, STRICT))


def follow(connection: Connection, run: EvalRun) -> Iterator[EvalRun]:
    """The run as it is, again and again. A run lasts hours, so an API server that is away for a while is waited for."""
    away_since: float | None = None
    while True:
        yield run
        time.sleep(POLL_SECONDS)
        try:
            found = connection.get("EvalRun", run.name)
        except KubeError as error:
            if not error.may_pass or (away_since and time.monotonic() - away_since > _OUTAGE_SECONDS):
                raise
            if away_since is None:
                away_since = time.monotonic()
                note(f"{error} Trying again.")
            continue
        away_since = None
        if found is None or found["metadata"]["uid"] != run.uid:
            raise ProctorError(f"EvalRun {run.name} was deleted. What it had finished stays in the store.")
        run = EvalRun(found)
