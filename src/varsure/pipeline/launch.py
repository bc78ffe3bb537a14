"""Start Snakemake on the workflow, one run at a time in a folder."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from threading import current_thread, main_thread
from typing import IO, Self

from varsure.core.errors import InputError
from varsure.pipeline.events import LOGGED, VARIABLE, Event, read_new

__all__ = ["Engine", "claim", "expose_checkout", "workflow_root"]

# What Snakemake sets for a job of one thread. A forked job needs it before NumPy loads.
_ONE_THREAD = {"VECLIB_MAXIMUM_THREADS": "1"} | {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")
}


def workflow_root() -> Path:
    """The folder of `workflow/` and `config/`: inside the wheel, or else the checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "bundled" if (package / "bundled").is_dir() else package.parents[1]


def expose_checkout() -> None:
    """A conda job finds varsure among Snakemake's packages, where an editable install is not."""
    source = workflow_root() / "src"
    if source.is_dir():
        paths = [str(source), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))


@contextmanager
def claim(folder: Path) -> Iterator[IO[str]]:
    """Hold `folder` for one run.

    The kernel drops this lock when its holders die, which Snakemake's lock files cannot do. The
    file is non-empty during a run, so finding it so shows that Snakemake's locks are left over.
    """
    import fcntl

    state = folder / ".snakemake"
    holder = state / "varsure.holder"
    state.mkdir(parents=True, exist_ok=True)
    with (state / "varsure.lock").open("a+") as lock:
        # A run that has just been killed needs a moment to stop its jobs.
        for _ in range(20):
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.1)
        else:
            who = holder.read_text() if holder.exists() else "an unknown process"
            raise InputError(
                f"another run is at work in {folder.resolve()}: {who}. Wait for it, or stop it."
            )
        holder.write_text(f"process {os.getpid()} on {socket.gethostname()}")
        if lock.seek(0, os.SEEK_END):
            shutil.rmtree(state / "locks", ignore_errors=True)
        # Locks that are still here belong to a bare `snakemake`, and are not ours to remove.
        ours = not any(state.glob("locks/*"))
        lock.truncate(int(ours))
        try:
            yield lock
        finally:
            lock.truncate(int(ours and any(state.glob("locks/*"))))


class Engine:
    """Snakemake's process, started early so that it loads while the command checks its input."""

    def __enter__(self) -> Self:
        if find_spec("fcntl") is None:
            raise InputError("a study needs Linux, macOS or WSL. The other commands work here.")
        if find_spec("snakemake") is None:
            raise InputError("a study needs Snakemake. Install varsure without --no-deps.")
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "varsure.pipeline.engine", str(theirs.fileno())],
                env=os.environ | _ONE_THREAD,
                pass_fds=[theirs.fileno()],
            )
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        self._socket.close()

    def run(
        self,
        folder: Path,
        words: Sequence[str],
        lock: IO[str],
        log: Path | None,
        watch: Callable[[list[Event]], None],
    ) -> int:
        """Run the workflow in `folder`, which `lock` claims, and return Snakemake's status.

        Its stderr, and its jobs', is added to `log` if there is one. `watch` is given the new
        events several times a second.
        """
        words = ["--snakefile", str(workflow_root() / "workflow" / "Snakefile"), *words]
        told = (folder / ".snakemake" / "events.jsonl").resolve()
        told.write_bytes(b"")
        if log:
            log.parent.mkdir(exist_ok=True)
        order = [str(folder.resolve()), words, {VARIABLE: str(told), LOGGED: "1" if log else ""}]
        with told.open("rb") as events, _leaving_signals_to(self._process) as signals:
            with log.open("ab") if log else os.fdopen(os.dup(2), "wb") as stderr:
                socket.send_fds(self._socket, [b" "], [stderr.fileno(), lock.fileno()])
            self._socket.sendall(json.dumps(order).encode() + b"\n")
            status = None
            while status is None:
                time.sleep(0.05)
                status = self._process.poll()
                watch(read_new(events) + [{"kind": "interrupted"}] * bool(signals))
        return status if status >= 0 else 128 - status


@contextmanager
def _leaving_signals_to(process: subprocess.Popen) -> Iterator[list[int]]:
    """Snakemake needs time to cancel its jobs. Ctrl-C reaches it from the terminal."""
    signals: list[int] = []

    def note(number: int, _: object) -> None:
        signals.append(number)
        if number == signal.SIGTERM:
            process.send_signal(number)

    # Python lets only its main thread take signals.
    taken = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
    handlers = {number: signal.signal(number, note) for number in taken}
    try:
        yield signals
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
