"""What a bound needs from a pool: its spectrum and its local complexities."""
