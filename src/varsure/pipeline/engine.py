"""Snakemake as `analyze` and `rebuild` run it: it tells its events, and stops with its command."""

import json
import logging
import os
import signal
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import psutil

from varsure.pipeline.events import LOGGED, tell
from varsure.pipeline.locking import engine_lock
from varsure.pipeline.starting import local_scripts
from varsure.pipeline.warm import preload
from varsure.pipeline.worker import private_stdin

__all__ = ["main"]

# What both the Snakefile and the jobs import.
_SHARED = ("varsure.pipeline.plan", "varsure.report.catalogue", "snakemake.iocontainers")


def main() -> None:
    """Load while the command reads its table, then run the order that it sends."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    command = private_stdin()
    preload(_SHARED)
    with local_scripts():
        preload(["snakemake.cli"])
        if not (order := command.readline()):
            return
        folder, sys.argv[1:], environment = json.loads(order)
        os.environ.update(environment)
        if log := environment[LOGGED]:
            with Path(log).open("ab") as file:
                os.dup2(file.fileno(), 2)
            # The former stream may be one that can write only to Windows' console.
            sys.stderr = os.fdopen(2, "w", 1, "utf-8", "backslashreplace", closefd=False)
        os.chdir(folder)
        with engine_lock(Path(folder)):
            signal.signal(signal.SIGINT, _interrupt_once)
            threading.Thread(target=_stop_with, args=[command], daemon=True).start()
            # A filter sees every record, whatever --quiet holds back.
            import_module("snakemake.logging").logger.addFilter(_tell_record)
            import_module("snakemake.cli").main()


def _interrupt_once(*_: object) -> None:
    """Ctrl-C comes from the terminal and from the command, and must not break off the clean-up."""
    signal.signal(signal.SIGINT, lambda *_: None)
    raise KeyboardInterrupt


def _stop_with(command: IO[bytes]) -> None:
    """When the command hangs up, end the local jobs, and have Snakemake cancel a cluster's."""
    command.read(1)
    if signal.getsignal(signal.SIGINT) is not _interrupt_once:
        return  # Ctrl-C has reached the jobs too, and a child may now be `scancel`.
    # They are held still first, so that none starts a job after they have been listed.
    for worker in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            worker.suspend()
    workers = psutil.Process().children(recursive=True)
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)  # There, os.kill would end the process at once.
    else:
        os.kill(os.getpid(), signal.SIGINT)
    for worker in workers:
        with suppress(psutil.Error):
            worker.kill()


def _tell_record(record: Any) -> bool:
    from snakemake.common import NOTHING_TO_BE_DONE_MSG

    match getattr(record, "event", None):
        case "run_info" if hasattr(record, "stats"):
            tell("planned", jobs={rule: n for rule, n in record.stats.items() if rule != "total"})
        case "job_started":
            tell("running")
        case "job_info":
            tell("started", job=record.jobid, rule=record.rule_name)
        case "job_finished":
            tell("finished", job=record.job_id)
        case "job_error":
            tell("failed", job=record.jobid, rule=record.rule_name, logs=list(record.log))
        case _ if record.msg == NOTHING_TO_BE_DONE_MSG:
            tell("up_to_date")
        case _ if record.levelno >= logging.ERROR:
            tell("error", text=record.getMessage())
    return True


if __name__ == "__main__":
    main()
