"""The part of the paired interval that both the scorer and the stopping rule need."""

from math import sqrt
from statistics import NormalDist

Z = NormalDist().inv_cdf(0.975)
_HALVINGS = 32  # enough for nine decimal places


def upper_end_of_difference(value: float, decided: float, tasks: float) -> float:
    """Of Tango's interval. `decided` is the share of the tasks that are won or lost."""
    # It takes at least `value` to make that difference.
    decided = min(1, max(abs(value), decided))
    lost = (decided - value) / 2
    inside, outside = value, 1.0
    for _ in range(_HALVINGS):
        truth = (inside + outside) / 2
        # The likeliest share of losses if this were the true difference: the root of a quadratic.
        linear = (2 - value) * truth - decided
        losses = (sqrt(max(0, linear**2 + 8 * lost * truth * (1 - truth))) - linear) / 4
        if tasks * (truth - value) ** 2 <= Z**2 * (2 * losses + truth * (1 - truth)):
            inside = truth
        else:
            outside = truth
    return outside
