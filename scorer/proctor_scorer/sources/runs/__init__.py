"""A run of Proctor's, in the store or on disk."""
