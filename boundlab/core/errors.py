"""The one error that users are meant to read."""


class InputError(ValueError):
    """Input that boundlab refuses. The message gives the rule, the value received and the way out."""
