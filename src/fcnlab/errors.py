"""The one exception that the command line shows without a traceback."""


class InputError(ValueError):
    """Something the user supplied cannot be used; the message gives the cause and the fix."""
