"""Run one method on a batch of folds, from file to file."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from varsure.pipeline.bundle import write_bundle
from varsure.tables.storage import load_folds

__all__ = ["fit_batch"]


def fit_batch(
    folds_path: str, out: str, run: str, arguments: Mapping[str, Any], **loaded: Any
) -> None:
    """Call the function that `run` names, with `arguments` in the types that it declares.

    Splits may train together, so each is given an equal share of the job's processor time.
    """
    function = resolve_name(run)
    types = get_type_hints(function)
    typed = {
        name: TypeAdapter(types[name]).validate_python(value) for name, value in arguments.items()
    }
    folds = [fold for fold, _ in load_folds(Path(folds_path))]
    started = time.process_time()
    result = function(folds, **typed, **loaded)
    share = (time.process_time() - started) / len(folds)
    if "predictions" in result.tables:
        fits = result.tables["predictions"][["method", "split"]].drop_duplicates()
        result = replace(result, tables=result.tables | {"seconds": fits.assign(seconds=share)})
    write_bundle(result, out)
