"""The frame around every script: its log, its progress lines and its one error message."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from varsure.data.errors import VarsureError

__all__ = ["job"]


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Send varsure's messages to the terminal and the rule's log, and others' to the log alone."""
    label = " ".join([snakemake.rule, *snakemake.wildcards])
    terminal = logging.StreamHandler()
    terminal.setFormatter(logging.Formatter(f"[{label}] %(message)s"))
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
    logger.addHandler(terminal)
    try:
        yield
    except (VarsureError, OSError) as error:
        logger.error("error: %s", error)
        sys.exit(2)
    except Exception:
        logger.exception("error: this is a fault in varsure")
        sys.exit(1)
