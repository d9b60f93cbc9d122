"""Harbor's verifier, given the suite's variables and judge, and repeated while it leaves its work undone."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, NoReturn, override

from proctor_api.evidence import verifier_folder
from proctor_api.evidence.tests_not_run import NotRun, why_no_test_ran
from proctor_api.ledger.failures import TESTS_NOT_RUN, Fault, FaultKind
from proctor_api.ledger.records import Rubric
from proctor_api.ledger.rewards import JSON_FILE, REWARD, TEXT_FILE, Reading, by_late_keys, invalid_reward_message
from proctor_api.pods import pod_layout
from proctor_api.resources.suite import VerifierSettings
from proctor_runner.grading import rubrics
from proctor_runner.grading.verifier_env import verifier_env
from proctor_runner.harbor.trial import VerifierConfig
from proctor_runner.harbor.verifier import RewardFileNotFoundError, UnreadVerifier, VerifierResult, Verify
from proctor_runner.pod import sandbox_setup
from proctor_runner.pod.attempt_pod import AttemptPod
from proctor_runner.trial.model_access import ModelAccess

GRADINGS = 3
PAUSE_AFTER_JUDGE_ERROR_SECONDS = 20
DISCARDED_FOLDER = "discarded-gradings"
# After the first and the second run of a verifier whose download failed.
PAUSES_AFTER_DOWNLOAD_SECONDS = (5, 20)
# The Pod's deadline has room for this much.
REPEATED_SECONDS_LIMIT = 1800


class GradingFailedError(Exception):
    """Keeps a reward that does not stand out of Harbor's result."""


class NoTestRanError(Exception):
    def __init__(self, found: NotRun) -> None:
        super().__init__(f"The verifier ran no test. {found.why}")
        self.may_pass = found.may_pass


@dataclass
class Grading:
    """What a try's verifier works with, and what it finds."""

    pod: AttemptPod
    models: ModelAccess
    settings: VerifierSettings | None
    items: int | None  # None unless the benchmark has a rubric rule
    reward_key: str | None = None
    read_late_keys: Callable[[], Awaitable[Sequence[str]]] | None = None
    rubric: Rubric | None = None
    discarded: int = 0
    secrets: Mapping[str, str] = field(default_factory=dict)  # the task's own

    def fail(self, fault: Fault) -> NoReturn:
        self.pod.faults.append(fault)
        raise GradingFailedError(fault.message)

    async def discard_output(self, folder: Path) -> None:
        """Kept as evidence, where it cannot be taken for the next grading's."""
        self.discarded += 1
        kept = folder.with_name(DISCARDED_FOLDER) / str(self.discarded)
        kept.parent.mkdir(exist_ok=True)
        await asyncio.to_thread(folder.rename, kept)
        await asyncio.to_thread(folder.mkdir)
        # Not through the environment, which takes a failure in a separate verifier for grounds for a new try.
        container = self.pod.containers.get(pod_layout.VERIFIER, self.pod.main)
        await sandbox_setup.empty_folder(container, sandbox_setup.VERIFIER_OUTPUT, open_to_all=True)


class PodVerifier(UnreadVerifier):
    # Harbor makes verifiers itself, from settings that it stores as JSON. A runner has only the one try.
    grading: ClassVar[Grading]

    @classmethod
    def config(cls) -> VerifierConfig:
        return VerifierConfig(import_path=f"{cls.__module__}:{cls.__name__}")

    @override
    async def verify(self) -> VerifierResult:
        grading = self.grading
        of_task = self.task.config.verifier.env | (self.verifier_env or {})
        async with grading.models.judge_opened(web_access=grading.pod.wanted_policy.mode == "public") as access:
            env = verifier_env(of_task, grading.settings, grading.secrets, access.api_key, access.base_url or "")
            # Harbor would fill templates from the runner's environment. It gets none, and the scope outranks it.
            self.override_env = dict.fromkeys(env, "")
            with self.environment.scoped_exec_env(env):
                return await self._grade()

    async def _grade(self) -> VerifierResult:
        grading, number = self.grading, 1
        while True:
            asked_before = len(grading.models.judge_requests)
            reading = await self._run_tests()
            requests = grading.models.judge_requests[asked_before:]
            results = rubrics.read_results(self.trial_paths.verifier_dir)
            # Any credit, count of items or request to the judge shows that the verifier got to its work.
            if not (reading.has_credit or results or requests) and (found := await asyncio.to_thread(self._not_run)):
                raise NoTestRanError(found)
            rubric, flaw = rubrics.assess(results, reading.reward, grading.items, requests)
            # One step's counts are not the task's.
            grading.rubric = rubric if self.step_name is None else None
            if flaw is None:
                return self._result_of(reading)
            if not flaw.may_pass or number == GRADINGS:
                grading.fail(Fault(kind=FaultKind.VERIFIER_FAILED, cause=flaw.cause, message=flaw.message))
            grading.pod.warn(f"Grading {number} of at most {GRADINGS} was discarded. {flaw.message}")
            await grading.discard_output(self.trial_paths.verifier_dir)
            if rubrics.judge_error(requests):
                await asyncio.sleep(PAUSE_AFTER_JUDGE_ERROR_SECONDS)
            number += 1

    async def _run_tests(self) -> Reading:
        grading = self.grading
        with contextlib.suppress(RewardFileNotFoundError):
            await super().verify()
        reading = verifier_folder.read_reward_files(self.trial_paths.verifier_dir, grading.reward_key)
        if reading.is_ambiguous and grading.read_late_keys:
            return by_late_keys(reading, await grading.read_late_keys())
        return reading

    def _not_run(self) -> NotRun | None:
        pod, paths = self.grading.pod, self.task.paths
        folders = [paths.tests_dir, *([paths.step_tests_dir(self.step_name)] if self.step_name else [])]
        run = replace(
            verifier_folder.read_verifier_run(self.trial_paths.verifier_dir),
            exit_code=pod.last_exit_code,
            scripts=verifier_folder.read_test_scripts(*folders),
            # Behind a proxy the wall sees only that.
            traffic=None if pod.has_proxy else pod.wall.traffic(),
            changed_programs={tool for kind, tool in pod.changed_tools if kind == "program"},
            changed_settings={tool for kind, tool in pod.changed_tools if kind == "settings"},
        )
        return why_no_test_ran(run)

    def _result_of(self, reading: Reading) -> VerifierResult:
        """It lacks the name `reward` only if that is ambiguous."""
        pod = self.grading.pod
        if reading.warning:
            pod.warn(reading.warning)
        if pod.faults_if_failed and not reading.has_credit:
            self.grading.fail(pod.faults_if_failed[0])
        if not reading.numbers:
            raise GradingFailedError(f"Neither {JSON_FILE} nor {TEXT_FILE} in /logs/verifier holds a number.")
        if REWARD not in reading.numbers and not reading.is_ambiguous:
            message = invalid_reward_message(dict(reading.numbers))
            self.grading.fail(Fault(kind=FaultKind.VERIFIER_FAILED, cause="InvalidReward", message=message))
        return VerifierResult(rewards=dict(reading.numbers))


async def until_tests_run(verifier_folder: Path, verify: Verify) -> VerifierResult:
    """Verifies again after a download that may yet succeed. That pays for no agent, and gives no test a second go."""
    grading, pauses = PodVerifier.grading, iter(PAUSES_AFTER_DOWNLOAD_SECONDS)
    pod, began = grading.pod, time.monotonic()
    pod.repeated_seconds = 0
    while True:
        try:
            return await verify()
        except NoTestRanError as error:
            pause = next(pauses, None)
            if pause is None or not error.may_pass or time.monotonic() - began > REPEATED_SECONDS_LIMIT:
                grading.fail(Fault(kind=FaultKind.VERIFIER_FAILED, cause=TESTS_NOT_RUN, message=str(error)))
            pod.warn(f"A grading was discarded, and is repeated after {pause} s. {error}")
        await grading.discard_output(verifier_folder)
        await asyncio.sleep(pause)
        lost = time.monotonic() - began - pod.repeated_seconds
        pod.repeated_seconds += lost
        pod.own_seconds += lost
