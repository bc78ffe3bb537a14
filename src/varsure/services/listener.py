"""Whom a service tells of its work."""

import logging
from collections.abc import Iterable
from typing import Any

from varsure.core.findings import Finding, warn

__all__ = ["Listener"]


class Listener:
    """Python's, which raises warnings and logs the notes. The command line's prints."""

    def note(self, *lines: str) -> None:
        for line in lines:
            logging.getLogger("varsure").info("%s", line)

    def warn(self, findings: Iterable[Finding]) -> None:
        warn(findings)

    def answer(self, text: str) -> None:
        """Told as soon as it is known, which in a study is long before the end."""

    def rows(self, table: Any) -> None:
        """Predictions that go to no file."""
