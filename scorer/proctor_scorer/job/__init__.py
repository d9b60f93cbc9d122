"""The scorer Job: it writes a run's results, status and report."""
