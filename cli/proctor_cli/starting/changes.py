"""What a manifest would do to the object of its name. No I/O."""

import base64
from dataclasses import dataclass

from proctor_api.clients.kube import Json
from proctor_api.errors import ProctorError
from proctor_api.resources.kinds import KINDS
from proctor_api.resources.run import EvalRunSpec
from proctor_cli.starting.objects import label_of, name_of, spec_of

# Commands edit these while a run goes on, so a manifest that leaves one out has no quarrel with it.
_EDITABLE = ("parallelism", "suspend", "budget", "startDeadlineSeconds", "cancel", "repairs", "reuse")
_SPECS = {kind.name: kind.spec for kind in KINDS}


@dataclass(frozen=True)
class Change:
    wanted: Json
    existing: Json | None

    @property
    def differences(self) -> list[str]:
        """The names of the fields, and never their values."""
        if self.existing is None:
            return []
        if self.wanted["kind"] not in _SPECS:
            stored = _entries(self.existing)
            return [key for key, value in _entries(self.wanted).items() if stored.get(key) != value]
        model = _SPECS[self.wanted["kind"]]
        wanted = spec_of(model, self.wanted).to_json_data()
        try:
            have = spec_of(model, self.existing).to_json_data()
        except ProctorError:
            return ["spec"]
        if model is EvalRunSpec:  # in another order they are the same experiment
            wanted, have = (spec | {"variants": sorted(spec["variants"])} for spec in (wanted, have))
        unstated = (
            {key for key in (*_EDITABLE, "restores") if key not in self.wanted["spec"]}
            if model is EvalRunSpec
            else set()
        )
        return sorted(key for key in (wanted.keys() | have.keys()) - unstated if wanted.get(key) != have.get(key))

    @property
    def verb(self) -> str:
        return "created" if self.existing is None else "overwritten" if self.differences else "unchanged"

    def objection(self, *, overwrite: bool) -> str | None:
        label, differences = label_of(self.wanted), self.differences
        if self.wanted["kind"] == "EvalRun" and (fixed := [key for key in differences if key not in _EDITABLE]):
            return f"{label} is another experiment: it differs in {', '.join(fixed)}. Give --name, or --again."
        if not differences or overwrite:
            return None
        cause = f"{label} exists, and differs in {', '.join(differences)}."
        if self.wanted["kind"] == "Secret":
            return f"{cause} Give --overwrite to replace that for all who use it, or unset your key to use that one."
        return (
            f"{cause} Give --overwrite to change it{'' if self.wanted['kind'] == 'EvalRun' else ' for all who use it'}."
        )

    @property
    def patch(self) -> Json | list[Json]:
        """For an object that is overwritten."""
        assert self.existing
        uid, kind = self.existing["metadata"]["uid"], self.wanted["kind"]
        if kind == "EvalRun":
            return {"metadata": {"uid": uid}, "spec": {key: self.wanted["spec"][key] for key in self.differences}}
        if kind in _SPECS:
            return [
                {"op": "test", "path": "/metadata/uid", "value": uid},
                {"op": "replace", "path": "/spec", "value": self.wanted["spec"]},
            ]
        entries = {key: self.wanted[key] for key in ("data", "stringData", "binaryData") if key in self.wanted}
        return {"metadata": {"uid": uid}} | entries

    def __str__(self) -> str:
        return f"{self.wanted['kind'].lower()}/{name_of(self.wanted)} {self.verb}"


def _entries(document: Json) -> dict[str, bytes | str]:
    if document["kind"] != "Secret":
        return {**document.get("data", {}), **document.get("binaryData", {})}
    # The runner drops the line end that `echo` leaves on a key.
    decoded = {key: base64.b64decode(value).strip() for key, value in document.get("data", {}).items()}
    return {**decoded, **{key: value.encode().strip() for key, value in document.get("stringData", {}).items()}}
