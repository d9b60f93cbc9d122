"""What the agent was given and what it did, for the same-task record."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from proctor_api.evidence.behaviours import Behaviours, behaviours_of
from proctor_api.evidence.trajectories import TRAJECTORY, has_agent_step
from proctor_api.ledger.records import Conduct
from proctor_api.reading.loose_json import object_at, parse, text_at
from proctor_api.resources.variant import LATEST
from proctor_runner.agents.command import STAND_IN_NOTE
from proctor_runner.pod.log_parsing import bounded_memory


def trajectory_files(trial_folder: Path, step_names: Sequence[str]) -> list[Path]:
    """Where they belong: one for the task, or for each step that ran."""
    steps = [folder for name in step_names if (folder := trial_folder / "steps" / name).is_dir()]
    return [folder / TRAJECTORY for folder in steps or [trial_folder]]


def read_trajectory(path: Path) -> dict[str, object] | None:
    """None unless it shows the agent at work."""
    try:
        with bounded_memory():
            trajectory = object_at(parse(path.read_bytes()))
    except (OSError, MemoryError):
        return None
    is_stand_in = text_at(trajectory, "notes").startswith(STAND_IN_NOTE)
    return trajectory if has_agent_step(trajectory) and not is_stand_in else None


def prompt_digest(prompts: Sequence[str]) -> str:
    """For a task with one step, it is what `sha256sum` prints for the prompt."""
    return hashlib.sha256("\0".join(prompts).encode(errors="surrogatepass")).hexdigest()


def conduct_of(
    files: Sequence[Path], diff: bytes | None, prompts: Sequence[str], version: str | None
) -> tuple[bool, Conduct]:
    """Whether every trajectory is there, and the conduct. With no `version` given, the trajectory's is taken."""
    behaviours, has_trajectory = Behaviours(), False
    try:
        with bounded_memory():
            trajectories = [read_trajectory(path) for path in files]
            has_trajectory = None not in trajectories
            version = version or _version_in(trajectories[0])
            behaviours = behaviours_of(trajectories, None if diff is None else diff.decode(errors="replace"))
    except (MemoryError, RecursionError):
        pass
    digest = prompt_digest(prompts) if prompts else None
    return has_trajectory, Conduct(prompt_digest=digest, tool_version=version, **behaviours._asdict())


def _version_in(trajectory: dict[str, object] | None) -> str | None:
    version = text_at(trajectory, "agent", "version")
    return None if version in ("", "unknown", LATEST) else version
