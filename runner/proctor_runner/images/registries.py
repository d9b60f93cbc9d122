"""Talking to registries through skopeo: an image's digest and configuration, or the image itself."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from proctor_api.errors import RefusedError, shorten
from proctor_runner import limits, programs
from proctor_runner.images.references import Reference, registry_named

_AT_ONCE = 4  # registries limit the rate of requests
_MISSING = r"manifest unknown|name unknown|not found"
_REMEDIES = {
    r"toomanyrequests|too many requests": "Wait, give imagePullSecrets, or map it to a mirror in imageRewrites.",
    _MISSING: "Push the image, or correct its name or imageRewrites.",
    r"unauthorized|denied|authentication": "Check its name, and give credentials in imagePullSecrets.",
    r"HTTP response to HTTPS|x509": "Give the chart the registry's CA, or list the registry as insecure there.",
}


class RegistryError(RefusedError):
    def __init__(self, complaint: str, remedy: str) -> None:
        super().__init__(f"{complaint}. {remedy}")
        self.complaint = complaint


class MissingImageError(RegistryError):
    pass


@dataclass(frozen=True)
class Resolved:
    pinned: str
    config: dict[str, Any]  # the `config` part of the image's configuration


def read_pull_secret(file: Path) -> dict[str, str]:
    """Each registry's credentials, encoded as skopeo reads them."""
    try:
        return {
            _registry_key(name): entry.get("auth")
            or base64.b64encode(f"{entry['username']}:{entry['password']}".encode()).decode()
            for name, entry in json.loads(file.read_bytes())["auths"].items()
        }
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise RefusedError(
            f'the Secret "{file.parent.name}" is missing or has no usable .dockerconfigjson. '
            "Create it with `kubectl create secret docker-registry`."
        ) from None


def _registry_key(name: str) -> str:
    host, slash, path = re.sub(r"^https?://|/v[12]/?$|/$", "", name).partition("/")
    return registry_named(host) + slash + path


class Registries:
    def __init__(self, work: Path, credentials: dict[str, str], insecure: Sequence[str]) -> None:
        self._insecure = {registry_named(name) for name in insecure}
        self._auth_file = work / "auth.json"
        self._auth_file.touch(mode=0o600)
        self._auth_file.write_text(json.dumps({"auths": {name: {"auth": auth} for name, auth in credentials.items()}}))
        self._unreachable: dict[str, RefusedError] = {}

    def resolve_all(self, references: Iterable[Reference]) -> dict[Reference, Resolved | RefusedError]:
        def answer(reference: Reference) -> Resolved | RefusedError:
            try:
                return self.resolve(reference)
            except RefusedError as error:
                return error

        distinct = list(dict.fromkeys(references))
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return dict(zip(distinct, pool.map(answer, distinct), strict=True))

    def resolve(self, reference: Reference) -> Resolved:
        # For an image of several platforms this is the digest of the list, so each node pulls its own.
        digest = reference.digest or "sha256:" + hashlib.sha256(self._inspect(reference)).hexdigest()
        pinned = reference._replace(tag=None, digest=digest)
        try:
            image = json.loads(self._inspect(pinned, "--config"))
            system, config = image.get("os"), image.get("config") or {}
        except (ValueError, AttributeError):
            raise RefusedError("it is not a container image. Name an image.") from None
        if system != "linux":
            raise RefusedError(f"it is for {system or 'no stated system'}. Name a Linux image.")
        return Resolved(str(pinned), config)

    def download(self, reference: Reference, folder: Path, timeout: float) -> None:
        verify = f"--src-tls-verify={reference.registry not in self._insecure}"
        self._skopeo(reference, ["copy", "--quiet", verify], [f"docker://{reference}", f"dir:{folder}"], timeout)

    def upload(self, folder: Path, reference: Reference, timeout: float) -> None:
        verify = f"--dest-tls-verify={reference.registry not in self._insecure}"
        self._skopeo(reference, ["copy", "--quiet", verify], [f"dir:{folder}", f"docker://{reference}"], timeout)

    def _inspect(self, reference: Reference, *options: str) -> bytes:
        command = ["inspect", "--raw", *options, f"--tls-verify={reference.registry not in self._insecure}"]
        return self._skopeo(reference, command, [f"docker://{reference}"], limits.IMAGE_SECONDS)

    def _skopeo(self, reference: Reference, command: list[str], places: list[str], timeout: float) -> bytes:
        # Otherwise a closed network would cost a timeout for each of hundreds of images.
        if reference.registry in self._unreachable:
            raise self._unreachable[reference.registry]
        arguments = ["skopeo", "--override-os=linux", *command, "--retry-times=2", f"--authfile={self._auth_file}"]
        try:
            return programs.run([*arguments, *places], timeout=timeout)
        except programs.ProgramError as error:
            complaint = str(error).rpartition('msg="')[2].rstrip('"').replace("\\", "")
            complaint = complaint.rpartition(f'docker://{reference}": ')[2]
        remedy = next((text for sign, text in _REMEDIES.items() if re.search(sign, complaint, re.IGNORECASE)), None)
        refusal = (MissingImageError if remedy == _REMEDIES[_MISSING] else RegistryError)(
            shorten(complaint, 300).rstrip("."),
            remedy or "Check that the cluster can reach the registry, or map it to a mirror in imageRewrites.",
        )
        if remedy is None and ("pinging container registry" in complaint or "no answer in" in complaint):
            self._unreachable[reference.registry] = refusal
        raise refusal
