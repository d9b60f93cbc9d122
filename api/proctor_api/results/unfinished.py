"""Withholds the figures that a run's unfinished attempts would make look like a result."""

from collections import Counter

from proctor_api.results.document import Results
from proctor_api.results.figures import Estimate, Reliability
from proctor_api.results.variants import VariantResult

AWAITS_A_TRY = "Its last try was lost, and the next has no record."
NO_RECORD = "NoRecord"


def is_unfinished(cause: str | None, problem: str | None) -> bool:
    """Whether an attempt's problem is only that it has not ended."""
    return problem == AWAITS_A_TRY or (problem is not None and cause in (NO_RECORD, "UnfinishedTrial"))


def unfinished_in(results: Results) -> Counter[str]:
    """Attempts, by variant."""
    return Counter(problem.variant for problem in results.problems if is_unfinished(problem.cause, problem.message))


def awaited_in(results: Results) -> Counter[str]:
    """Those of runs. A Harbor job often ends with a few trials unfinished, and is still a result."""
    runs, unfinished = {source.name for source in results.sources if source.run}, unfinished_in(results)
    return +Counter({row.name: unfinished[row.name] for row in results.variants if runs.intersection(row.sources)})


def has_no_result(results: Results) -> bool:
    """Whether all is of one run, which is unfinished."""
    return len(results.sources) == 1 and bool(awaited_in(results))


def so_far(results: Results) -> Results:
    if not (awaited := awaited_in(results)):
        return results
    rows = [_unscored(row) if row.name in awaited else row for row in results.variants]
    if has_no_result(results):
        standing = dict.fromkeys(("rank", "versus_leader", "on_cost_frontier", "on_time_frontier"))
        rows = [row.model_copy(update={**standing, "tied_with": []}) for row in rows]
    unknown = {"index": Estimate(), "distinguishable": False}
    differences = [
        pair.model_copy(update=unknown) if pair.variant in awaited or pair.baseline in awaited else pair
        for pair in results.differences
    ]
    of_all: dict[str, object] = {"calibration": None, "suite_check": None, "shared_tasks": None, "sweep": []}
    return results.model_copy(update={"variants": rows, "differences": differences, **of_all})


def _unscored(row: VariantResult) -> VariantResult:
    reliability = Reliability(every_time=None, at_least_once=None, sometimes=None)
    unknown = {"pass_at_1": Estimate(), "pass_at_1_before_review": Estimate(), "reliability": reliability}
    return row.model_copy(
        update={
            "index": Estimate(),
            "estimate": row.estimate and Estimate(),
            "index_before_review": row.index_before_review and Estimate(),
            "reliability": reliability,
            "zeros": [tally for tally in row.zeros if tally.cause != NO_RECORD],
            "benchmarks": [benchmark.model_copy(update=unknown) for benchmark in row.benchmarks],
        }
    )
