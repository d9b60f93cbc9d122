"""The images that the local cluster builds for itself."""
