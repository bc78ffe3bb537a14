"""WDBC splits of `invase_shaped` against as many plain PyTorch fits at the authors' size.

Prints a JSON line for each contender; `seconds` is CPU time and `quality` is pooled AUC-ROC.
"""

import argparse
from collections.abc import Sequence

import numpy as np
from plain_fit import measure, plain_fits
from wdbc import wdbc_folds

from varsure.methods.invase.invase_settings import PaperSettings
from varsure.tables.folds import Fold

SPLITS_PER_JOB = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--skip-plain", action="store_true", help="it takes about 30 s a split")
    arguments = parser.parse_args()
    folds = wdbc_folds(arguments.splits)
    work = f"{len(folds)} splits of one INVASE variant"
    if not arguments.skip_plain:
        measure(work, "plain PyTorch", folds, plain_fits)

    # Imported late, so that Lightning is in neither the peer's memory nor our time.
    from varsure.methods.invase.invase_job import run

    def stacked_fits(folds: Sequence[Fold]) -> np.ndarray:
        jobs = (folds[at : at + SPLITS_PER_JOB] for at in range(0, len(folds), SPLITS_PER_JOB))
        results = (run(job, PaperSettings(), "invase_shaped") for job in jobs)
        return np.concatenate([result.tables["predictions"]["prediction"] for result in results])

    measure(work, "varsure", folds, stacked_fits)


if __name__ == "__main__":
    main()
