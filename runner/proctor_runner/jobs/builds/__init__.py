"""The build Job's three steps. The one that runs a task's Dockerfile has no credentials."""
