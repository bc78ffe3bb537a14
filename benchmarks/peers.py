"""Run a script of `peer_fits/` in the peers' own environment.

The Python peers are installed in benchmarks/.peers, or in the folder that VARSURE_PEERS names.
"""

import os
import subprocess
import tempfile
import venv
from pathlib import Path
from typing import Any

import numpy as np
from timing import ONE_THREAD

HERE = Path(__file__).resolve().parent
ENVIRONMENT = Path(os.environ.get("VARSURE_PEERS", HERE / ".peers"))
PINS = HERE / "peers.txt"


def peer_python() -> Path:
    """The environment's interpreter. It is built when it is missing or its pins have changed."""
    python, stamp = ENVIRONMENT / "bin" / "python", ENVIRONMENT / "installed.txt"
    if not stamp.exists() or stamp.read_text() != PINS.read_text():
        if any(ENVIRONMENT.glob("*")) and not (ENVIRONMENT / "pyvenv.cfg").exists():
            raise SystemExit(f"{ENVIRONMENT} holds other files. Give VARSURE_PEERS a new folder.")
        venv.create(ENVIRONMENT, clear=True, symlinks=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", PINS], check=True)
        stamp.write_text(PINS.read_text())
    return python


def run_peer(script: str, **arguments: Any) -> dict[str, np.ndarray]:
    """What the script's `fit(**arguments)` returns, with its `seconds` and `peak_mb`.

    A child starts with its parent's peak memory, so call this before any heavy import.
    """
    return run_python_fits(script, [arguments])[0]


def run_python_fits(script: str, calls: list[dict[str, Any]]) -> list[dict[str, np.ndarray]]:
    """`run_peer` for several calls, which share one process and so one round of imports."""
    with tempfile.TemporaryDirectory() as folder:
        exchanges = [Path(folder) / f"{index}.npz" for index in range(len(calls))]
        for exchange, arguments in zip(exchanges, calls, strict=True):
            np.savez(exchange, **arguments)
        command = [peer_python(), HERE / "peer_fits" / script, *exchanges]
        subprocess.run(command, check=True, env=os.environ | ONE_THREAD)
        return [dict(np.load(exchange)) for exchange in exchanges]


def run_r_fits(script: str, calls: list[dict[str, Any]]) -> list[dict[str, np.ndarray]]:
    """The same for an R script. Each value travels as a text file of its own."""
    with tempfile.TemporaryDirectory() as folder:
        exchanges = [Path(folder) / str(index) for index in range(len(calls))]
        for exchange, arguments in zip(exchanges, calls, strict=True):
            exchange.mkdir()
            for name, value in arguments.items():
                np.savetxt(exchange / f"{name}.in", np.atleast_1d(value), fmt="%s")
        command = ["Rscript", script, *exchanges]
        subprocess.run(command, check=True, cwd=HERE / "peer_fits", env=os.environ | ONE_THREAD)
        return [
            {path.stem: np.loadtxt(path) for path in exchange.glob("*.out")}
            for exchange in exchanges
        ]
