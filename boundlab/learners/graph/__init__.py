"""Learners that diffuse labels over a graph. `routes` chooses how each split is solved."""
