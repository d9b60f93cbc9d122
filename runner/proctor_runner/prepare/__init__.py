"""The prepare Job: from a suite's sources to checked tasks and images, named by digest."""
