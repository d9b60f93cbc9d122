"""The attempt's Pod from within: its sandboxes and services, as the environment that Harbor works in."""
