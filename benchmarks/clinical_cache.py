"""One file for each table, method and fold, so that a run resumes and a method reruns alone."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from clinical_scores import Result
from clinical_tables import Fold


@dataclass(frozen=True)
class Cache:
    folder: Path

    def path(self, method: str, fold: Fold) -> Path:
        """A table whose cells, horizon or cause have changed has another digest."""
        table = fold.table
        return self.folder / f"{table.name}_{table.digest}" / method / f"{fold.name}.npz"

    def get(self, method: str, fold: Fold) -> Result | None:
        if not (path := self.path(method, fold)).exists():
            return None
        with np.load(path) as stored:
            return Result(stored["prediction"], stored["used"], float(stored["seconds"]))

    def put(self, method: str, fold: Fold, result: Result) -> None:
        if not np.isfinite(result.prediction).all():
            raise SystemExit(f"{method} left a row of {fold.table.name} without a prediction.")
        path = self.path(method, fold)
        path.parent.mkdir(parents=True, exist_ok=True)
        # A run that is stopped here leaves no half-written result under the final name.
        np.savez(partial := path.with_suffix(".partial.npz"), **result._asdict())
        partial.replace(path)
