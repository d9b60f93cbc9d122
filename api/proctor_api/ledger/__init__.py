"""What a run stores of its attempts, where it lies, and how a try's end becomes a record and a score."""
