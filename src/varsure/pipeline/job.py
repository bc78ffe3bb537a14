"""The frame around every script: its log, its progress lines and its one error message."""

import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from varsure.core.errors import VarsureError
from varsure.pipeline.events import LOGGED, tell
from varsure.pipeline.worker import IS_WORKER

__all__ = ["job"]

# Snakemake's limit on threads does not reach TensorFlow, which would also take a GPU from torch.
_TENSORFLOW = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
}


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Send varsure's messages to stderr and the rule's log, and others' to the log alone.

    If stderr goes to a file, warnings and errors are also told as events.

    The process ends with the block, unless it is a worker's. Scripts import torch and TensorFlow
    inside it: half of their cost is otherwise spent collecting garbage during the import and
    tearing down at the exit.
    """
    gc.set_threshold(200_000)
    for name, value in _TENSORFLOW.items():
        os.environ.setdefault(name, value)
    label = " ".join([snakemake.rule, *snakemake.wildcards])
    stderr = logging.StreamHandler()
    stderr.setFormatter(logging.Formatter(f"[{label}] %(message)s"))
    logging.basicConfig(
        filename=snakemake.log[0],
        filemode="w",
        encoding="utf-8",
        format="%(asctime)s %(name)s %(message)s",
        force=True,
    )
    logging.captureWarnings(True)
    logger = logging.getLogger("varsure")
    logger.setLevel(logging.INFO)
    logger.handlers = [stderr]
    if os.environ.get(LOGGED):
        logger.addHandler(_Teller(label, snakemake.log[0]))
    try:
        yield
    except (VarsureError, OSError) as error:
        logger.error("error: %s", error)
        sys.exit(2)
    except Exception as error:
        logger.exception("error: this is a fault in varsure: %r", error)
        sys.exit(1)
    logging.shutdown()
    # Those two keep settings and memory, which must not reach the next job.
    if not os.environ.get(IS_WORKER) or {"torch", "tensorflow"} & sys.modules.keys():
        os._exit(0)


class _Teller(logging.Handler):
    def __init__(self, label: str, log: str) -> None:
        super().__init__(logging.WARNING)
        self.label, self.log = label, log

    def emit(self, record: logging.LogRecord) -> None:
        kind = "fault" if record.levelno >= logging.ERROR else "warning"
        tell(kind, label=self.label, log=self.log, text=record.getMessage())
