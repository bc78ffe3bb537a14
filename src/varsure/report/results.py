"""All that the answer and the sections read, whether of a study, a validation or a pool."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from varsure.decisions.rules import Rule
from varsure.equation.model import ShortModel
from varsure.evaluation.design import Design
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.evaluation.rivals import answering_method
from varsure.evaluation.tested import may_show_scores
from varsure.methods.base.predictors import FormulaRecord, Selection
from varsure.methods.registry import FITTED, METHODS, in_order
from varsure.outcomes import Outcome
from varsure.report.naming import Names
from varsure.report.procedure.asked import Asked
from varsure.saved.about import About
from varsure.saved.contents import EQUATION, FORMULA, Model
from varsure.saved.equation import printed
from varsure.tables.dataset import Dataset

__all__ = ["Results", "Tables"]

Tables = dict[str, pd.DataFrame]

MOST_RIVALS = 2
"""More lines than three on one pair of axes cannot be told apart."""


@dataclass(frozen=True)
class Results:
    tables: Tables
    outcome: Outcome
    names: Names
    method: str
    """The one model that all is about."""
    rivals: tuple[str, ...] = ()
    acts_at: float | None = None
    """The risk at which the user acts, if they named one."""
    design: Design = Design.FIXED
    dataset: Dataset | None = None
    """A pool has none."""
    model: Model | None = None
    """A pool, a column of predictions and a study of unsaved methods have none."""
    figures: Mapping[str, Path] = field(default_factory=dict)
    """The PNG of each figure that was drawn."""
    settings: EvaluationSettings = field(default_factory=EvaluationSettings)
    fit_rows: int = 0
    """How many rows fitted the saved model."""
    asked: Asked = field(default_factory=Asked)
    provenance: Mapping[str, str] = field(default_factory=dict)
    methods_left_out: Mapping[str, str] = field(default_factory=dict)
    rows_left_out: Mapping[str, int] = field(default_factory=dict)
    """For a validation, by reason."""
    ranks_only: bool = False
    """For a validation of a score that gives no risks."""

    @classmethod
    def of(
        cls,
        tables: Tables,
        dataset: Dataset,
        model: Model | None,
        has_prices: bool = False,
        **more: Any,
    ) -> Self:
        """The results of a study, which are about its recommended or best method."""
        summary = tables["summary"]
        method = answering_method(summary, tables["chance"], dataset.outcome)
        others = [name for name in in_order(summary["method"]) if name in FITTED and name != method]
        # A pathway has no curve over thresholds, or over the share referred, to draw beside it.
        others = [name for name in others if not METHODS[name].needs_threshold]
        compared = METHODS[method].compared_with
        others.sort(key=lambda name: (name in compared, METHODS[name].is_yardstick), reverse=True)
        acts_at = next(iter(summary.loc[summary["metric"] == "net_benefit", "cut_off"]), None)
        names = Names.of(dataset, has_prices)
        about = dataset.outcome, names, method, tuple(others[:MOST_RIVALS]), acts_at
        more = {"design": Design.of(dataset)} | more
        return cls(tables, *about, dataset=dataset, model=model, **more)

    @property
    def methods(self) -> tuple[str, ...]:
        return self.method, *self.rivals

    @property
    def is_study(self) -> bool:
        return self.design != Design.FIXED

    @property
    def is_in_question(self) -> bool:
        """Whether a fault in the table could explain the results."""
        return bool(self.dataset and self.dataset.reading.questions)

    @cached_property
    def may_show_scores(self) -> bool:
        return self.settings.patient_rows or not self.dataset or may_show_scores(self.dataset)

    @property
    def saved(self) -> Model | None:
        """The model, if it holds the method in question."""
        return self.model if self.model and self.method in self.model.methods else None

    @property
    def features(self) -> list[str]:
        return self.saved.features(self.method) if self.saved else []

    @property
    def selection(self) -> Selection:
        return self.saved.methods[self.method].selection if self.saved else Selection()

    @property
    def specified(self) -> FormulaRecord | None:
        """How the model was named and fitted, if it is a formula's."""
        return self.selection.specified

    @property
    def rule(self) -> Rule | None:
        return self.saved.rules[self.method] if self.saved else None

    @property
    def about(self) -> About:
        return self.model.about if self.model else About()

    @property
    def equation(self) -> ShortModel | None:
        """A study's published equation, or the one that was validated."""
        return self.model.equations.get(self._printed) if self.model else None

    @property
    def equation_text(self) -> str:
        is_printable = self.equation and self.equation.is_equation
        return printed(self.model, self._printed) if self.model and is_printable else ""

    @property
    def _printed(self) -> str:
        return EQUATION if self.is_study and self.method != FORMULA else self.method

    @property
    def is_found(self) -> bool:
        """The one verdict: that with which the model was saved, or else its test rows'."""
        if not self.is_study:
            return True
        if self.rule:
            return not self.rule.rejected
        return bool(self.rows("chance")["beats_chance"].all())

    @property
    def shows_equation(self) -> bool:
        """A protocol's terms are reported whatever they show."""
        return self.is_found or self.specified is not None

    def rows(self, name: str) -> pd.DataFrame:
        """A table's rows about the model in question. It is empty if there is no such table."""
        table = self.tables.get(name, pd.DataFrame())
        return table[table["method"] == self.method] if "method" in table else table
