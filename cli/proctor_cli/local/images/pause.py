"""The image that holds a Pod's namespaces open. It is made without buildah, so that the node waits for no build."""

import hashlib
import io
import json
import tarfile
from pathlib import Path

from proctor_cli.local import programs, shell
from proctor_cli.local.daemons import PAUSE_IMAGE


def write_archive(path: Path) -> None:
    busybox = next(place for place in programs.BUSYBOX_PLACES if place.exists())
    layer = _tar({"busybox": busybox.read_bytes()})
    config = {
        "os": "linux",
        "architecture": shell.run("dpkg", "--print-architecture").strip(),
        "config": {"Entrypoint": ["/busybox", "sh", "-c", "trap exit TERM; /busybox sleep 2147483647 & wait"]},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [PAUSE_IMAGE], "Layers": ["layer.tar"]}]
    documents = {"config.json": json.dumps(config).encode(), "manifest.json": json.dumps(manifest).encode()}
    path.write_bytes(_tar({"layer.tar": layer, **documents}))


def _tar(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(data), 0o755
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()
