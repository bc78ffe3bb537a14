"""Start Snakemake on the workflow, one run at a time in a folder."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from varsure.core.errors import InputError

__all__ = ["check_can_run", "claim", "expose_checkout", "run_snakemake", "workflow_root"]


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


def check_can_run() -> None:
    """Reading a table and using a model work anywhere, but a study needs more."""
    if find_spec("fcntl") is None:
        raise InputError("a study needs Linux, macOS or WSL. `inspect` and `predict` work here.")
    if find_spec("snakemake") is None:
        raise InputError("a study needs Snakemake. Install varsure without --no-deps.")


@contextmanager
def claim(folder: Path) -> Iterator[IO[str]]:
    """Hold `folder` for one run.

    The kernel drops this lock when its holders die, which Snakemake's lock files cannot do. The
    file is non-empty during a run, so finding it so shows that Snakemake's locks are left over.
    """
    import fcntl

    state = folder / ".snakemake"
    state.mkdir(parents=True, exist_ok=True)
    with (state / "varsure.lock").open("a+") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"another run is at work in {folder.resolve()}. Wait for it to end, or stop it."
            ) from None
        if lock.tell():
            shutil.rmtree(state / "locks", ignore_errors=True)
        # Locks that are still here belong to a bare `snakemake`, and are not ours to remove.
        ours = not any(state.glob("locks/*"))
        lock.truncate(int(ours))
        yield lock
        lock.truncate(int(ours and any(state.glob("locks/*"))))


def run_snakemake(folder: Path, arguments: Sequence[str], lock: IO[str]) -> int:
    """Run the workflow in `folder`, which `lock` claims, and return Snakemake's status."""
    snakefile = workflow_root() / "workflow" / "Snakefile"
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(snakefile), *arguments]
    # Snakemake inherits the lock, so the folder stays held if only this process is killed.
    with subprocess.Popen(command, cwd=folder, pass_fds=[lock.fileno()]) as process:
        # Ctrl-C reaches Snakemake from the terminal, and it needs time to cancel its jobs.
        handlers = {
            signal.SIGINT: signal.signal(signal.SIGINT, signal.SIG_IGN),
            signal.SIGTERM: signal.signal(
                signal.SIGTERM, lambda *_: process.send_signal(signal.SIGTERM)
            ),
        }
        status = process.wait()
    for number, handler in handlers.items():
        signal.signal(number, handler)
    return status if status >= 0 else 128 - status
