"""Results go to stdout, and all else to stderr."""

import codecs
import io
import sys
from collections.abc import Iterable
from typing import Any

from varsure.core.findings import Finding
from varsure.services.listener import Listener

__all__ = ["Console", "spell_out_missing_characters"]

_IN_ASCII = str.maketrans(
    {"−": "-", "–": "-", "≤": "<=", "≥": ">=", "×": "x", "…": "...", "²": "^2", "±": "+/-"}
    | dict.fromkeys("‘’", "'")
    | dict.fromkeys("“”", '"')
)


def spell_out_missing_characters() -> None:
    """A pipe on Windows is in a code page, which has no minus sign. A number must keep its sign."""

    def spelled(error: Any) -> tuple[str, int]:
        missing = error.object[error.start : error.end].translate(_IN_ASCII)
        return missing.encode("ascii", "backslashreplace").decode(), error.end

    codecs.register_error("varsure.spell", spelled)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="varsure.spell")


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
