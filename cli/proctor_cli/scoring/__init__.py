"""What `proctor score`, `compare` and `annotate` share."""
