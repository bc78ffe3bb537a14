"""Snakemake as `analyze` and `rebuild` run it: it tells its events, and forks its local jobs."""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib import import_module
from typing import Any

from varsure.pipeline.events import LOGGED, VARIABLE, tell
from varsure.pipeline.warm import WarmProcess, preload

__all__ = ["main"]

# What both the Snakefile and the jobs import.
_SHARED = ("varsure.pipeline.plan", "varsure.report.catalogue", "snakemake.iocontainers")
_SCIENTIFIC = ("pyarrow.parquet", "sklearn.linear_model", "sklearn.tree", "sklearn.model_selection")
# Torch has a process of its own, so that no other job waits while it loads.
_TORCH = ("varsure.methods.networks.training", "torch._dynamo")


def main() -> None:
    """Load while the command reads its table, then run what it sends on the socket in argv."""
    command = socket.socket(fileno=int(sys.argv[1]))
    interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL)
    preload(_SHARED)
    with ExitStack() as stack:
        # On macOS, the system's libraries do not survive a fork.
        if sys.platform == "linux":
            stack.enter_context(_forked_scripts())
        preload(["snakemake.cli"])
        # The second file is the folder's lock, which stays held for as long as this process lives.
        if not (files := socket.recv_fds(command, 1, 2)[1]):
            return
        folder, sys.argv[1:], environment = json.loads(command.makefile().readline())
        os.dup2(files[0], 2)
        os.chdir(folder)
        os.environ.update(environment)
        signal.signal(signal.SIGINT, interrupt)
        threading.Thread(target=_stop_with, args=[command], daemon=True).start()
        # A filter sees every record, whatever --quiet holds back.
        import_module("snakemake.logging").logger.addFilter(_tell_record)
        import_module("snakemake.cli").main()


def _stop_with(command: socket.socket) -> None:
    """If the command is killed, end the local jobs, and have Snakemake cancel a cluster's."""
    import psutil

    command.recv(1)
    # They are held still first, so that none forks a job after they have been listed.
    for worker in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            worker.suspend()
    workers = psutil.Process().children(recursive=True)
    os.kill(os.getpid(), signal.SIGINT)
    for worker in workers:
        with suppress(psutil.NoSuchProcess):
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


@contextmanager
def _forked_scripts() -> Iterator[None]:
    """Snakemake has no hook for how a script starts, so this replaces the method that starts it."""
    from varsure.methods.registry import JOBS

    torch_rules = {job.rule for job in JOBS.values() if job.environment == "torch"}
    torch_rules |= {"audit", "train_profiles", "replicate_invase"}
    plain, torch = WarmProcess(now=_SCIENTIFIC), WarmProcess(later=_SCIENTIFIC + _TORCH)
    preload(["snakemake.script"])
    scripts = import_module("snakemake.script").PythonScript
    start_afresh = scripts.execute_script

    def execute_script(script: Any, fname: str, edit: bool = False) -> None:
        own_setting = (script.conda_env, script.container_img, script.env_modules)
        if any(own_setting) or script.threads != 1:
            start_afresh(script, fname, edit)
            return
        warm = torch if script.rulename in torch_rules else plain
        told = {name: os.environ[name] for name in (VARIABLE, LOGGED)}
        if status := warm.run(fname, told | {"TMPDIR": script.resources.tmpdir}):
            raise subprocess.CalledProcessError(status, fname)

    scripts.execute_script = execute_script
    with closing(plain), closing(torch):
        yield


if __name__ == "__main__":
    main()
