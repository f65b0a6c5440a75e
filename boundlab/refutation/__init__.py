"""`refute`: the search for counterexamples, and their exact confirmation."""
