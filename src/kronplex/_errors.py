"""The error for which a user is not shown a traceback."""


class InputError(ValueError):
    """Data, a file or an option that cannot be used. The message says why."""
