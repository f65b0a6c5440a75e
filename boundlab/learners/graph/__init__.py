"""Learners that diffuse labels over a graph. `solvers` chooses how each split is solved."""
