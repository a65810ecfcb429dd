"""The error that users see without a traceback."""


class InputError(Exception):
    """A fault in the config or the data. The message names the key or file, and the remedy."""
