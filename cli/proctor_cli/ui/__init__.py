"""What all commands print and exit with."""
