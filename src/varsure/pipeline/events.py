"""What Snakemake and its jobs tell the command that started them: a file of JSON lines."""

import json
import os
from pathlib import Path
from typing import IO, Any

from filelock import FileLock

__all__ = ["LOGGED", "VARIABLE", "Event", "read_new", "tell"]

VARIABLE = "VARSURE_EVENTS"
"""Names the file. Under a bare `snakemake` it is unset, and nothing is told."""
LOGGED = "VARSURE_LOGGED"
"""Stderr's log, if any. Only with one do jobs tell events: appending is unsafe across nodes."""

Event = dict[str, Any]


def tell(kind: str, **facts: Any) -> None:
    if path := os.environ.get(VARIABLE):
        # On Windows, two processes that append at once can overwrite each other's lines.
        with FileLock(f"{path}.lock"), Path(path).open("ab", buffering=0) as file:
            file.write(json.dumps({"kind": kind, **facts}).encode() + b"\n")


def read_new(file: IO[bytes]) -> list[Event]:
    """The events since the last call. A line that is still being written waits for the next."""
    *lines, unfinished = file.read().split(b"\n")
    file.seek(-len(unfinished), os.SEEK_CUR)
    return list(map(json.loads, lines))
