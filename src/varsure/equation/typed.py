"""A model that someone typed from a paper into a YAML file."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import add
from pathlib import Path

import numpy as np
import yaml

from varsure.core.codebook import Codebook, Entry
from varsure.core.errors import InputError
from varsure.core.names import listed, nearest_name, shown, unused_name
from varsure.equation.expression import Expression
from varsure.equation.model import ShortModel
from varsure.equation.parser import MistakeError, Score, parse_score
from varsure.equation.terms import UNLIMITED, Category, Formula, Input, Number, Strata, Tabled, Term
from varsure.equation.typed_examples import check_example
from varsure.equation.typed_nodes import (
    SCORE_HINT,
    composed,
    items_of,
    line_of,
    mistake_at,
    pairs_of,
    places,
    real_of,
    text_of,
)
from varsure.likelihoods import Binary, Gaussian, Likelihood, Survival

__all__ = ["TypedModel", "read_typed"]

MOST_BYTES = 100_000
_TASKS = ("binary", "regression", "survival")
_KEYS = {
    **dict.fromkeys(("name", "population", "task", "event", "score"), _TASKS),
    **dict.fromkeys(("baseline_survival", "baseline_by", "time_unit"), ("survival",)),
    "risks": ("binary", "survival"),
    **dict.fromkeys(("levels", "limits", "units", "examples"), _TASKS),
}
"""Each key, and the tasks that may have it."""
_POINTS = r"-?\d{1,9}(?:\.\d+)?"

_Given = Mapping[str, yaml.Node]


@dataclass(frozen=True)
class TypedModel:
    model: ShortModel
    task: str
    name: str
    population: str | None
    horizons: tuple[float, ...]
    """In the file's order. The first is the one that is predicted."""
    codebook: Codebook
    """The event's label is under the empty name, and the unit of time under `time`."""
    time: str


def read_typed(path: Path) -> TypedModel:
    """A mistake is told by its line and column."""
    with Path(path).open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    source = shown(str(path), 300)
    if len(content) > MOST_BYTES:
        raise InputError(f"{source} is too long for a typed model: over {MOST_BYTES:,} bytes.")
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise InputError(f"{source} is not text in UTF-8. Save it in that encoding.") from None
    text = re.sub(r"\r\n?", "\n", text).replace("\N{NO-BREAK SPACE}", " ")
    try:
        return _typed(text, Path(path).stem)
    except MistakeError as error:
        lines = text[: error.offset].split("\n")
        place = f"line {len(lines)}, column {len(lines[-1]) + 1}"
        raise InputError(f"{source}, {place}: {error}") from None


def _typed(text: str, stem: str) -> TypedModel:
    given, task = _given(composed(text))
    listed_levels = {name: _levels(n) for name, (_, n) in pairs_of(given.get("levels")).items()}
    likelihood: Likelihood = Binary() if task == "binary" else Gaussian(0.0, 1.0, 1.0)
    horizons: tuple[float, ...] = ()
    strata, risks = None, given.get("risks")
    if "baseline_survival" in given:
        likelihood, horizons, strata = _baseline(given, listed_levels)
    elif task == "survival":
        time, risks = _by_one_time(risks) if risks else (1.0, None)
        # The cumulative hazard by then is exp(score).
        likelihood, horizons = Survival(time, 1, [0.0, time], [[1 / time]], time / 1e4), (time,)
    if strata:
        listed_levels[strata.name] = list(strata.levels)

    score = _score(given["score"], text, listed_levels)
    terms: tuple[Term, ...] = tuple(map(Formula, score.terms))
    intercept, coefficients = score.intercept, list(score.terms.values())
    if risks:
        terms = (Tabled(_points(score), _risks(risks), is_hazard=task == "survival"),)
        intercept, coefficients = 0.0, [1.0]
    model = ShortModel(
        likelihood,
        _inputs(given, score, strata),
        terms,
        np.array([intercept]),
        np.array(coefficients)[:, None],
        ranks_only=task == "survival" and not (risks or "baseline_survival" in given),
    )
    for example in items_of(given["examples"]) if "examples" in given else ():
        check_example(model, example)

    units = pairs_of(given.get("units"))
    entries, time_name = {name: Entry(unit=line_of(n)) for name, (_, n) in units.items()}, "time"
    if event := line_of(given.get("event")):
        entries[""] = Entry(label=event)
    if unit := line_of(given.get("time_unit")):
        entries[time_name := unused_name(time_name, model.features)] = Entry(unit=unit)
    title, population = line_of(given.get("name")) or stem, line_of(given.get("population"))
    return TypedModel(model, task, title, population, horizons, Codebook(entries), time_name)


def _given(root: yaml.Node) -> tuple[_Given, str]:
    """The value of each key, once they are seen to go together, and the task."""
    keys = pairs_of(root)
    for key, (where, _) in keys.items():
        if key not in _KEYS:
            near = nearest_name(key, list(_KEYS))
            hint = f"Did you mean {shown(near)}?" if near else f"The keys are {listed(_KEYS, 20)}."
            raise mistake_at(where, f"there is no key {shown(key)}. {hint}")
    given = {key: node for key, (_, node) in keys.items()}
    for key in ("task", "score"):
        if key not in given:
            raise mistake_at(root, f"the key {shown(key)} is missing.")
    if (task := text_of(given["task"]).lower()) not in _TASKS:
        raise mistake_at(given["task"], f"the task is one of {listed(_TASKS)}, not {shown(task)}.")
    for key, (where, _) in keys.items():
        if task not in _KEYS[key]:
            tasks = " or ".join(_KEYS[key])
            raise mistake_at(where, f"a {tasks} model, and no other, may have {shown(key)}.")
    if "baseline_by" in given and "baseline_survival" not in given:
        message = "this needs a line like 'baseline_survival: {10: {F: 0.95, M: 0.88}}'."
        raise mistake_at(given["baseline_by"], message)
    if "risks" in given and "baseline_survival" in given:
        raise mistake_at(given["risks"], "give 'risks' or 'baseline_survival', and not both.")
    return given, task


def _score(node: yaml.Node, text: str, levels: dict[str, list[str]]) -> Score:
    if not isinstance(node, yaml.ScalarNode):
        raise mistake_at(node, f"YAML takes this for a list. {SCORE_HINT}")
    try:
        score = parse_score(node.value, levels)
    except MistakeError as error:
        *_, offset = places(node, text, node.value[: error.offset + 1])
        raise MistakeError(offset, str(error)) from None
    if not score.terms:
        raise mistake_at(node, "the score names no column.")
    return score


def _inputs(given: _Given, score: Score, strata: Strata | None) -> tuple[Input, ...]:
    levels, limits, units = (pairs_of(given.get(key)) for key in ("levels", "limits", "units"))
    inputs: dict[str, Input] = {
        name: Category(name, tuple(score.levels[name]), open=name not in levels)
        if name in score.levels
        else _number(name, limits[name][1] if name in limits else None)
        for term in score.terms
        for name in Formula(term).features
    }
    if strata:
        inputs[strata.name] = strata
    for section, kind in ((levels, Category), (limits, Number), (units, Number)):
        for name, (where, _) in section.items():
            if not isinstance(inputs.get(name), kind):
                raise mistake_at(where, f"the score has no {kind.__name__.lower()} {shown(name)}.")
    return tuple(inputs.values())


def _baseline(
    given: _Given, levels: Mapping[str, list[str]]
) -> tuple[Survival, tuple[float, ...], Strata | None]:
    """The likelihood, whose baseline is that of any first level, its times, and the levels."""
    pairs = list(pairs_of(node := given["baseline_survival"]).values())
    if not pairs:
        raise mistake_at(node, "give a time and the survival by then, as in {365: 0.9}.")
    horizons = tuple(real_of(key) for key, _ in pairs)
    pairs.sort(key=lambda pair: real_of(pair[0]))
    edges = [0.0, *sorted(horizons)]
    for (start, end), (where, _) in zip(pairwise(edges), pairs, strict=True):
        if end <= start:
            raise mistake_at(where, "each time is above 0, and is given once.")
    survivals, strata = [value for _, value in pairs], None
    if "baseline_by" in given:
        name = text_of(given["baseline_by"])
        names = levels.get(name) or list(pairs_of(survivals[0]))
        for each in survivals:
            if len(names) < 2 or set(pairs_of(each)) != set(names):
                message = f"each time has a survival for every level of {shown(name)}, 2 or more."
                raise mistake_at(each, message)
        by_level = [_hazards(edges, [pairs_of(s)[level][1] for s in survivals]) for level in names]
        hazards, ratios = by_level[0], np.divide(by_level, by_level[0]).tolist()
        strata = Strata(name, tuple(names), ratios=tuple(map(tuple, ratios)))
    elif isinstance(survivals[0], yaml.MappingNode):
        message = "name the column that has these levels, with a line like 'baseline_by: sex'."
        raise mistake_at(survivals[0], message)
    else:
        hazards = _hazards(edges, survivals)
    return Survival(horizons[0], 1, edges, [hazards], edges[1] / 1e4), horizons, strata


def _hazards(edges: list[float], survivals: list[yaml.Node]) -> list[float]:
    hazards, alive = [], 1.0
    for (start, end), node in zip(pairwise(edges), survivals, strict=True):
        if not 0 < (survival := real_of(node)) <= alive or survival == 1:
            raise mistake_at(node, "a survival lies between 0 and 1, and never rises with time.")
        hazards.append(max(math.log(alive / survival) / (end - start), 1e-100))
        alive = survival
    return hazards


def _by_one_time(risks: yaml.Node) -> tuple[float, yaml.Node]:
    match list(pairs_of(risks).values()):
        case [(time, yaml.MappingNode() as table)] if real_of(time) > 0:
            return real_of(time), table
    message = "a survival model's risks are by one time, as in {5: {0: 0.06, 1: 0.12}}."
    raise mistake_at(risks, message)


def _points(score: Score) -> Expression:
    parts: list[Expression] = [term if b == 1 else b * term for term, b in score.terms.items()]
    return reduce(add, [score.intercept, *parts] if score.intercept else parts)


def _risks(node: yaml.Node) -> tuple[tuple[float, float, float], ...]:
    rows: list[tuple[float, float, float]] = []
    for where, value in sorted(pairs_of(node).values(), key=lambda pair: _span(pair[0])):
        low, high = _span(where)
        if low > high or (rows and low <= rows[-1][1]):
            raise mistake_at(where, "a range of points rises, and overlaps no other row.")
        if not 0 <= (risk := real_of(value)) <= 1:
            raise mistake_at(value, "a risk lies between 0 and 1: write 6% as 0.06.")
        rows.append((low, high, risk))
    if len(rows) < 2:
        raise mistake_at(node, "give the risk for each total, as in {0: 0.06, 1: 0.12}.")
    return tuple(rows)


def _span(node: yaml.Node) -> tuple[float, float]:
    """The lowest and the highest points of a row of risks."""
    text = "".join(text_of(node).split()).replace("−", "-")
    if found := re.fullmatch(rf"({_POINTS})(?:(?:[-–]|to)({_POINTS}))?", text):
        return float(found[1]), float(found[2] or found[1])
    if found := re.fullmatch(rf"(?:>=|≥)({_POINTS})|({_POINTS})\+", text):
        return float(found[1] or found[2]), UNLIMITED
    if found := re.fullmatch(rf"(?:<=|≤)({_POINTS})", text):
        return -UNLIMITED, float(found[1])
    raise mistake_at(node, "points are written as 3, 3-5, 6+ or <=0.")


def _number(name: str, limits: yaml.Node | None) -> Number:
    if limits is None:
        return Number(name, -UNLIMITED, UNLIMITED, 0.0, (-UNLIMITED, UNLIMITED))
    ends = [real_of(end) for end in items_of(limits)]
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise mistake_at(
            limits, "limits are the lowest value and then the highest, as in [18, 90]."
        )
    return Number(name, ends[0], ends[1], sum(ends) / 2, (ends[0], ends[1]))


def _levels(node: yaml.Node) -> list[str]:
    levels = [text_of(item) for item in items_of(node)]
    if len(set(levels)) < max(len(levels), 2):
        raise mistake_at(node, "list two levels or more, each once, with the reference first.")
    return levels
