"""Each module here has an `app` that holds its commands, and an entry in main.py."""
