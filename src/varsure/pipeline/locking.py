"""One run at a time in a folder.

The system drops these locks when their holder dies, which Snakemake's lock files cannot do.
"""

import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from varsure.core.errors import InputError

__all__ = ["claim", "engine_lock"]

_PATIENCE = 2
"""The seconds that a run which has just been killed is given to stop its jobs."""


def engine_lock(folder: Path) -> FileLock:
    """Snakemake's process holds it, since it outlives a killed command while it cancels jobs."""
    return FileLock(folder / ".snakemake/engine.lock")


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Hold `folder` for one run, and clear the locks that a killed run's Snakemake left there."""
    state = folder / ".snakemake"
    holder, unfinished = state / "varsure.holder", state / "varsure.unfinished"
    state.mkdir(parents=True, exist_ok=True)
    lock = FileLock(state / "varsure.lock")
    try:
        with engine_lock(folder).acquire(_PATIENCE):
            lock.acquire(_PATIENCE)
    except Timeout:
        who = holder.read_text(encoding="utf-8") if holder.exists() else "an unknown process"
        raise InputError(
            f"another run is at work in {folder.resolve()}: {who}. Wait for it, or stop it."
        ) from None
    try:
        holder.write_text(f"process {os.getpid()} on {socket.gethostname()}", encoding="utf-8")
        if unfinished.exists():
            shutil.rmtree(state / "locks", ignore_errors=True)
            unfinished.unlink()
        # Locks that are still here belong to a bare `snakemake`, and are not ours to remove.
        if not any(state.glob("locks/*")):
            unfinished.touch()
        yield
    finally:
        if not any(state.glob("locks/*")):
            unfinished.unlink(missing_ok=True)
        lock.release()
