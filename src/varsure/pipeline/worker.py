"""Where there is no fork, a Python runs one script after another, and loads its libraries once."""

import json
import os
import runpy
import subprocess
import sys
import tempfile
from queue import SimpleQueue
from threading import Thread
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
            with worker:
                return worker.wait()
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
    orders, replies = SimpleQueue[bytes](), os.dup(1)
    os.dup2(2, 1)
    Thread(target=_listen, args=[private_stdin(), orders], daemon=True).start()
    while True:
        script, environment = json.loads(orders.get())
        os.environ.update(environment)
        tempfile.tempdir = None
        runpy.run_path(script, run_name="__main__")
        os.write(replies, b".")


def _listen(caller: IO[bytes], orders: SimpleQueue[bytes]) -> None:
    """When the caller hangs up or dies, so does the worker, even in the middle of a script."""
    for order in caller:
        orders.put(order)
    os._exit(1)


if __name__ == "__main__":
    _serve()
