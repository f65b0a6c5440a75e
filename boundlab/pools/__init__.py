"""The fixed points: pools, built-in data, file readers, kernels and graphs."""
