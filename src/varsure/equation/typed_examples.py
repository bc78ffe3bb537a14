"""A paper's worked examples, which the model that was typed from it must give."""

from decimal import Decimal
from typing import cast

import numpy as np
import pandas as pd
import yaml

from varsure.core.names import label_key, listed, shown
from varsure.equation.model import ShortModel
from varsure.equation.terms import Category, Input
from varsure.equation.typed_nodes import mistake_at, pairs_of, real_of, text_of
from varsure.likelihoods import Survival

__all__ = ["check_example"]


def check_example(model: ShortModel, example: yaml.Node) -> None:
    """Each result must agree to the digits that are given. An empty value is a missing one."""
    given = {key: node for key, (_, node) in pairs_of(example).items()}
    if absent := [name for name in model.features if name not in given]:
        raise mistake_at(example, f"this example lacks {listed(absent)}.")
    values = {item.name: [_value(item, given.pop(item.name))] for item in model.inputs}
    results = _results(model, pd.DataFrame(values))
    if not given:
        raise mistake_at(example, f"an example needs its result, under {listed(results)}.")
    for key, node in given.items():
        if key not in results:
            message = f"{shown(key)} is neither in the score nor a result: {listed(results)}."
            raise mistake_at(node, message)
        expected, found = real_of(node), float(results[key][0])
        last_digit = cast(int, Decimal(text_of(node)).as_tuple().exponent)
        if not abs(found - expected) <= 0.5 * 10.0**last_digit + 1e-12 * max(abs(expected), 1):
            said = "none" if np.isnan(found) else f"{found:.{max(2 - last_digit, 0)}f}"
            raise mistake_at(
                node,
                f"this example's {key} is {text_of(node)}, and the model gives {said}. Check the "
                "score, its centring and its units against the paper. A risk of 12% is 0.12.",
            )


def _value(item: Input, node: yaml.Node) -> float | str | None:
    if node.value == "":
        return None
    if not isinstance(item, Category):
        return real_of(node)
    text = text_of(node)
    alike = [level for level in item.levels if label_key(level) == label_key(text)]
    if not alike and not item.open:
        raise mistake_at(node, f"{shown(text)} is not among the levels, {listed(item.levels, 10)}.")
    return alike[0] if len(alike) == 1 else text


def _results(model: ShortModel, patient: pd.DataFrame) -> dict[str, np.ndarray]:
    """Under the names of `predict`'s columns, and the score as it was typed."""
    points = model.points(patient)
    results = {"score": model.score(patient)} if points is None else {"points": points}
    if model.ranks_only:
        return results
    forecast = model.predict(patient)
    for time in model.only_times or ():
        risks = cast(Survival, model.likelihood).risk(forecast.parameters, [time])
        results[f"risk_{time:.10g}"] = risks[:, 0]
    return {"prediction": forecast.value} | results
