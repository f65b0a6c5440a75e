"""Shared words: the input error, argument checks, targets and hypotheses."""
