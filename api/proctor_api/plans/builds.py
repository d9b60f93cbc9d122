"""Images that are built from a task's Dockerfile: what the prepare Job orders, and the build Job carries out."""

from pydantic import Field

from proctor_api.base import Model
from proctor_api.plans.sandboxes import WallSettings

# The containers of a build Job, in the order in which they run.
FETCH, BUILD, PUSH = "fetch", "build", "push"
# Shared by those three, and written by the task's own code. It never holds a credential.
WORK_FOLDER = "/var/lib/proctor-build"
# For fetching all that a build needs, and again for pushing its image.
TRANSFER_SECONDS = 1800
# How long each of those two waits for registries that limit requests. Docker Hub's quota is for six hours.
WAITING_SECONDS = 7 * 3600
# A step's exit code when no Dockerfile could be built on its node.
NODE_IS_UNFIT = 78


class Build(Model):
    """How an image is made. Paths are within the task's bundle."""

    context: str
    dockerfile: str
    arguments: dict[str, str] = Field(default_factory=dict)
    target: str | None = None
    digest: str  # of the context's files, the Dockerfile, the arguments and the target
    bases: list[str] = Field(default_factory=list)  # every image that the Dockerfile names, as it names them
    timeout_seconds: float


class BuildOrder(Model):
    build: Build
    task: str  # the first that needs it
    task_digest: str
    pinned_bases: dict[str, str] = Field(default_factory=dict)  # repository@digest, after rewrites
    image: str  # repository:tag
    insecure_registries: list[str] = Field(default_factory=list)
    # The operator adds these.
    repository_secret: str = ""
    wall: WallSettings = WallSettings(enabled=False)
