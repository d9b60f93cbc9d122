"""A task's compose file, as containers of one Pod."""
