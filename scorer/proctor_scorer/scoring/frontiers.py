"""Which variants no other beats in both score and expense."""

from collections.abc import Mapping, Sequence

from proctor_api.results.figures import Mean
from proctor_api.results.variants import VariantResult

# The attempts that lack a measurement may be the dearest ones.
MIN_COVERAGE_PERCENT = 95
# Equal means that were summed from other parts may differ in their last bit.
DIGITS = 10


def is_covered(mean: Mean, attempts: int) -> bool:
    return mean.attempts * 100 >= attempts * MIN_COVERAGE_PERCENT


def frontier(ranked: Sequence[VariantResult], means: Mapping[str, Mean]) -> dict[str, bool]:
    """Whether no other is as good in both, and better in one. One whose mean covers too little is left out."""
    points = {
        row.name: (round(row.score.value, DIGITS), round(mean.mean, DIGITS))
        for row in ranked
        if row.score.value is not None and (mean := means[row.name]).mean is not None and is_covered(mean, row.attempts)
    }
    return {
        name: not any(other != own and other[0] >= own[0] and other[1] <= own[1] for other in points.values())
        for name, own in points.items()
    }
