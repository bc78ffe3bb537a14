"""The replication's answers in words, made from its table, for the paper and the manual."""

from collections import defaultdict

import pandas as pd

from varsure.core.wording import with_interval
from varsure.papers.replication import judging
from varsure.papers.replication.questions import QUESTIONS, Question
from varsure.papers.replication.replication_settings import POOLED

__all__ = ["answer_rows", "as_markdown", "count_problems", "in_brief"]

_ANSWERS = {
    judging.HOLDS: "yes",
    judging.REVERSED: "no: it does worse",
    judging.NO_DIFFERENCE: "it makes no difference",
    judging.NO_GAIN: "there is no gain that matters",
    judging.UNCLEAR: "we cannot tell",
}
_DECIMALS = 4


def count_problems(table: pd.DataFrame) -> int:
    return int(table.loc[~judging.is_pooled(table["problem"]), "problem"].nunique())


def in_brief(table: pd.DataFrame) -> list[str]:
    """Each question, followed by its answer in one sentence."""
    return [f"{question.text} {_answer(table, question)}" for question in QUESTIONS]


def answer_rows(table: pd.DataFrame) -> list[list[str]]:
    """The pooled rows as text, the header first. A row of one cell is a heading.

    An average can hide single problems, so those with a gain or a loss that matters are counted.
    """
    rows = [["At", "Problems", "Difference", "Verdict", "Problems that gain / lose"]]
    for question in QUESTIONS:
        rows.append([question.measure])
        for value in question.values:
            found = table[table["claim"] == question.claim(value)]
            is_pooled = judging.is_pooled(found["problem"])
            single = found[~is_pooled].dropna()
            gain, lose = (sum(single["verdict"] == v) for v in (judging.HOLDS, judging.REVERSED))
            for row in found[is_pooled].itertuples():
                cells = [with_interval(row.value, row.low, row.high, _DECIMALS), row.verdict]
                if side := row.problem.partition(": ")[2]:
                    rows.append(["", side, *cells, ""])
                else:
                    everyone = f"{POOLED} {len(single)}"
                    rows.append([question.at(value), everyone, *cells, f"{gain} / {lose}"])
    return rows


def as_markdown(table: pd.DataFrame) -> str:
    """The answers and the pooled rows, as the manual shows the stored ones."""
    header, *rows = answer_rows(table)
    rows = [[f"*{row[0]}*", *[""] * (len(header) - 1)] if len(row) == 1 else row for row in rows]
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
    opening = f"The stored results, over {count_problems(table)} problems:"
    return "\n".join([opening, "", *(f"- {each}" for each in in_brief(table)), "", *lines, ""])


def _answer(table: pd.DataFrame, question: Question) -> str:
    verdicts = table[table["problem"] == POOLED].set_index("claim")["verdict"]
    values_by_answer = defaultdict(list)
    for value in question.values:
        verdict = verdicts[question.claim(value)]
        values_by_answer[_ANSWERS.get(verdict, verdict.replace(",", ""))].append(value)
    clauses = [f"{question.at(*values)}, {answer}" for answer, values in values_by_answer.items()]
    return " ".join(f"At {clause}." for clause in clauses)
