"""Looks at the task's repository around the agent's work: for the diff, and for the tracked-file check."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from proctor_api.errors import ProctorError, shorten
from proctor_api.ledger.failures import FaultKind
from proctor_api.resources.suite import ScoringRule
from proctor_api.wording import some_of
from proctor_runner.evidence.repository_diff import DIFF_BYTES, Git, Snapshot
from proctor_runner.evidence.tracked_files import TrackedFiles
from proctor_runner.harbor.trial import TrialHookEvent
from proctor_runner.pod.attempt_pod import AttemptPod, Stage
from proctor_runner.sandbox.supervisor import SandboxGoneError

DIFF_FILE = "repository.diff"
# Stored records hold these words, and a regrade goes by them.
_CUT, _LEFT_OUT, _NOT_MADE = (
    f"{DIFF_FILE} was cut",
    f"Left out of {DIFF_FILE}",
    "The repository's diff could not be made",
)


def says_diff_is_partial(warnings: Iterable[str]) -> bool:
    return any(warning.startswith((_CUT, _LEFT_OUT, _NOT_MADE)) for warning in warnings)


class DiffWatch:
    """Nothing here is ever a fault: the diff is evidence, and no part of the grade."""

    def __init__(self, pod: AttemptPod, task_workdir: str | None, agent_user: str | int | None) -> None:
        self.diff: bytes | None = None
        self._pod = pod
        self._workdir = task_workdir
        self._user = agent_user
        self._has_begun = False
        self._before: Snapshot | None = None

    async def before_agent(self, _: TrialHookEvent) -> None:
        # The diff of a task with steps runs from the first to the last.
        if self._has_begun:
            return
        self._has_begun = True
        try:
            if git := await Git.find(self._pod.main, self._workdir, self._user):
                self._before = await Snapshot.take(git)
        except (OSError, LookupError) as error:
            self._give_up(error)

    async def after_agent(self, _: TrialHookEvent) -> None:
        self.diff = None
        if self._before is None or self._pod.cut_short:
            return
        try:
            self.diff, is_cut, left_out = await self._before.diff()
        except (OSError, SandboxGoneError) as error:
            self._give_up(error)
            return
        if is_cut:
            self._warn(f"{_CUT} to {DIFF_BYTES >> 20} MiB.")
        if left_out:
            self._warn(f"{_LEFT_OUT}, as too large or too many: {some_of(left_out, 10)}")

    def _give_up(self, error: Exception) -> None:
        self._warn(f"{_NOT_MADE}: {shorten(str(error), 300)}")

    def _warn(self, message: str) -> None:
        """However many other warnings there are."""
        self._pod.warnings.append(message)


class RepositoryWatch:
    """It looks under every rubric rule, so that a run can be scored again under ResolveRate."""

    def __init__(self, pod: AttemptPod, rule: ScoringRule, task_workdir: str | None) -> None:
        self.changed: bool | None = None
        self._pod = pod
        self._rule = rule
        self._workdir = str(PurePosixPath(pod.main.workdir, task_workdir or "."))
        self._before: TrackedFiles | None = None

    async def before_agent(self, _: TrialHookEvent) -> None:
        if not self._rule.needs_rubric:
            return
        try:
            self._before = await TrackedFiles.read(self._pod.main, self._workdir)
        except OSError as error:
            if self._rule != ScoringRule.RESOLVE_RATE:
                return
            # No answer could pass, so the agent is not paid for one.
            message = (
                f"scoring.rule ResolveRate cannot check the tracked files: {error}. Give the task's image git and a "
                "repository, or choose AllRubrics, or exclude the task; then create a new EvalRun."
            )
            # Not a stall: with the plan frozen nobody could mend it, and the other tasks would never be scored.
            self._pod.fault(FaultKind.DISRUPTED, "NoRepository", message)
            self._pod.stage = Stage.SETUP  # or the record would say that the agent crashed
            raise ProctorError(message) from None

    async def after_agent(self, _: TrialHookEvent) -> None:
        if self._before is None or self._pod.cut_short:
            return
        try:
            names = await self._before.changed(self._pod.main)
        except (OSError, SandboxGoneError) as error:
            # The agent could bring this about, so it earns no new try. ResolveRate passes nothing unchecked.
            self._pod.warn(f"The tracked files could not be checked: {error}")
            return
        self.changed = bool(names)
        if names:
            self._pod.warn(f"Tracked files of {self._before.root} were changed: {some_of(names, 10)}")
