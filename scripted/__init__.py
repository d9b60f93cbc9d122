"""Stand-ins for the world outside the local cluster, for the demo and the tests. They are not shipped."""
