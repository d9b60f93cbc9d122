"""A provider's trouble: what its errors mean, waiting them out, and whose failure is left."""
