"""Start Snakemake on the workflow."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import current_thread, main_thread
from typing import IO, Self, cast

from varsure.pipeline.events import LOGGED, VARIABLE, Event, read_new

__all__ = ["Engine", "expose_checkout", "workflow_root"]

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


def _environment() -> dict[str, str]:
    # Snakemake reads the config, and writes its log, in the default encoding.
    environment = os.environ | _ONE_THREAD | {"PYTHONUTF8": "1"}
    if "R_HOME" in environment and (searched := environment.get("LD_LIBRARY_PATH")):
        # R puts the system's libraries first, and among them may be another Python's.
        environment["LD_LIBRARY_PATH"] = f"{sysconfig.get_config_var('LIBDIR')}:{searched}"
    return environment


class Engine:
    """Snakemake's process, started early so that it loads while the command checks its input.

    It reads one order from its stdin, and stops its jobs when that closes.
    """

    def __enter__(self) -> Self:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "varsure.pipeline.engine"],
            stdin=subprocess.PIPE,
            bufsize=0,
            env=_environment(),
        )
        self._orders = cast(IO[bytes], self._process.stdin)
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        self._orders.close()

    def run(
        self,
        folder: Path,
        words: Sequence[str],
        log: Path | None,
        watch: Callable[[list[Event]], None],
    ) -> int:
        """Run the workflow in `folder`, which the caller has claimed, and give Snakemake's status.

        Its stderr, and its jobs', is added to `log` if there is one. `watch` is given the new
        events several times a second.
        """
        words = ["--snakefile", str(workflow_root() / "workflow" / "Snakefile"), *words]
        told = (folder / ".snakemake" / "events.jsonl").resolve()
        told.write_bytes(b"")
        if log:
            log.parent.mkdir(exist_ok=True)
        environment = {VARIABLE: str(told), LOGGED: str(log.resolve()) if log else ""}
        order = json.dumps([str(folder.resolve()), words, environment])
        with told.open("rb") as events, self._passing_on_signals() as signals:
            self._orders.write(order.encode() + b"\n")
            status = None
            while status is None:
                time.sleep(0.05)
                if signal.SIGINT in signals:
                    self._orders.close()
                status = self._process.poll()
                watch(read_new(events) + [{"kind": "interrupted"}] * bool(signals))
        return status if status >= 0 else 128 - status

    @contextmanager
    def _passing_on_signals(self) -> Iterator[list[int]]:
        """Snakemake needs time to cancel its jobs, and gets it unless Ctrl-C is pressed again."""
        signals: list[int] = []

        def note(number: int, _: object) -> None:
            if number == signal.SIGTERM:
                self._process.send_signal(number)
            elif number in signals:
                raise KeyboardInterrupt
            signals.append(number)

        # Python lets only its main thread take signals.
        taken = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
        # A host such as R has handlers that are not Python's, and that could not be put back.
        handlers = {n: signal.signal(n, note) for n in taken if signal.getsignal(n) is not None}
        try:
            yield signals
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
