"""The failures that a user is told about in one message, with no traceback, and their warning."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from varsure.core.findings import Finding

__all__ = ["DataWarning", "FitError", "InputError", "NotInstalledError", "RunError", "VarsureError"]


class VarsureError(ValueError):
    """Its message names the cause and the fix."""


class InputError(VarsureError):
    """A file or a setting cannot be used. `findings` holds those of the checks that stopped it."""

    def __init__(self, message: str, findings: "Iterable[Finding]" = ()) -> None:
        super().__init__(message)
        self.findings = tuple(findings)


class NotInstalledError(InputError, ImportError):
    """What was asked for needs a library that this install lacks."""


class FitError(VarsureError):
    """A model could not be fitted."""


class RunError(FitError):
    """A study stopped before its end. `status` is Snakemake's."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


class DataWarning(UserWarning):
    """What a command prints as a warning. `finding` has its `code`, `column` and `message`."""

    def __init__(self, finding: "Finding") -> None:
        super().__init__(finding)
        self.finding = finding
