"""A model that someone typed from a paper into a YAML file."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from varsure.core.codebook import Codebook, Entry
from varsure.core.errors import InputError
from varsure.core.names import listed, nearest_name, shown
from varsure.equation.model import ShortModel
from varsure.equation.parser import MistakeError, Score, parse_score
from varsure.equation.terms import UNLIMITED, Category, Formula, Input, Number
from varsure.likelihoods import Binary, Gaussian, Likelihood, Survival

__all__ = ["TypedModel", "read_typed"]

MOST_BYTES = 100_000
_KEYS = ("name", "population", "task", "score", "baseline_survival", "levels", "limits", "units")
_TASKS = ("binary", "regression", "survival")
_SCORE_HINT = "A score is safest indented below a line 'score: >', and other text in double quotes."


@dataclass(frozen=True)
class TypedModel:
    model: ShortModel
    task: str
    name: str
    population: str | None
    horizons: tuple[float, ...]
    """In the file's order. The first is the one that is predicted."""
    codebook: Codebook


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
    keys = _keys(root := _composed(text))
    for key, (where, _) in keys.items():
        if key not in _KEYS:
            near = nearest_name(key, _KEYS)
            hint = f"Did you mean {shown(near)}?" if near else f"The keys are {listed(_KEYS, 9)}."
            raise _at(where, f"there is no key {shown(key)}. {hint}")
    given = {key: node for key, (_, node) in keys.items()}
    for key in ("task", "score"):
        if key not in given:
            raise _at(root, f"the key {shown(key)} is missing.")
    if (task := _scalar(given["task"]).lower()) not in _TASKS:
        raise _at(given["task"], f"the task is one of {listed(_TASKS)}, not {shown(task)}.")
    if (task == "survival") != ("baseline_survival" in given):
        message = "a survival model, and no other, has a line like 'baseline_survival: {365: 0.9}'."
        raise _at(given["task"], message)

    levels, limits, units = (_keys(given.get(key)) for key in ("levels", "limits", "units"))
    score = _score(given["score"], text, {name: _levels(n) for name, (_, n) in levels.items()})
    terms = tuple(map(Formula, score.terms))
    names = list(dict.fromkeys(name for term in terms for name in term.features))
    numbers = [name for name in names if name not in score.levels]
    allowed = {"category": list(score.levels), "number": numbers}
    for section, kind in ((levels, "category"), (limits, "number"), (units, "number")):
        for name, (where, _) in section.items():
            if name not in allowed[kind]:
                raise _at(where, f"the score has no {kind} {shown(name)}.")
    inputs: list[Input] = [
        Category(name, tuple(score.levels[name]), open=name not in levels)
        if name in score.levels
        else _number(name, limits[name][1] if name in limits else None)
        for name in names
    ]
    likelihood: Likelihood = Binary() if task == "binary" else Gaussian(0.0, 1.0, 1.0)
    horizons: tuple[float, ...] = ()
    if task == "survival":
        likelihood, horizons = _baseline(given["baseline_survival"])
    coefficients = np.array([[b] for b in score.terms.values()])
    model = ShortModel(likelihood, tuple(inputs), terms, np.array([score.intercept]), coefficients)
    title, population = _line(given.get("name")) or stem, _line(given.get("population"))
    codebook = Codebook({name: Entry(unit=_line(node)) for name, (_, node) in units.items()})
    return TypedModel(model, task, title, population, horizons, codebook)


def _composed(text: str) -> yaml.Node:
    """The file's nodes, which keep their places and stay text: no `yes` becomes True."""
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > 3 or getattr(event, "anchor", None) or getattr(event, "tag", None):
                message = "a typed model has no anchors, aliases, tags or lists within lists."
                raise _at(event, f"{message} {_SCORE_HINT}")
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        offset = error.problem_mark.index if error.problem_mark else 0
        raise MistakeError(offset, f"this is not YAML ({error.problem}). {_SCORE_HINT}") from None
    except yaml.reader.ReaderError as error:
        raise MistakeError(error.position, "this character is not allowed in YAML.") from None
    if not isinstance(root, yaml.MappingNode):
        raise MistakeError(0, "a typed model has the keys 'task' and 'score', each with a colon.")
    return root


def _score(node: yaml.Node, text: str, levels: dict[str, list[str]]) -> Score:
    if not isinstance(node, yaml.ScalarNode):
        raise _at(node, f"YAML takes this for a list. {_SCORE_HINT}")
    # `equation.txt` starts with these words, so they may be copied along.
    typed = re.sub(r"^\s*score\s*=", lambda match: " " * len(match[0]), node.value)
    try:
        score = parse_score(typed, levels)
    except MistakeError as error:
        *_, offset = _places(node, text, node.value[: error.offset + 1])
        raise MistakeError(offset, str(error)) from None
    if not score.terms:
        raise _at(node, "the score names no column.")
    return score


def _places(node: yaml.ScalarNode, text: str, value: str) -> Iterator[int]:
    """Where the scalar starts, and each of `value`'s characters but the spaces that YAML folds."""
    yield (place := node.start_mark.index)
    if node.style:
        place = text.find("\n", place) if node.style in ">|" else place + 1
    for character in "".join(value.split()):
        if (found := text.find(character, place, node.end_mark.index)) >= 0:
            place = found + 1
            yield found


def _baseline(node: yaml.Node) -> tuple[Survival, tuple[float, ...]]:
    pairs = [(_real(key), _real(value), key) for key, value in _keys(node).values()]
    if not pairs:
        raise _at(node, "give a time and the survival by then, as in {365: 0.9}.")
    edges, hazards, alive = [0.0], [], 1.0
    for time, survival, where in sorted(pairs, key=lambda pair: pair[0]):
        if time <= edges[-1]:
            raise _at(where, "each time is above 0, and is given once.")
        if not 0 < survival <= alive or survival == 1:
            raise _at(where, "a survival lies between 0 and 1, and never rises with time.")
        hazards.append(max(math.log(alive / survival) / (time - edges[-1]), 1e-100))
        edges.append(time)
        alive = survival
    horizons = tuple(time for time, *_ in pairs)
    return Survival(horizons[0], 1, edges, [hazards], edges[1] / 1e4), horizons


def _number(name: str, limits: yaml.Node | None) -> Number:
    if limits is None:
        return Number(name, -UNLIMITED, UNLIMITED, 0.0, (-UNLIMITED, UNLIMITED))
    ends = [_real(end) for end in _items(limits)]
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise _at(limits, "limits are the lowest value and then the highest, as in [18, 90].")
    return Number(name, ends[0], ends[1], sum(ends) / 2, (ends[0], ends[1]))


def _levels(node: yaml.Node) -> list[str]:
    levels = [_scalar(item) for item in _items(node)]
    if len(set(levels)) < max(len(levels), 2):
        raise _at(node, "list two levels or more, each once, with the reference first.")
    return levels


def _keys(node: yaml.Node | None) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    """By its text, the nodes of each key and its value."""
    if node is not None and not isinstance(node, yaml.MappingNode):
        raise _at(node, "pairs belong here, as in {key: value}, with a space after the colon.")
    keys: dict[str, tuple[yaml.Node, yaml.Node]] = {}
    for key, value in node.value if node else ():
        if keys.setdefault(_scalar(key), (key, value))[0] is not key:
            raise _at(key, f"{shown(key.value)} is given twice. Keep one.")
    return keys


def _items(node: yaml.Node) -> list[yaml.Node]:
    if not isinstance(node, yaml.SequenceNode):
        raise _at(node, "a list belongs here, as in [first, second].")
    return node.value


def _scalar(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode) or not node.value.strip():
        raise _at(node, "one value belongs here. Put it in double quotes if it has brackets.")
    return node.value


def _line(node: yaml.Node | None) -> str | None:
    return " ".join(_scalar(node).split()) if node and node.value else None


def _real(node: yaml.Node) -> float:
    if not re.fullmatch(r"[-+]?(\d{1,20}(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?", text := _scalar(node)):
        hint = "A colon needs a space after it." if ":" in text else "A decimal mark is a point."
        raise _at(node, f"{shown(text)} is not a number. {hint}")
    return float(text)


def _at(part: yaml.Node | yaml.Event, message: str) -> MistakeError:
    return MistakeError(part.start_mark.index if part.start_mark else 0, message)
