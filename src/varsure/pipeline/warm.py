"""Run scripts in forks of a process that has already imported the slow libraries.

Each script still has a process of its own, so none sees what another left behind.
"""

import gc
import json
import os
import runpy
import socket
import tempfile
from collections.abc import Sequence
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

__all__ = ["WarmProcess", "preload"]

_Process = get_context("fork").Process


def preload(modules: Sequence[str]) -> None:
    """Collecting garbage would double the time of the imports, and make each fork copy them."""
    gc.disable()
    for module in modules:
        import_module(module)
    gc.freeze()
    gc.enable()


class WarmProcess:
    """It imports `modules` when its first script comes. Make it before any thread starts."""

    def __init__(self, modules: Sequence[str]) -> None:
        self._requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._process = _Process(target=self._serve, args=(theirs, modules))
        self._process.start()
        theirs.close()

    def run(self, script: str, tmpdir: str) -> int:
        """The script's exit status, or minus the signal that ended it. Any thread may call this."""
        read, write = os.pipe()
        with os.fdopen(read) as reply:
            with os.fdopen(write, "w"):
                request = json.dumps([script, str(Path.cwd()), tmpdir]).encode()
                socket.send_fds(self._requests, [request], [write])
            return int(reply.read() or 1)

    def close(self) -> None:
        self._requests.shutdown(socket.SHUT_WR)
        self._requests.close()
        self._process.join()

    def _serve(self, requests: socket.socket, modules: Sequence[str]) -> None:
        # With this end closed, the loop also ends when the parent is killed.
        self._requests.close()
        while True:
            request, replies, *_ = socket.recv_fds(requests, 1 << 16, 1)
            if not request:
                return
            preload(modules)
            _Process(target=_wait_for_script, args=(*replies, *json.loads(request))).start()
            os.close(*replies)


def _wait_for_script(reply: int, *request: str) -> None:
    process = _Process(target=_run_script, args=request)
    process.start()
    process.join()
    os.write(reply, str(process.exitcode).encode())


def _run_script(script: str, folder: str, tmpdir: str) -> None:
    os.chdir(folder)
    os.environ["TMPDIR"] = tempfile.tempdir = tmpdir
    runpy.run_path(script, run_name="__main__")
