"""Takes the place of Harbor's handler, which drops owners, modes, links and overlapping declarations in silence."""

import json
import logging
import tarfile
from collections.abc import Collection as Names
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import override

from proctor_api.ledger.failures import Fault, FaultKind
from proctor_runner.harbor.artifacts import (
    ArtifactConfig,
    ArtifactHandler,
    ArtifactManifest,
    ArtifactManifestEntry,
    effective_artifact_service,
    source_relative_path,
    with_convention_entry,
)
from proctor_runner.harbor.environment import BaseEnvironment, EnvironmentPath, EnvironmentPaths
from proctor_runner.pod.artifacts import delivery
from proctor_runner.pod.artifacts.collection import MANIFEST_FILE, Collection, kind_of
from proctor_runner.pod.artifacts.listing import Entry, read_listing, write_listing
from proctor_runner.pod.attempt_pod import AttemptPod
from proctor_runner.pod.downloads import is_the_machines_fault
from proctor_runner.pod.environment import PodEnvironment
from proctor_runner.sandbox.supervisor import SandboxGoneError
from proctor_runner.sandbox.transfers import OversizedError

_VERIFIERS_PLACES = (f"{EnvironmentPaths.tests_dir}/", f"{EnvironmentPaths.verifier_dir}/")

type _Declarations = Sequence[str | ArtifactConfig]


class PodArtifacts(ArtifactHandler):
    def __init__(self, pod: AttemptPod, logger: logging.Logger) -> None:
        super().__init__(artifacts=(), logger=logger)
        self._pod = pod
        # By service and path, what the image had there: where it led if it was a link, or else itself.
        self._at_first: dict[tuple[str, PurePosixPath], PurePosixPath] = {}
        self._collection: Collection | None = None
        self._manifest = ArtifactManifest()

    async def survey(self, environment: BaseEnvironment, of_steps: _Declarations) -> None:
        """Before the agent, so that a link of the image's can be told from one that the agent made."""
        assert isinstance(environment, PodEnvironment)
        for artifact in self._declared(of_steps):
            container, source = environment.locate(artifact.source, artifact.service)
            if kind := await kind_of(container, source):
                real = await container.tool('readlink -f -- "$1"; true', str(source)) if kind == "link" else ""
                self._at_first[effective_artifact_service(artifact), source] = PurePosixPath(real[:-1] or source)

    @override
    def begin_collection(self) -> None:
        self._collection, self._manifest = None, ArtifactManifest()

    @override
    async def download_artifacts(
        self,
        source_env: BaseEnvironment,
        artifacts_dir: Path,
        *,
        source_artifacts_dir: EnvironmentPath,
        artifacts: _Declarations | None = None,
        services: Names[str] | None = None,
    ) -> ArtifactManifest:
        assert isinstance(source_env, PodEnvironment)
        collection = self._collection = self._collection or Collection(artifacts_dir, self._pod.artifact_allowance)
        for artifact in self._declared(artifacts or ()):
            if services is None or effective_artifact_service(artifact) in services:
                self._manifest.entries.append(await self._collect(source_env, collection, artifact))
        try:
            artifacts_dir.mkdir(parents=True, exist_ok=True)
            write_listing(artifacts_dir, list(collection.entries.values()))
            (artifacts_dir / MANIFEST_FILE).write_text(json.dumps(self._manifest.to_json_data(), indent=2))
        except OSError as error:
            self._note_failure("The list of artifacts", error)
        return self._manifest

    @override
    async def upload_artifacts(
        self,
        target_env: BaseEnvironment,
        artifacts_dir: Path,
        *,
        source_artifacts_dir: EnvironmentPath,
        target_artifacts_dir: EnvironmentPath,
        artifacts: _Declarations | None = None,
    ) -> None:
        assert isinstance(target_env, PodEnvironment)
        entries = read_listing(artifacts_dir)
        if entries is None:
            # A try that was stored without a listing was graded on what Harbor's handler makes of the folder.
            await super().upload_artifacts(
                target_env,
                artifacts_dir,
                source_artifacts_dir=source_artifacts_dir,
                target_artifacts_dir=target_artifacts_dir,
                artifacts=artifacts,
            )
            return
        with target_env.carrying_work():
            shortfalls = await delivery.deliver(target_env.container, entries, artifacts_dir)
        self._pod.faults_if_failed = []
        for message, is_agents_doing in shortfalls:
            self._pod.warn(message)
            kind = FaultKind.SANDBOX_BROKEN if is_agents_doing else FaultKind.VERIFIER_FAILED
            self._pod.faults_if_failed.append(Fault(kind=kind, cause="ArtifactNotCarried", message=message))
        for entry in entries:
            if entry.kind == "link" and f"{delivery.destination_of(entry)}/".startswith(_VERIFIERS_PLACES):
                self._pod.warn(f"The artifact {entry.path} is a link to the verifier's own {entry.target}.")

    def _declared(self, of_step: _Declarations) -> list[ArtifactConfig]:
        return with_convention_entry([*self.artifacts, *of_step], convention_source=str(EnvironmentPaths.artifacts_dir))

    async def _collect(
        self, environment: PodEnvironment, collection: Collection, artifact: ArtifactConfig
    ) -> ArtifactManifestEntry:
        service = effective_artifact_service(artifact)
        container, source = environment.locate(artifact.source, artifact.service)
        place = source_relative_path(artifact.destination or artifact.source)
        at_first, taken = self._at_first.get((service, source)), None
        try:
            taken = await collection.take(container, service, source, place, artifact.exclude)
            if taken.kind == "link" and at_first not in (None, source):
                # The task names the place that its own link leads to.
                source = at_first
                taken = await collection.take(container, service, source, place, artifact.exclude)
        except FileNotFoundError:
            self._pod.warn(f"The artifact {artifact.source} was not there.")
            taken = None
            if at_first:
                collection.add(Entry(service, str(source), "deleted", is_declared=True))
        except (OversizedError, OSError, tarfile.TarError, SandboxGoneError) as error:
            self._note_failure(f"The artifact {artifact.source}", error)
            taken = None
        is_folder = taken.kind == "folder" if taken else not source.suffix
        return ArtifactManifestEntry(
            source=artifact.source,
            destination=str("artifacts" / place),
            type="directory" if is_folder else "file",
            status="ok" if taken else "failed",
            service=artifact.service,
            exclude=artifact.exclude if is_folder else [],
        )

    def _note_failure(self, what: str, error: Exception) -> None:
        """Whatever fails inside the sandbox, or because of a name in it, the agent could bring about at will."""
        pod, message = self._pod, f"{what} could not be kept: {error}"
        if pod.task.verifier is None or pod.cut_short:
            pod.warn(message)
        elif isinstance(error, OversizedError):
            pod.fault(FaultKind.SANDBOX_BROKEN, "OversizedArtifact", message)
        elif isinstance(error, OSError) and is_the_machines_fault(error):
            pod.fault(FaultKind.WORK_LOST, "WorkNotCarried", message)
        else:
            pod.fault(FaultKind.SANDBOX_BROKEN, "UnreadableArtifact", message)
