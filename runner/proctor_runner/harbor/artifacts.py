"""The declarations of artifacts, their manifest, and the place of the handler that carries them."""

from harbor.models.task.artifacts import effective_artifact_service, source_relative_path, with_convention_entry
from harbor.models.task.config import ArtifactConfig
from harbor.models.trial.artifact_manifest import ArtifactManifest, ArtifactManifestEntry
from harbor.trial.artifact_handler import ArtifactHandler
from harbor.trial.trial import Trial


def replace_artifact_handler(trial: Trial, handler: ArtifactHandler) -> None:
    handler.artifacts = trial._artifact_handler.artifacts
    trial._artifact_handler = handler
