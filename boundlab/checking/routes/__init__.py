"""The ways in which a bound can meet a learner. `table` lists them in order."""
