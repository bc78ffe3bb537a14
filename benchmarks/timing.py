"""Measure a piece of work in this process, and print a benchmark's line of JSON."""

import json
import resource
import time
from collections.abc import Callable
from typing import Any

from threadpoolctl import threadpool_limits

ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")} | {
    f"TF_NUM_{pool}_THREADS": "1" for pool in ("INTRAOP", "INTEROP")
}


def timed(work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """What `work` returns, with its processor `seconds` on one thread and the process's peak."""
    with threadpool_limits(1):
        start = time.process_time()
        results = work()
        seconds = time.process_time() - start
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return results | {"seconds": seconds, "peak_mb": peak_mb}


def print_line(
    work: str, contender: str, runs: list[dict[str, Any]], quality: float | None, **more: Any
) -> None:
    line = {
        "work": work,
        "contender": contender,
        "seconds": round(sum(float(run["seconds"]) for run in runs), 2),
        "quality": quality,
        "peak_mb": max(int(run["peak_mb"]) for run in runs),
    }
    print(json.dumps(line | more), flush=True)
