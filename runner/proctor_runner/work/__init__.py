"""The three kinds of work that a Pod does: a try, a review or a regrade."""
