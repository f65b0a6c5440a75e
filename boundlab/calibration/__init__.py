"""`calibrate`, and its result."""
