"""What the scorer stores: a run's results, its same-task records and its entry in a series."""
