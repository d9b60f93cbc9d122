"""The two ways in which a Store speaks S3."""
