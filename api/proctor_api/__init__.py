"""The resources, the stored documents and the store that every other package shares."""
