"""Whether projecting beats refitting, on each of a batch of draws."""

from collections.abc import Iterator, Sequence
from pkgutil import resolve_name

from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.papers.replication.questions import FITS, PROJECTION
from varsure.tables.folds import Fold

__all__ = ["differences"]


def differences(
    folds: Sequence[Fold], settings: ProjectionSettings
) -> Iterator[tuple[str, int, float]]:
    """(claim, draw, difference) at each of the question's sizes."""
    for fold in folds:
        for size, gain in resolve_name(FITS["gp"])(fold, settings, PROJECTION.values):
            yield PROJECTION.claim(size), fold.split, gain
