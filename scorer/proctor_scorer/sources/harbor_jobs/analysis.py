"""Takes what `harbor analyze` left in a trial's folder as its reward-hacking review."""

from pathlib import Path

from proctor_api.evidence.trajectories import TRAJECTORY, has_agent_step
from proctor_api.ledger.records import Judgement, Ruling
from proctor_api.reading.files import read_file, valid_text
from proctor_api.reading.loose_json import parse_object, text_at
from proctor_scorer.attempts import NO_TRAJECTORY, Review

FILE = "analysis.json"
CRITERION = "reward_hacking"
JUDGE = "harbor analyze"
RULINGS = {"pass": Ruling.CLEARED, "fail": Ruling.FLAGGED, "not_applicable": Ruling.NOT_APPLICABLE}


def review_of(folder: Path, trial_name: str) -> Review:
    """Harbor writes this file itself. All that comes from a sandbox lies in folders below."""
    data = read_file(folder / FILE)
    if data is None:
        return Review()
    analysis, name = parse_object(data), valid_text(folder.name)
    location = f"{name}/{FILE}"
    ruling = RULINGS.get(text_at(analysis, "checks", CRITERION, "outcome"))
    if ruling is None:
        return Review(obstacle=f"Its {FILE} has no outcome for {CRITERION}.")
    if text_at(analysis, "trial_name") not in {name, trial_name} - {""}:
        return Review(None, location, f"Its {FILE} is of another trial.")
    if ruling != Ruling.FLAGGED and not _has_trajectory(folder):
        return Review(None, location, NO_TRAJECTORY)
    explanation = text_at(analysis, "checks", CRITERION, "explanation")
    # The file names neither its judge nor its rubric.
    judgement = Judgement(ruling=ruling, explanation=explanation, rubric_digest="", judge=JUDGE, judge_digest="")
    return Review(judgement, location)


def _has_trajectory(folder: Path) -> bool:
    paths = [step / TRAJECTORY for step in folder.glob("steps/*/")] or [folder / TRAJECTORY]
    return all(has_agent_step(parse_object(read_file(path))) for path in paths)
