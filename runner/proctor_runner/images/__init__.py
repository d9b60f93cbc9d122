"""Container images: their names, their Dockerfiles and their registries."""
