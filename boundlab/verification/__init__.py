"""Bounds put to the test and to use."""
