"""The one error that users are meant to read."""


class InputError(ValueError):
    """Input that boundlab refuses.

    It is a `ValueError`. The message gives the rule, the value received and the way out.
    """


class Unavailable(InputError, AttributeError):
    """A class lacks what a term asks of it, such as a list of its members. The message is a clause."""
