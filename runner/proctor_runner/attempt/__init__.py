"""One try of one attempt, from its claim to its record."""
