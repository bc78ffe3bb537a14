"""Rebuild the results of both papers."""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from varsure.core.errors import InputError
from varsure.core.extras import require
from varsure.pipeline.launch import Engine, workflow_root
from varsure.pipeline.locking import claim
from varsure.pipeline.running import (
    QUICK_CONFIG,
    config_changes,
    config_files,
    run_workflow,
    words_for,
)
from varsure.services.listener import Listener
from varsure.services.requests import Rebuild

__all__ = ["run"]


def run(request: Rebuild, listener: Listener) -> None:
    for library in ("GPflow", "torch"):
        require(library, "rebuild")
    words = words_for(request.snakemake, request.slurm, QUICK_CONFIG if request.quick else None)
    _check_config(request.out, words)
    log = None if request.verbose else request.out / ".snakemake/run.log"
    with Engine() as engine, claim(request.out):
        run_workflow(engine, request.out, words, log)


def _check_config(folder: Path, words: Sequence[str]) -> None:
    """Find a typo in `--config` before the folder is made."""
    if not (changes := config_changes(words)):
        return
    import yaml

    from varsure.pipeline.config import load_config, overlay

    # Snakemake works in the folder, and finds relative paths from there.
    paths = [workflow_root() / "config/config.yaml", *map(folder.joinpath, config_files(words))]
    try:
        default, *given = (yaml.safe_load(path.read_bytes()) or {} for path in paths)
    except yaml.YAMLError as error:
        raise InputError(f"a --configfile is not valid YAML: {error}") from None
    load_config(reduce(overlay, [*given, changes]), default)
