"""New markers as terms of an old model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import listed, matched_names, shown
from varsure.core.privacy import FEWEST
from varsure.equation.formula import Specification
from varsure.equation.model import ShortModel
from varsure.equation.terms import Term, Value
from varsure.fitting.exposure import singling_out
from varsure.fitting.inputs import describe
from varsure.fitting.specified import Specified

__all__ = ["Added", "with_markers"]


class Added(NamedTuple):
    model: ShortModel
    """The old one, with the markers' terms at a coefficient of 0."""
    markers: Mapping[str, tuple[Term, ...]]
    logged: tuple[Term, ...] = ()
    """The logarithms that stand for columns which were named as they are."""


def with_markers(
    model: ShortModel, add: Sequence[str], table: pd.DataFrame, patients: np.ndarray
) -> Added:
    """A column that is named alone is read as a shortlist reads it. Any other term is as typed."""
    alone = matched_names(add, table.columns)
    if had := [name for name in alone.values() if name in model.features]:
        raise InputError(f"{option('add')}: the model uses {listed(had)} already. Leave it out.")
    described = {words: describe(name, table[name], patients) for words, name in alone.items()}
    given = (*model.inputs, *(item for item, _ in described.values()))
    typed = Specified.of(Specification("", add), table, patients, given, FEWEST)
    old = {term.expression for term in model.terms}
    markers: dict[str, tuple[Term, ...]] = {
        words: described[words][1]
        if words in alone
        else tuple(term for term in terms if term.expression not in old)
        for words, terms in typed.markers.items()
    }
    inputs = tuple(dict.fromkeys(model.inputs + typed.inputs))
    whole = replace(typed, inputs=inputs, base=model.terms, markers=markers)
    for words, terms in markers.items():
        values = replace(whole, base=terms, markers={}).values(table)
        known = ~np.isnan(values).any(axis=1)
        is_rare = singling_out(values[known], patients[known]).any() if terms else words in alone
        if is_rare:
            raise InputError(
                f"{option('add')}: {shown(words)} differs from the rest in fewer than {FEWEST} "
                "patients, which is too few to learn its effect from."
            )
    whole.check(table, of_base=False)
    more = ((0, len(whole.terms) - len(model.terms)), (0, 0))
    longer = replace(
        model,
        inputs=inputs,
        terms=whole.terms,
        coefficients=np.pad(model.coefficients, more),
        error=None if model.error is None else np.pad(model.error, 2 * more),
    )
    own = (term for words in alone for term in markers[words])
    return Added(
        longer, markers, tuple(t for t in own if isinstance(t, Value) and t.shift is not None)
    )
