"""What a verifier or a judge is given, and how its answer is read."""
