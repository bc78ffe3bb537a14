"""The YAML of a typed model, read so that every mistake can be told by its place."""

import re
from collections.abc import Iterator

import yaml

from varsure.core.names import shown
from varsure.equation.parser import MistakeError

__all__ = [
    "SCORE_HINT",
    "composed",
    "items_of",
    "line_of",
    "mistake_at",
    "pairs_of",
    "places",
    "real_of",
    "text_of",
]

SCORE_HINT = "A score is safest indented below a line 'score: >', and other text in double quotes."


def composed(text: str) -> yaml.Node:
    """The file's nodes, which keep their places and stay text: no `yes` becomes True."""
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > 3 or getattr(event, "anchor", None) or getattr(event, "tag", None):
                message = "a typed model has no anchors, aliases, tags or lists within lists."
                raise mistake_at(event, f"{message} {SCORE_HINT}")
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        offset = error.problem_mark.index if error.problem_mark else 0
        raise MistakeError(offset, f"this is not YAML ({error.problem}). {SCORE_HINT}") from None
    except yaml.reader.ReaderError as error:
        raise MistakeError(error.position, "this character is not allowed in YAML.") from None
    if not isinstance(root, yaml.MappingNode):
        raise MistakeError(0, "a typed model has the keys 'task' and 'score', each with a colon.")
    return root


def places(node: yaml.ScalarNode, text: str, value: str) -> Iterator[int]:
    """Where the scalar starts, and each of `value`'s characters but the spaces that YAML folds."""
    yield (place := node.start_mark.index)
    if node.style:
        place = text.find("\n", place) if node.style in ">|" else place + 1
    for character in "".join(value.split()):
        if (found := text.find(character, place, node.end_mark.index)) >= 0:
            place = found + 1
            yield found


def pairs_of(node: yaml.Node | None) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    """By its text, the nodes of each key and its value."""
    if node is not None and not isinstance(node, yaml.MappingNode):
        raise mistake_at(
            node, "pairs belong here, as in {key: value}, with a space after the colon."
        )
    keys: dict[str, tuple[yaml.Node, yaml.Node]] = {}
    for key, value in node.value if node else ():
        if keys.setdefault(text_of(key), (key, value))[0] is not key:
            raise mistake_at(key, f"{shown(key.value)} is given twice. Keep one.")
    return keys


def items_of(node: yaml.Node) -> list[yaml.Node]:
    if not isinstance(node, yaml.SequenceNode):
        raise mistake_at(node, "a list belongs here, as in [first, second].")
    return node.value


def text_of(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode) or not node.value.strip():
        raise mistake_at(
            node, "one value belongs here. Put it in double quotes if it has brackets."
        )
    return node.value


def line_of(node: yaml.Node | None) -> str | None:
    return " ".join(text_of(node).split()) if node and node.value else None


def real_of(node: yaml.Node) -> float:
    if not re.fullmatch(r"[-+]?(\d{1,20}(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?", text := text_of(node)):
        hint = "A colon needs a space after it." if ":" in text else "A decimal mark is a point."
        raise mistake_at(node, f"{shown(text)} is not a number. {hint}")
    return float(text)


def mistake_at(part: yaml.Node | yaml.Event, message: str) -> MistakeError:
    return MistakeError(part.start_mark.index if part.start_mark else 0, message)
