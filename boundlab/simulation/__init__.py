"""Splits, the batch loop, sweeps, workers and stored runs."""
