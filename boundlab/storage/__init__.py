"""Stored runs: the format, locks, and recognizing the same job."""
