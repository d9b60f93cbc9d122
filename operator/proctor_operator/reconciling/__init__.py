"""What the workers of all kinds share: the loop, the status writer and seeing a Job through."""
