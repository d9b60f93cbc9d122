"""What a run freezes before it starts: the prepared suite, the variants, their prices and the plan."""
