"""`check` and `calibrate`: bounds against a real learner, split by split."""
