"""What a registry's documents say."""

import hashlib
import re

from proctor_api.errors import RefusedError
from proctor_api.reading.loose_json import Json, object_at, objects_at, text_at

TYPES = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)
DIGEST = re.compile("sha256:[0-9a-f]{64}")
_CONFIG_TYPES = ("application/vnd.oci.image.config.v1+json", "application/vnd.docker.container.image.v1+json")
_NO_IMAGE = "it is not a container image. Name an image."


def digest_of(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def is_index(document: Json) -> bool:
    return "manifests" in document


def by_architecture(index: Json) -> dict[str, str]:
    """The digest of each Linux manifest. One that states no platform is under the empty name."""
    found: dict[str, str] = {}
    # Of amd64 and amd64/v3, the plainest runs everywhere.
    for entry in sorted(objects_at(index, "manifests"), key=lambda entry: text_at(entry, "platform", "variant")):
        if text_at(entry, "platform", "os") in ("linux", ""):
            found.setdefault(text_at(entry, "platform", "architecture"), _digest_in(entry))
    if not found:
        raise RefusedError("it has no version for Linux. Name a Linux image.")
    return found


def refuse_first_format(manifest: Json) -> None:
    if manifest.get("schemaVersion") == 1:
        raise RefusedError("it has Docker's first format, which nodes no longer pull. Push it again with a new Docker.")


def refuse_other_formats(document: Json) -> None:
    refuse_first_format(document)
    if document.get("schemaVersion") != 2:
        raise RefusedError(_NO_IMAGE)


def config_of(manifest: Json) -> str:
    refuse_first_format(manifest)
    if text_at(manifest, "config", "mediaType") not in _CONFIG_TYPES:
        raise RefusedError(_NO_IMAGE)
    return _digest_in(object_at(manifest, "config"))


def layers_of(manifest: Json) -> list[str]:
    return list(dict.fromkeys(map(_digest_in, objects_at(manifest, "layers"))))


def _digest_in(descriptor: Json) -> str:
    """It becomes part of an address, of a key in the bucket and of a file's name."""
    if not DIGEST.fullmatch(digest := text_at(descriptor, "digest")):
        raise RefusedError(_NO_IMAGE)
    return digest
