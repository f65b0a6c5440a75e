"""Designs, the batch loop, workers and sweeps."""
