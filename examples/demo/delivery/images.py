"""Builds with the user's Docker or Podman, and pushes from this process.

The engine cannot push by itself: on a Mac it runs in a virtual machine, which does not reach this process's tunnel.
"""

import gzip
import hashlib
import json
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import IO, Any

import httpx

from proctor_api.errors import ProctorError

ENGINES = ("docker", "podman")
_TYPES = "application/vnd.oci.image"
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5": "zstd"}


def find_engine() -> str | None:
    """Run and not only found, since its daemon or its machine may be stopped."""
    installed = filter(shutil.which, ENGINES)
    return next(
        (name for name in installed if not subprocess.run([name, "info"], capture_output=True).returncode), None
    )


def _tag(name: str) -> str:
    return f"localhost/proctor-demo/{name}:1"


def build(engine: str, context: Path, name: str, architecture: str) -> None:
    if subprocess.run(
        [engine, "build", "--platform", f"linux/{architecture}", "--tag", _tag(name), context]
    ).returncode:
        raise ProctorError(f"{engine} could not build the image, for the reason above.")


def remove(engine: str, name: str) -> None:
    """It may never have been built."""
    subprocess.run([engine, "rmi", _tag(name)], capture_output=True)


def push(engine: str, name: str, registry: httpx.Client) -> str:
    """As `name:1`. Returns the digest."""
    with tempfile.TemporaryFile() as saved:
        if subprocess.run([engine, "save", _tag(name)], stdout=saved).returncode:
            raise ProctorError(f"{engine} could not save the image, for the reason above.")
        saved.seek(0)
        try:
            return push_archive(saved, name, registry)
        except httpx.HTTPError as error:
            raise ProctorError(f"The demo's registry did not take the image: {error!r}. Try again.") from None


def push_archive(saved: IO[bytes], name: str, registry: httpx.Client) -> str:
    with tarfile.open(fileobj=saved) as archive:
        member = archive.extractfile
        image = json.load(member("manifest.json"))[0]
        manifest = {
            "schemaVersion": 2,
            "mediaType": f"{_TYPES}.manifest.v1+json",
            "config": _push_blob(member(image["Config"]), "config.v1+json", name, registry),
            "layers": [_push_layer(member(path), name, registry) for path in image["Layers"]],
        }
    headers = {"Content-Type": f"{_TYPES}.manifest.v1+json"}
    answer = registry.put(f"/v2/{name}/manifests/1", json=manifest, headers=headers).raise_for_status()
    return answer.headers["Docker-Content-Digest"]


def _push_layer(layer: IO[bytes], name: str, registry: httpx.Client) -> dict[str, Any]:
    """Docker saves layers compressed if it keeps its images in containerd, and otherwise plain."""
    compression = _COMPRESSIONS.get(layer.read(2))
    layer.seek(0)
    if compression:
        return _push_blob(layer, f"layer.v1.tar+{compression}", name, registry)
    with tempfile.TemporaryFile() as packed:
        with gzip.GzipFile("", "wb", compresslevel=1, fileobj=packed, mtime=0) as packing:
            shutil.copyfileobj(layer, packing)
        packed.seek(0)
        return _push_blob(packed, "layer.v1.tar+gzip", name, registry)


def _push_blob(data: IO[bytes], kind: str, name: str, registry: httpx.Client) -> dict[str, Any]:
    digest = f"sha256:{hashlib.file_digest(data, 'sha256').hexdigest()}"
    size = data.tell()
    if registry.head(f"/v2/{name}/blobs/{digest}").status_code != httpx.codes.OK:
        place = httpx.URL(registry.post(f"/v2/{name}/blobs/uploads/").raise_for_status().headers["Location"])
        data.seek(0)
        chunks = iter(lambda: data.read(1 << 20), b"")
        headers = {"Content-Length": str(size), "Content-Type": "application/octet-stream"}
        registry.put(place.copy_add_param("digest", digest), content=chunks, headers=headers).raise_for_status()
    return {"mediaType": f"{_TYPES}.{kind}", "digest": digest, "size": size}
