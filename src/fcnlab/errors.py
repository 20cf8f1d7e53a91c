"""The exceptions that the command line shows without a traceback."""


class InputError(ValueError):
    """Something the user supplied cannot be used; the message gives the cause and the fix."""


class BuildError(RuntimeError):
    """A chapter or the site failed to build; the message says which, and where."""
