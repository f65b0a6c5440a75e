"""The ways in which a bound can meet a learner. `ROUTES` in planning.py lists them in order."""
