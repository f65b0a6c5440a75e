"""Hypothesis classes on a pool: how many labelings they have, and each member's loss on a batch of splits."""
