"""Harbor's and Pier's job folders, as plain JSON: old folders fail Harbor's current models."""
