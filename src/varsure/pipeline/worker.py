"""Where there is no fork, a Python runs one script after another, and loads its libraries once."""

import json
import os
import runpy
import subprocess
import sys
import tempfile
from typing import IO, cast

__all__ = ["IS_WORKER", "Workers", "private_stdin"]

IS_WORKER = "VARSURE_WORKER"
"""Set in a worker, whose process a job leaves alive."""


class Workers:
    """As many as have been at work at once. One whose script fails, or ends it, is gone."""

    def __init__(self) -> None:
        self._idle: list[subprocess.Popen] = []

    def run(self, script: str, environment: dict[str, str]) -> int:
        """The script's exit status. Any thread may call this."""
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                env=os.environ | {IS_WORKER: "1"},
            )
        cast(IO[bytes], worker.stdin).write(json.dumps([script, environment]).encode() + b"\n")
        if not cast(IO[bytes], worker.stdout).read(1):
            worker.communicate()
            return worker.returncode
        self._idle.append(worker)
        return 0

    def close(self) -> None:
        for worker in self._idle:
            worker.communicate()


def private_stdin() -> IO[bytes]:
    """Stdin, which no child inherits: on Windows it would hang at its start while this reads."""
    stdin = os.fdopen(os.dup(0), "rb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return stdin


def _serve() -> None:
    orders, replies = private_stdin(), os.dup(1)
    os.dup2(2, 1)
    for order in orders:
        script, environment = json.loads(order)
        os.environ.update(environment)
        tempfile.tempdir = None
        runpy.run_path(script, run_name="__main__")
        os.write(replies, b".")
    os._exit(0)  # Tearing the libraries down takes a second.


if __name__ == "__main__":
    _serve()
