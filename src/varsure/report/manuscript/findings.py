"""The report's sections as a paper's Results, with most tables and figures in its supplement."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from varsure.core.names import with_and
from varsure.report.catalogue import parts_of
from varsure.report.document import (
    Block,
    Bullets,
    Facts,
    Heading,
    Paragraph,
    Picture,
    Table,
)
from varsure.report.results import Results

__all__ = ["SUPPLEMENTARY", "findings"]

SUPPLEMENTARY = "S"
_HEADINGS = {
    "data": "Participants",
    "features": "Predictors",
    "stability": "Stability",
    "added_value": "Added value",
    "effects": "Effects",
    "equation": "Model specification",
    "card": "Points card",
    "performance": "Model performance",
    "missing_pattern": "Missing values as evidence",
    "calibration": "Calibration",
    "steps": "The pathway's steps",
    "use": "Clinical utility",
    "referral": "Referral",
    "pathway": "Testing pathway",
    "sites": "Heterogeneity between sites",
    "visits": "Performance by time since the start",
    "subgroups": "Subgroups",
}
"""The report's sections that go into Results, in order, and their headings there."""
_MAIN = {
    Table: (
        *("baseline", "scores", "equation", "added_value", "pathway_scores", "by_step", "sites"),
        *("by_time", "contrasts", "subgroups", "by_class", "case_mix"),
    ),
    Picture: ("calibration", "net_benefit", "pathway", "sites", "contrasts", "effects"),
}
"""The claims to a place in the main text, the strongest first."""
_PLACES = {Table: 4, Picture: 3}


def findings(
    results: Results, numbered: Callable[[Table | Picture], Table | Picture]
) -> tuple[list[Block], list[Block]]:
    """The blocks of the Results, and those of the supplement."""
    sections = {
        anchor: [Paragraph(block) if isinstance(block, str) else block for block in blocks if block]
        for anchor, _, blocks in parts_of(results)
        if anchor in _HEADINGS
    }
    chosen = _chosen([block for blocks in sections.values() for block in blocks])
    main, supplement = list[Block](), list[Block]()
    for anchor, heading in _HEADINGS.items():
        prose, exhibits, rest = list[str](), list[Block](), list[Block]()
        for block in sections.get(anchor, ()):
            match block:
                case Paragraph(style="help"):
                    pass
                case Heading():
                    rest.append(replace(block, level=block.level + 1))
                case Table() | Picture() if (type(block), block.name) in chosen:
                    exhibits.append(numbered(block))
                case Table() | Picture():
                    rest.append(numbered(replace(block, series=SUPPLEMENTARY)))
                case Facts() | Paragraph(style="printed"):
                    rest.append(block)
                case Bullets(items):
                    prose += items
                case Paragraph(text):
                    prose.append(text)
        # A page gives each statement a line, where a paper has paragraphs.
        text = " ".join([*prose, _pointer([*exhibits, *rest])]).strip()
        main += [Heading(heading), *([Paragraph(text)] if text else []), *exhibits]
        supplement += [Heading(heading), *rest]
    return main, supplement


def _chosen(blocks: Sequence[Block]) -> set[tuple[type, str]]:
    held = {(type(block), block.name) for block in blocks if isinstance(block, Table | Picture)}
    ranked = {
        kind: [(kind, n) for n in names if (kind, n) in held] for kind, names in _MAIN.items()
    }
    return {each for kind, claims in ranked.items() for each in claims[: _PLACES[kind]]}


def _pointer(blocks: Sequence[Block]) -> str:
    """A paper's text refers to each of its tables and figures."""
    named = []
    for word, kind in (("Table", Table), ("Figure", Picture)):
        if labels := [f"{b.series}{b.number}" for b in blocks if isinstance(b, kind)]:
            named.append(f"{word}{'s' if len(labels) > 1 else ''} {with_and(labels)}")
    said = [f"See {', and '.join(named)}."] if named else []
    if any(isinstance(block, Paragraph) for block in blocks):
        said.append("The supplement gives the whole equation.")
    return " ".join(said)
