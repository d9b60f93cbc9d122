"""The geometry of the report's charts."""
