"""The clients of the S3 store and of the Kubernetes API."""
