"""Probabilities that are too small to count: by conditioning, by sampling a union, and by splitting."""
