"""Compiled arithmetic behind the bounds that have no closed form. Imported on use."""
