"""The exception that is reported to the user without a traceback."""


class InputError(Exception):
    """The input is invalid (exit code 2). The message names the file or option, and the reason."""
