"""Reference classes: labelings fixed without labels, one of which stands in for a learner's fit."""
