"""A function for each command. main.py lists them."""
