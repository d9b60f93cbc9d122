"""A review: a judge reads a passed try's evidence, as an ordinary trial of Harbor's analyze task."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self, override

from proctor_api.ledger.failures import Fault, FaultKind, Findings
from proctor_api.ledger.follow_ups import with_late_judges
from proctor_api.ledger.reader import read_repairs
from proctor_api.ledger.records import Judgement
from proctor_api.plans.prepared import Criterion
from proctor_api.plans.variants import PlannedVariant
from proctor_api.resources.variant import BUILT_IN_AGENTS, IN_HOUSE_AGENTS
from proctor_runner.agents import harbor_agent
from proctor_runner.evidence import conduct
from proctor_runner.grading import review_criteria
from proctor_runner.grading.review_criteria import NoJudgementError
from proctor_runner.harbor.analysis import ANALYZE_RESULT_FILENAME
from proctor_runner.pod.attempt_pod import AttemptPod
from proctor_runner.trial.model_access import ModelAccess
from proctor_runner.trial.phases import PodTrial
from proctor_runner.trial.verifier import Grading, PodVerifier
from proctor_runner.wall.nftables import Policy
from proctor_runner.wall.wall import NoWall
from proctor_runner.work import briefing, saved_trial
from proctor_runner.work.workplace import WORK, CannotFollowUpError, Workplace, measured


class _Unwalled(NoWall):
    """The agents of such a run had no wall either. The gateway still keeps the provider's web tools out."""

    @override
    def apply(self, phase: str, policy: Policy) -> None:
        pass


@dataclass
class Review:
    place: Workplace
    pod: AttemptPod
    models: ModelAccess
    trial: PodTrial
    judge: PlannedVariant
    criteria: list[Criterion]

    @classmethod
    async def prepare(cls, place: Workplace) -> Self:
        attempt = place.work_id.attempt
        repairs = await place.fetch(lambda: read_repairs(place.store, place.plan.run))
        judge = with_late_judges(place.plan, repairs).judge_of(attempt)
        if judge is None:
            raise CannotFollowUpError("NoJudge", "The run has no judge. Apply it, and run `proctor regrade`.")
        criteria = place.plan.benchmark_of(attempt).review_rubric or review_criteria.default_rubric()
        folder = WORK / "analyze"
        evidence, seen = await _fetch_evidence(place)
        installs = judge.kit is None and judge.spec.agent.name not in (*BUILT_IN_AGENTS, *IN_HOUSE_AGENTS)
        briefing.assemble(folder, evidence, await place.fetch_task(), criteria, seen, installs=installs)

        models = await place.open_models(judge)
        agent = harbor_agent(judge, models.for_agent)
        if not (judge.spec.model and judge.spec.model.direct):
            agent = agent.model_copy(update={"extra_allowed_hosts": []})
        pod = await place.connect(folder, models, _Unwalled())
        if not place.assignment.has_wall:
            pod.warn("The judge's network was not closed, because the chart has wall.enabled=false.")
        trial = await PodTrial.create(place.config(agent, folder), pod, models)
        PodVerifier.grading = Grading(pod, models, None, None)
        return cls(place, pod, models, trial, judge, criteria)

    async def run(self) -> Findings:
        result = await self.trial.run()
        findings = self.place.findings(result, self.trial, self.pod)
        answer = self.place.trial_folder / "artifacts" / ANALYZE_RESULT_FILENAME
        return await self.models.finish(with_judgement(findings, answer, self.criteria, self.judge))


def with_judgement(findings: Findings, answer: Path, criteria: list[Criterion], judge: PlannedVariant) -> Findings:
    """The reward stays only with a judgement. Every other end is one that is tried again."""
    final = (FaultKind.SANDBOX_BROKEN, FaultKind.VERIFIER_FAILED)
    faults = [
        item.model_copy(update={"kind": FaultKind.DISRUPTED}) if item.kind in final else item
        for item in findings.faults
    ]
    failed = findings.model_copy(update={"reward": None, "faults": faults})
    if findings.reward is None:
        return failed
    try:
        if (ending := findings.measurements.agent_ending) != "Finished":
            # What it wrote by then may be a draft.
            raise NoJudgementError(
                f"The judge {'timed out' if ending == 'TimedOut' else 'crashed'}. See exception.txt."
            )
        ruling, explanation = review_criteria.read_answer(answer, criteria)
        if findings.reward != 1:
            raise NoJudgementError(f"The judge's {answer.name} is not complete. See verifier/test-stdout.txt.")
    except NoJudgementError as error:
        fault = Fault(kind=FaultKind.WORK_LOST, cause="NoJudgement", message=str(error))
        return failed.model_copy(update={"faults": [*faults, fault]})
    judgement = Judgement(
        ruling=ruling,
        explanation=explanation,
        rubric_digest=review_criteria.digest_of_rubric(criteria),
        judge=judge.name,
        judge_digest=judge.digest,
    )
    return measured(findings, judgement=judgement)


async def _fetch_evidence(place: Workplace) -> tuple[Path, str]:
    """The try's trial folder, and the observations about it."""
    store, plan, try_id, folder = place.store, place.plan, place.assignment.try_id, WORK / "evidence"
    task = plan.task_of(try_id.attempt)
    history = await place.fetch(lambda: saved_trial.history(store, plan, try_id.attempt))
    first = history.tries[-1]
    grading = history.grading or first
    await place.fetch(lambda: saved_trial.download(store, *first.kept_in(plan.run), folder))
    if task.step_names and not first.evidence_complete:
        raise CannotFollowUpError("NoTrajectory", "The try's upload was cut short, so whole steps may be missing.")
    for file in conduct.trajectory_files(folder, task.step_names):
        if conduct.read_trajectory(file) is None:
            message = (
                f"The try has no {file.relative_to(folder)} that shows what its agent did, so it cannot be cleared."
            )
            raise CannotFollowUpError("NoTrajectory", message)
    if grading.follow_up:
        later = folder / briefing.REGRADE_FOLDER
        await place.fetch(lambda: saved_trial.download(store, *grading.kept_in(plan.run), later))
    return folder, briefing.observations(folder, task, first, grading, had_wall=plan.wall.enabled)
