"""Whether an earlier attempt would have met the same as one of ours. No I/O.

Every field counts unless it is exempted here, so a new one can cost a reuse but never falsify a result.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from proctor_api.base import Model
from proctor_api.plans.plan import Plan, PlannedBenchmark
from proctor_api.plans.prepared import PreparedTask, TaskOutline
from proctor_api.plans.variants import PlannedVariant
from proctor_api.resources.suite import ScoringRule
from proctor_api.resources.variant import LATEST

_POD_EXEMPT = {"priority_class_name", "image_pull_secrets", "tolerations"}
# Which attempts there are, what the run is called, and what is done with its results.
_PLAN_EXEMPT: dict[str, Any] = dict.fromkeys(
    (
        *("format_version", "run", "created_at", "proctor_version", "runner_image", "may_reuse"),
        "architecture",  # it follows from the images, and any node of theirs would do
        *("suite", "suite_digest", "suite_attempts_per_task", "attempts_per_task", "selection", "max_tries"),
        *("series", "against", "gates", "stop_when", "verifier_prices", "image_pull_secrets"),
        *("benchmarks", "variants", "judges"),  # each is compared by itself
    ),
    True,
) | {"fit": {"skip_oversized"}, "pod": _POD_EXEMPT, "pod_defaults": _POD_EXEMPT}
_BENCHMARK_EXEMPT = {"name", "weight", "origin", "excluded", "tasks", "suite_tasks", "skipped_as_oversized"}
# A review is a step of its own. One by another standard is left behind, and the attempt is reviewed anew.
_REVIEW = {"review", "review_rubric"}
# These act only once the agent's work is saved.
_BENCHMARK_GRADING = {"scoring", "verifier"}
_TASK_GRADING = {"digest", "verifier", "verifier_steps"}
_PLAN_WORDS = {
    "runner_revision": "the way Proctor grades, in a later release",
    "fit": "spec.fit",
    "pod": "spec.pod",
    "pod_defaults": "the chart's podDefaults",
    "wall": "the network",
    "sandbox": "the chart's sandbox settings",
}


class Setting:
    """A task as one run has it."""

    def __init__(
        self, conditions: dict[str, Any], benchmark: PlannedBenchmark, task: PreparedTask, late_keys: Sequence[str] = ()
    ) -> None:
        self.conditions, self.benchmark, self.task = conditions, benchmark, task
        self.reward_key = late_keys[-1] if late_keys else benchmark.scoring.reward_key

    @cached_property
    def work(self) -> dict[str, Any]:
        """What the agent meets, and what is saved of its work, by the words for a difference in it."""
        rule = self.benchmark.scoring.rule
        return self.conditions | {
            "the task or its images": (_given(self.task, _TASK_GRADING), self.task.verifier is None),
            "the benchmark's settings": _given(self.benchmark, _BENCHMARK_EXEMPT | _REVIEW | _BENCHMARK_GRADING),
            "the scoring rule": (rule.needs_rubric, rule == ScoringRule.RESOLVE_RATE),
        }

    @cached_property
    def grading(self) -> list[object]:
        """Rules that read the same measurements are applied when a run is scored, and need no verifier."""
        of_task = [getattr(self.task, name) for name in sorted(_TASK_GRADING)]
        return [*of_task, self.benchmark.verifier, _given(self.benchmark.scoring, {"rule", "reward_key"})]


class Match(NamedTuple):
    obstacle: str = ""  # why the attempt cannot be taken
    needs_regrade: bool = False


def conditions_of(plan: Plan) -> dict[str, Any]:
    return {
        _PLAN_WORDS.get(name, f"the run's {name}"): value for name, value in _given(plan, _PLAN_EXEMPT).items() if value
    }


def match_of(ours: Setting, theirs: Setting, outline_of: Callable[[str], TaskOutline | None]) -> Match:
    for name in sorted(ours.work.keys() | theirs.work.keys()):
        if ours.work.get(name) != theirs.work.get(name):
            return Match(f"a change of {name}")
    # A key can choose anew among a record's numbers, but a record keeps only one number of each step.
    key = ours.benchmark.scoring.reward_key
    if ours.grading == theirs.grading and (key == theirs.reward_key or (key and not ours.task.step_names)):
        return Match()
    task, outline = ours.task, outline_of(ours.task.digest)
    if task.digest != theirs.task.digest:
        earlier = outline_of(theirs.task.digest)
        if not (outline and earlier and outline.digest_without_tests == earlier.digest_without_tests):
            return Match("a change of the task or its images")
    reads_saved_work = task.verifier is not None or bool(outline and outline.tests_name_answer)
    if not (task.is_regradable(ours.benchmark.scoring.rule) and reads_saved_work) or _mounts_tests(task):
        return Match("a change of a verifier that needs the agent's sandbox")
    return Match(needs_regrade=True)


def variant_obstacle(ours: PlannedVariant, theirs: PlannedVariant) -> str:
    if ours.digest != theirs.digest:
        return "a change of the variant"
    if ours.version == LATEST:
        return "an agent whose version is not known until it runs"
    # Their costs would stand at a price that someone has corrected since.
    if _stated_prices(ours) != _stated_prices(theirs):
        return "a change of the model's price"
    return ""


def _stated_prices(variant: PlannedVariant) -> object:
    return (model := variant.spec.model) and (model.price, model.helper_prices)


def _mounts_tests(task: PreparedTask) -> bool:
    """Then the agent could read them, and they are no matter of grading alone."""
    mounts = (mount for box in (task.main, *task.services) if box.compose for mount in box.compose.mounts)
    return any(mount.kind == "taskFiles" and mount.source.split("/")[0] in ("", ".", "tests") for mount in mounts)


def _given(model: Model, without: set[str] | dict[str, Any]) -> dict[str, Any]:
    """What is unset is left out, so that runs from before a field was added still compare."""
    return model.model_dump(mode="json", exclude_defaults=True, exclude=without)
