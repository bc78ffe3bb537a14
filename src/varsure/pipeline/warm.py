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
from multiprocessing import connection, get_context
from pathlib import Path

__all__ = ["WarmProcess", "preload"]


def preload(modules: Sequence[str]) -> None:
    """Collecting garbage would double the time of the imports, and make each fork copy them."""
    gc.disable()
    for module in modules:
        import_module(module)
    gc.freeze()
    gc.enable()


class WarmProcess:
    """It imports `now` at once, and `later` when a script comes. Make it before any thread."""

    def __init__(self, now: Sequence[str] = (), later: Sequence[str] = ()) -> None:
        self._requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._process = get_context("fork").Process(target=self._serve, args=(theirs, now, later))
        self._process.start()
        theirs.close()

    def run(self, script: str, environment: dict[str, str]) -> int:
        """The script's exit status, or minus the signal that ended it. Any thread may call this.

        The script has the caller's folder and stderr, and `environment` laid over its own.
        """
        ours, theirs = socket.socketpair()
        with ours, theirs:
            request = json.dumps([script, str(Path.cwd()), environment]).encode()
            socket.send_fds(self._requests, [request], [theirs.fileno(), 2])
            theirs.close()
            return int(ours.recv(16) or 1)

    def close(self) -> None:
        self._requests.shutdown(socket.SHUT_WR)
        self._requests.close()
        self._process.join()

    def _serve(self, requests: socket.socket, now: Sequence[str], later: Sequence[str]) -> None:
        # With this end closed, the loop also ends when the parent is killed.
        self._requests.close()
        preload(now)
        while True:
            request, files, *_ = socket.recv_fds(requests, 1 << 16, 2)
            if not request:
                return
            os.dup2(files[1], 2)
            preload(later)
            get_context("fork").Process(
                target=_wait_for_script, args=(files[0], *json.loads(request))
            ).start()
            for file in files:
                os.close(file)


def _wait_for_script(reply: int, *request: object) -> None:
    process = get_context("fork").Process(target=_run_script, args=request)
    process.start()
    # The caller sends nothing, so its end stirs only when the caller dies.
    if reply in connection.wait([process.sentinel, reply]):
        process.kill()
        return
    process.join()
    os.write(reply, str(process.exitcode).encode())


def _run_script(script: str, folder: str, environment: dict[str, str]) -> None:
    os.chdir(folder)
    os.environ.update(environment)
    tempfile.tempdir = None
    runpy.run_path(script, run_name="__main__")
