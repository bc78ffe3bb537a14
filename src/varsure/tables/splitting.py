"""Seeded splits that keep classes in proportion and each patient on one side."""

from collections.abc import Mapping, Sequence

import numpy as np

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import find_name
from varsure.tables.dataset import Dataset
from varsure.tables.folds import FINAL, Fold
from varsure.tables.preparation import Preparation
from varsure.tables.prices import Panels, Prices

__all__ = ["Sides", "folds_needed", "holdout", "inner_folds", "make_fold", "prepare_fold"]

Sides = tuple[np.ndarray, np.ndarray]

_PLENTY_OF_PATIENTS, _PLENTY_OF_EVENTS = 20_000, 1000


def holdout(strata: np.ndarray | None, patients: np.ndarray, fraction: float, seed: int) -> Sides:
    """Sorted positions of the rows to fit and of those held out: `fraction` of the patients.

    Each of the outcome's `strata` is among the rows to fit. A rare one is held out too if it has
    a second patient.
    """
    patient_of_row, stratum = _rarest(strata, patients)
    sizes = np.unique(stratum, return_counts=True)[1]
    if len(stratum) == len(patients) and sizes.min() * min(fraction, 1 - fraction) >= 2:
        # Its import takes a second, which `analyze` would add to the wait for the answer.
        from sklearn.model_selection import train_test_split

        fit, held = train_test_split(
            np.arange(len(patients)), test_size=fraction, random_state=seed, stratify=strata
        )
        return np.sort(fit), np.sort(held)

    rng = np.random.default_rng(seed)
    is_held = np.zeros(len(stratum), dtype=bool)
    for label in np.unique(stratum):
        members = rng.permutation(np.flatnonzero(stratum == label))
        is_held[members[: min(max(round(fraction * len(members)), 1), len(members) - 1)]] = True
    if strata is not None:
        for label in np.unique(strata):
            owners = patient_of_row[strata == label]
            is_held[owners[0]] &= not is_held[owners].all()
    if not is_held.any():
        raise InputError(f"{len(stratum)} patients are too few to hold any out. Add patients.")
    return np.flatnonzero(~is_held[patient_of_row]), np.flatnonzero(is_held[patient_of_row])


def folds_needed(strata: np.ndarray, patients: np.ndarray, most: int) -> int:
    """The fewest folds that leave each fit plenty of patients of each stratum, or else the `most`.

    Every row is left out once however few they are. More folds only bring each fit nearer to
    that of all rows, and on a long table there is nothing in that to gain.
    """
    sizes = np.unique(_rarest(strata, patients)[1], return_counts=True)[1]
    plenty = min(sizes.sum() / _PLENTY_OF_PATIENTS, sizes.min() / _PLENTY_OF_EVENTS)
    return next((k for k in range(2, most) if plenty * (1 - 1 / k) >= 1), most)


def inner_folds(strata: np.ndarray | None, patients: np.ndarray, k: int, seed: int) -> list[Sides]:
    """`k` pairs like `holdout`'s, or one per patient if fewer. Each row is held out once."""
    patient_of_row, stratum = _rarest(strata, patients)
    shuffled = np.random.default_rng(seed).permutation(len(stratum))
    dealt = shuffled[np.argsort(stratum[shuffled], kind="stable")]
    part = (np.argsort(dealt) % k)[patient_of_row]
    return [(np.flatnonzero(part != i), np.flatnonzero(part == i)) for i in np.unique(part)]


def make_fold(
    dataset: Dataset,
    split: int,
    seed: int,
    test_fraction: float,
    keep: Sequence[str] = (),
    together: Sequence[Sequence[str]] = (),
    costs: Mapping[str, float] | None = None,
    panels: Panels = (),
) -> tuple[Fold, Preparation]:
    """One split of `dataset`.

    With an external test table, every split trains on all of the study's own rows and tests on
    the external ones. The `FINAL` split holds out its own rows for calibration in either case.
    """
    external = np.zeros(len(dataset.y), bool) if dataset.external is None else dataset.external
    rows = np.flatnonzero(~external)
    if external.any() and split != FINAL:
        sides = rows, np.flatnonzero(external)
    else:
        strata = dataset.outcome.strata(dataset.y[rows])
        fit, held = holdout(strata, dataset.patients[rows], test_fraction, seed)
        sides = rows[fit], rows[held]
    return prepare_fold(dataset, sides, split, seed, keep, together, costs, panels)


def prepare_fold(
    dataset: Dataset,
    sides: Sides,
    split: int,
    seed: int,
    keep: Sequence[str] = (),
    together: Sequence[Sequence[str]] = (),
    costs: Mapping[str, float] | None = None,
    panels: Panels = (),
) -> tuple[Fold, Preparation]:
    """The fold whose training and test rows stand at the positions in `sides`."""
    train, test = sides
    training, testing = dataset.features.iloc[train], dataset.features.iloc[test]
    preparation = Preparation.fit(training)
    names = preparation.feature_names

    def positions(wanted: Sequence[str], key: str) -> tuple[int, ...]:
        found = {find_name(name, names, option(key), "feature") for name in wanted}
        return tuple(sorted(map(names.index, found)))

    rows = dataset.features.index.to_numpy()
    fold = Fold(
        split=split,
        seed=seed,
        outcome=dataset.outcome,
        x_train=preparation.transform(training),
        y_train=dataset.y[train],
        train_patients=dataset.patients[train],
        train_rows=rows[train],
        x_test=preparation.transform(testing),
        y_test=dataset.y[test],
        test_rows=rows[test],
        feature_names=names,
        feature_of_column=preparation.feature_of_column,
        centre=preparation.centre,
        scale=preparation.scale,
        prices=Prices.of(names, costs, panels),
        keep=positions(keep, "keep"),
        together=tuple(positions(members, "together") for members in together),
        table_train=training,
        table_test=testing,
        test_patients=dataset.patients[test],
        train_weights=None if dataset.weights is None else dataset.weights[train],
        test_weights=None if dataset.weights is None else dataset.weights[test],
        train_sites=None if dataset.sites is None else dataset.sites.iloc[train],
        test_sites=None if dataset.sites is None else dataset.sites.iloc[test],
        external=dataset.external is not None and bool(dataset.external[test].all()),
    )
    return fold, preparation


def _rarest(strata: np.ndarray | None, patients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's patient, counted from 0, and for each patient the rank of their rarest class."""
    known, patient_of_row = np.unique(patients, return_inverse=True)
    if strata is None:
        return patient_of_row, np.zeros(len(known), dtype=int)
    _, class_of_row, counts = np.unique(strata, return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(counts, kind="stable"))
    stratum = np.full(len(known), len(counts))
    np.minimum.at(stratum, patient_of_row, rarity[class_of_row])
    return patient_of_row, stratum
