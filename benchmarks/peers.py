"""Run a script of `peer_fits/` in the peers' own environment, and print a benchmark's lines."""

import json
import os
import resource
import subprocess
import tempfile
import time
import venv
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

HERE = Path(__file__).resolve().parent
ENVIRONMENT, PINS = HERE / ".peers", HERE / "peers.txt"
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}


def peer_python() -> Path:
    """The environment's interpreter. It is built when it is missing or its pins have changed."""
    python, stamp = ENVIRONMENT / "bin" / "python", ENVIRONMENT / "installed.txt"
    if not stamp.exists() or stamp.read_text() != PINS.read_text():
        venv.create(ENVIRONMENT, clear=True, symlinks=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", PINS], check=True)
        stamp.write_text(PINS.read_text())
    return python


def run_peer(script: str, **arguments: Any) -> dict[str, np.ndarray]:
    """What the script's `fit(**arguments)` returns, with its `seconds` and `peak_mb`.

    A child starts with its parent's peak memory, so call this before any heavy import.
    """
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder) / "arrays.npz"
        np.savez(exchange, **arguments)
        command = [peer_python(), HERE / "peer_fits" / script, exchange]
        subprocess.run(command, check=True, env=os.environ | ONE_THREAD)
        with np.load(exchange) as results:
            return dict(results)


def run_ours(fit: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """The same measurements of `fit`, in this process."""
    with threadpool_limits(1):
        start = time.process_time()
        results = fit()
        seconds = time.process_time() - start
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return results | {"seconds": seconds, "peak_mb": peak_mb}


def print_line(
    work: str, contender: str, runs: list[dict[str, Any]], quality: float, **more: Any
) -> None:
    line = {
        "work": work,
        "contender": contender,
        "seconds": round(sum(float(run["seconds"]) for run in runs), 2),
        "quality": quality,
        "peak_mb": max(int(run["peak_mb"]) for run in runs),
    }
    print(json.dumps(line | more), flush=True)
