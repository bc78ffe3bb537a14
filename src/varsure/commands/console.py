"""Results go to stdout, and all else to stderr."""

import sys
from collections.abc import Iterable
from typing import Any

from varsure.core.findings import Finding
from varsure.services.listener import Listener

__all__ = ["Console"]


class Console(Listener):
    def note(self, *lines: str) -> None:
        for line in lines:
            print(line, file=sys.stderr)

    def warn(self, findings: Iterable[Finding]) -> None:
        self.note(*(f"Warning: {finding}" for finding in findings))

    def answer(self, text: str) -> None:
        print(text, flush=True)

    def rows(self, table: Any) -> None:
        from varsure.data.csvfiles import csv_blocks

        sys.stdout.buffer.writelines(csv_blocks(table))
        sys.stdout.buffer.flush()
