"""The one error that users are meant to read."""


class InputError(ValueError):
    """Input that boundlab refuses.

    It is a `ValueError`. The message gives the rule, the value received and the way out.
    """


class Unavailable(InputError, AttributeError):
    """A term asked for something that is missing, such as a class's members. The message is a lowercase clause."""
