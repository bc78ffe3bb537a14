"""Run a script of `peer_fits/` in the peers' own environment."""

import os
import subprocess
import tempfile
import venv
from pathlib import Path
from typing import Any

import numpy as np
from timing import ONE_THREAD

HERE = Path(__file__).resolve().parent
ENVIRONMENT, PINS = HERE / ".peers", HERE / "peers.txt"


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
