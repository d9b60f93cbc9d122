"""Making tasks, and checking that they can tell a solution from none."""
