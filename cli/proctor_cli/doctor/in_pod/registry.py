"""Whether the Jobs can look up images as the nodes pull them, and push those that they build."""

import gzip
import json
import tempfile
from pathlib import Path
from typing import Any

from proctor_api.errors import ProctorError, RefusedError
from proctor_api.mount_paths import PULL_SECRETS_FOLDER
from proctor_cli.doctor.diagnosis import CannotCheckError
from proctor_operator.settings import Settings
from proctor_runner.images import built, pull_secrets, references
from proctor_runner.images.manifests import digest_of
from proctor_runner.images.references import DOCKER_HUB, Reference
from proctor_runner.images.refusals import (
    DeniedError,
    MissingImageError,
    RateLimitedError,
    RegistryError,
    UntrustedError,
)
from proctor_runner.images.registries import Registries

_TYPES = "application/vnd.oci.image"
_EMPTY_TAR = bytes(1024)
_SECONDS = 60


def examine(settings: Settings, secrets: Path = PULL_SECRETS_FOLDER) -> str:
    if problems := references.rewrite_problems(settings.image_rewrites, "The chart's imageRewrites"):
        raise ProctorError(" ".join(problems))
    try:
        logins = pull_secrets.read_all(secrets, filter(None, [settings.builds.secret_name]))
    except RefusedError as error:
        raise ProctorError(f"The chart's builds.secretName: {error}") from None
    try:
        with Registries(logins, settings.insecure_registries, patience=10) as registries:
            found = [_push(registries, settings.builds.repository)] if settings.builds.repository else []
            found += [_reach_mirror(registries, rule.to) for rule in settings.image_rewrites]
            found.append(_look_up_own(registries, settings.image))
    except RateLimitedError as error:
        raise CannotCheckError(f"{error} Try again later.") from None
    return " ".join([*dict.fromkeys(found), _describe(secrets)])


def _describe(secrets: Path) -> str:
    def told(secret: Path) -> str:
        try:
            pull_secrets.read(secret)
        except RefusedError:
            return f"{secret.name} (missing or unusable)"
        return secret.name

    return f"Pull Secrets: {', '.join(map(told, sorted(secrets.glob('*')))) or 'none'}."


def _look_up_own(registries: Registries, image: str) -> str:
    """A node has just run it, so it shows what a node may do and a Job may not."""
    try:
        reference = references.parse(image)
        registries.digest_of(reference)
    except RefusedError as error:
        # An image that was loaded into the nodes by hand often has a name on Docker Hub, which denies unknown ones.
        if isinstance(error, DeniedError | UntrustedError) and reference.registry != DOCKER_HUB:
            raise ProctorError(f"Nodes pull {image}, but a Job could pin no task's image there: {error}") from None
        cause = error.complaint if isinstance(error, RegistryError) else error
        return f"Proctor's own image cannot be looked up ({cause}), which matters only if tasks' images are beside it."
    return f"A Job can look up images in {reference.registry}."


def _reach_mirror(registries: Registries, target: str) -> str:
    registry = references.prefixes_meant_by(target)[0].partition("/")[0]
    try:
        registries.digest_of(Reference(registry, "proctor-doctor", "latest", None))
    except (MissingImageError, DeniedError):
        pass  # registries say either of a name that they do not have
    except RefusedError as error:
        raise ProctorError(f"The chart's imageRewrites lead to {registry}, which cannot be used: {error}") from None
    return f"The mirror {registry} answers."


def _push(registries: Registries, repository: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        image = Path(scratch, "image")
        try:
            # By digest, and always the same, so that no tag is taken and nothing piles up.
            reference = built.repository_named(repository)._replace(tag=None, digest=_write_empty_image(image))
            registries.upload(image, reference, _SECONDS)
            registries.resolve(reference)
        except RefusedError as error:
            problem = built.repository_problem(repository, error)
            raise ProctorError(problem[0].upper() + problem[1:]) from None
    return f"An empty image was pushed to {repository} and read back."


def _write_empty_image(folder: Path) -> str:
    """In skopeo's `dir:` format. Returns its digest."""

    def blob(kind: str, data: bytes) -> dict[str, Any]:
        (folder / digest_of(data).removeprefix("sha256:")).write_bytes(data)
        return {"mediaType": f"{_TYPES}.{kind}", "digest": digest_of(data), "size": len(data)}

    folder.mkdir()
    config = {"os": "linux", "architecture": "amd64", "rootfs": {"type": "layers", "diff_ids": [digest_of(_EMPTY_TAR)]}}
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{_TYPES}.manifest.v1+json",
        "config": blob("config.v1+json", json.dumps(config).encode()),
        "layers": [blob("layer.v1.tar+gzip", gzip.compress(_EMPTY_TAR, mtime=0))],
    }
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return digest_of(json.dumps(manifest).encode())
