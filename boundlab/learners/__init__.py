"""Predictions for a batch of splits, and hypothesis classes."""
