"""The peer's side of `peers.run_peer`: arrays in, arrays out, and the cost of the fit between."""

import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np


def serve(fit: Callable[..., dict[str, Any]]) -> None:
    for path in sys.argv[1:]:
        with np.load(path) as stored:
            arguments = {name: part if part.ndim else part.item() for name, part in stored.items()}
        start = time.process_time()
        results = fit(**arguments)
        seconds = time.process_time() - start
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        np.savez(path, seconds=seconds, peak_mb=peak_mb, **results)
