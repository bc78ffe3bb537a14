"""The failures that a user is told about in one message, with no traceback."""

__all__ = ["FitError", "InputError", "VarsureError"]


class VarsureError(ValueError):
    """Its message names the cause and the fix."""


class InputError(VarsureError):
    """A file, a flag or a setting cannot be used."""


class FitError(VarsureError):
    """A model could not be fitted."""
