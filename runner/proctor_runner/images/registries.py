"""Pinning, fetching and pushing images.

Docker Hub counts each GET of a manifest as a pull, and neither HEADs nor blobs. So a name is looked up with HEAD, and
what a digest stands for is fetched once and then kept in the bucket.
"""

import hashlib
import json
import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import httpx

from proctor_api.clients.store import Objects
from proctor_api.errors import RefusedError
from proctor_api.ledger import layout
from proctor_api.pods.machines import own_architecture
from proctor_api.reading.loose_json import object_at, parse_object, text_at
from proctor_runner import limits, programs
from proctor_runner.images import manifests
from proctor_runner.images.keyring import Keyring
from proctor_runner.images.patience import Patience
from proctor_runner.images.protocol import Protocol
from proctor_runner.images.pull_secrets import TOKEN_USER, Entry, Login
from proctor_runner.images.references import Reference
from proctor_runner.images.refusals import (
    DeniedError,
    MissingImageError,
    RateLimitedError,
    RegistryError,
    UntrustedError,
)

_AT_ONCE = 4  # registries limit the rate of requests
_PUSH_REFUSALS = {
    r"unauthorized|denied|authentication|forbidden|invalid username": DeniedError,
    r"name unknown|not found": MissingImageError,
    r"HTTP response to HTTPS|x509": UntrustedError,
}


@dataclass(frozen=True)
class Resolved:
    pinned: str
    config: dict[str, Any]  # the `config` part of the image's configuration
    architectures: tuple[str, ...] = ()


class Registries:
    def __init__(
        self, logins: Iterable[Entry], insecure: Sequence[str], store: Objects | None = None, patience: float = 120
    ) -> None:
        """Raises RateLimitedError once registries have asked it to wait more than `patience` seconds in all."""
        self._keyring, self._protocol, self._patience = Keyring(logins), Protocol(insecure), Patience(patience)
        self._store = store

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._protocol.close()

    def resolve_all(self, references: Iterable[Reference]) -> dict[Reference, Resolved | RefusedError]:
        def answer(reference: Reference) -> Resolved | RefusedError | RateLimitedError:
            try:
                return self.resolve(reference)
            except (RefusedError, RateLimitedError) as error:
                return error  # other registries' images are still worth learning

        distinct = list(dict.fromkeys(references))
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            answers = dict(zip(distinct, pool.map(answer, distinct), strict=True))
        settled = {name: found for name, found in answers.items() if not isinstance(found, RateLimitedError)}
        if waits := [found for found in answers.values() if isinstance(found, RateLimitedError)]:
            longest = max(waits, key=lambda wait: wait.seconds or 0)
            longest.progress = f"{len(settled)} of {len(answers)} images are looked up."
            raise longest
        return settled

    def resolve(self, reference: Reference) -> Resolved:
        # For an image of several platforms this is the digest of the list, so each node pulls its own.
        digest = self.digest_of(reference)
        manifest, architectures = self._manifest(reference, digest)
        image = parse_object(self._document(reference, "blobs", manifests.config_of(parse_object(manifest))))
        if (system := text_at(image, "os")) != "linux":
            raise RefusedError(f"it is for {system or 'no stated system'}. Name a Linux image.")
        stated = filter(None, architectures or [text_at(image, "architecture")])
        pinned = reference._replace(tag=None, digest=digest)
        return Resolved(str(pinned), object_at(image, "config"), tuple(sorted(stated)))

    def digest_of(self, reference: Reference) -> str:
        """A digest is asked for too, since the bucket does not tell whether the image is still there to be pulled."""
        path = f"manifests/{reference.digest or reference.tag}"
        stated = self._ask("HEAD", reference, path, lambda response: response.headers.get("Docker-Content-Digest", ""))
        if reference.digest or manifests.DIGEST.fullmatch(stated):
            return reference.digest or str(stated)
        data = self._ask("GET", reference, path, _whole)
        # No digest vouches for it, and a redirect may have led to anything that a Pod can read.
        manifests.refuse_other_formats(parse_object(data))
        return self._keep(data)

    def download(self, reference: Reference, folder: Path) -> None:
        """In the `dir:` format of skopeo and buildah."""
        manifest, architectures = self._manifest(reference, reference.digest or self.digest_of(reference))
        if architectures and own_architecture() not in architectures:
            raise RefusedError(
                f"it is for {', '.join(architectures)}, and this node is {own_architecture()}. "
                "Set kubernetes.io/arch in the chart's builds.pod.nodeSelector."
            )
        folder.mkdir()
        (folder / "manifest.json").write_bytes(manifest)

        def fetch(digest: str) -> None:
            self._ask("GET", reference, f"blobs/{digest}", partial(_save, digest, folder))

        parts = parse_object(manifest)
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            list(pool.map(fetch, [manifests.config_of(parts), *manifests.layers_of(parts)]))

    def upload(self, folder: Path, reference: Reference, timeout: float) -> None:
        self._persist(reference, partial(self._push, folder, reference, timeout))

    def _manifest(self, reference: Reference, digest: str) -> tuple[bytes, list[str]]:
        """If the digest is an index's: the manifest for this machine, or else another, and all its architectures."""
        data = self._document(reference, "manifests", digest)
        if not manifests.is_index(index := parse_object(data)):
            return data, []
        found = manifests.by_architecture(index)
        chosen = found.get(own_architecture()) or found[min(found)]
        return self._document(reference, "manifests", chosen), list(filter(None, found))

    def _document(self, reference: Reference, kind: str, digest: str) -> bytes:
        kept = self._store.get(layout.image_document(digest)) if self._store else None
        if kept is not None and manifests.digest_of(kept) == digest:
            return kept
        data = self._ask("GET", reference, f"{kind}/{digest}", _whole)
        if manifests.digest_of(data) != digest:
            manifests.refuse_first_format(parse_object(data))  # whose digest leaves out its signature
            raise RegistryError(f"what {reference.registry} sent is not {digest}")
        self._keep(data)
        return data

    def _keep(self, data: bytes) -> str:
        digest = manifests.digest_of(data)
        if self._store:
            self._store.put(layout.image_document(digest), data)
        return digest

    def _ask[T](self, method: str, reference: Reference, path: str, read: Callable[[httpx.Response], T]) -> T:
        return self._persist(reference, lambda login: self._protocol.ask(method, reference, path, login, read))

    def _persist[T](self, reference: Reference, attempt: Callable[[Login | None], T]) -> T:
        return self._patience.with_waits(reference.registry, lambda: self._keyring.try_each(reference, attempt))

    def _push(self, folder: Path, reference: Reference, timeout: float, login: Login | None) -> None:
        target = reference._replace(registry=self._protocol.address_of(reference.registry))
        options = ["--quiet", "--retry-times=2", f"--dest-tls-verify={self._protocol.is_verified(reference.registry)}"]
        with tempfile.NamedTemporaryFile("w") as file:
            json.dump({"auths": {target.registry: _for_skopeo(login)} if login else {}}, file)
            file.flush()
            try:
                arguments = [*options, f"--authfile={file.name}", f"dir:{folder}", f"docker://{target}"]
                programs.run(["skopeo", "copy", *arguments], timeout=timeout)
            except programs.ProgramError as error:
                complaint = str(error).rpartition('msg="')[2].rstrip('"').replace("\\", "")
                raise _push_error(reference, complaint) from None


def _for_skopeo(login: Login) -> dict[str, str]:
    if login.user == TOKEN_USER:
        return {"auth": Login(login.user, "").encoded, "identitytoken": login.password}
    return {"auth": login.encoded}


def _push_error(reference: Reference, complaint: str) -> Exception:
    if re.search(r"too ?many ?requests|\b429\b[ ,]", complaint, re.IGNORECASE):
        return RateLimitedError(reference.registry, None)
    kind = next((kind for sign, kind in _PUSH_REFUSALS.items() if re.search(sign, complaint, re.IGNORECASE)), None)
    return (kind or RegistryError)(complaint[-400:])


def _whole(response: httpx.Response) -> bytes:
    data = bytearray()
    for chunk in response.iter_bytes():
        data += chunk
        if len(data) > limits.IMAGE_DOCUMENT_BYTES:
            raise RefusedError(
                f"its description is larger than {limits.IMAGE_DOCUMENT_BYTES >> 20} MiB. Name an image."
            )
    return bytes(data)


def _save(digest: str, folder: Path, response: httpx.Response) -> None:
    name, seen = digest.removeprefix("sha256:"), hashlib.sha256()
    with (folder / name).open("wb") as file:
        for chunk in response.iter_bytes(1 << 20):
            seen.update(chunk)
            file.write(chunk)
    if seen.hexdigest() != name:
        raise RegistryError(f"what {response.url.host} sent is not {digest}")
