"""Where a manuscript answers each item of TRIPOD+AI."""

import csv
from collections.abc import Collection
from importlib.resources import files

import pandas as pd

from varsure.report.document import Table
from varsure.report.procedure.references import cite

__all__ = ["checklist"]

_OF_DEVELOPMENT = ("9a", "12a", "12b", "12c", "15", "22", "27a", "27b")


def checklist(places: Collection[str], is_development: bool) -> Table:
    """`places` are the manuscript's headings, each after the name of its part."""
    rows, text = [], files(__package__).joinpath("tripod.csv").read_text("utf-8")
    for item in csv.DictReader(text.splitlines()):
        answer = item["otherwise"] or "Only the authors can answer"
        if item["item"] in _OF_DEVELOPMENT and not is_development:
            answer = "Not applicable: no model was developed"
        elif found := "; ".join(place for place in item["places"].split("|") if place in places):
            answer = found + (item["authors"] and f". Only the authors can give {item['authors']}")
        rows.append((item["item"], item["topic"], answer))
    return Table(
        name="tripod",
        title="TRIPOD+AI items",
        caption=f"Numbered as in the statement {cite('Collins')}, and put in our own words. Check "
        "them against it before you submit.",
        cells=pd.DataFrame(rows, columns=["Item", "What to report", "Where it is answered"]),
    )
