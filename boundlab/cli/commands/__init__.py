"""Each module here has an `app` that holds its commands."""
