"""Whether built images can be pushed and fetched, tried with an empty one."""

import gzip
import hashlib
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from proctor_api.errors import ProctorError, RefusedError
from proctor_runner.images import built, references
from proctor_runner.images.registries import Registries, read_pull_secret

_TYPES = "application/vnd.oci.image"
_EMPTY_TAR = bytes(1024)
_SECONDS = 60


def examine(repository: str, secret_folder: Path | None, insecure: Sequence[str]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        image = Path(scratch, "image")
        try:
            credentials = read_pull_secret(secret_folder / ".dockerconfigjson") if secret_folder else {}
            registries = Registries(Path(scratch), credentials, insecure)
            # By digest, and always the same, so that no tag is taken and nothing piles up.
            reference = references.parse(repository)._replace(tag=None, digest=_write_empty_image(image))
            registries.upload(image, reference, _SECONDS)
            registries.resolve(reference)
        except RefusedError as error:
            problem = built.repository_problem(repository, error)
            raise ProctorError(problem[0].upper() + problem[1:]) from None
    return f"An empty image was pushed to {repository} and read back."


def _digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def _write_empty_image(folder: Path) -> str:
    """In skopeo's `dir:` format. Returns its digest."""

    def blob(kind: str, data: bytes) -> dict[str, Any]:
        (folder / _digest(data).removeprefix("sha256:")).write_bytes(data)
        return {"mediaType": f"{_TYPES}.{kind}", "digest": _digest(data), "size": len(data)}

    folder.mkdir()
    config = {"os": "linux", "architecture": "amd64", "rootfs": {"type": "layers", "diff_ids": [_digest(_EMPTY_TAR)]}}
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{_TYPES}.manifest.v1+json",
        "config": blob("config.v1+json", json.dumps(config).encode()),
        "layers": [blob("layer.v1.tar+gzip", gzip.compress(_EMPTY_TAR, mtime=0))],
    }
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return _digest(json.dumps(manifest).encode())
