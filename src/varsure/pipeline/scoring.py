"""From a study's fits to its tables and its saved model: once for the answer, and once for all."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from varsure.decisions.referral_settings import ReferralSettings
from varsure.evaluation.design import Design
from varsure.evaluation.evaluate import evaluate
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.pipeline.bundle import Bundle
from varsure.pipeline.collect import stored_models
from varsure.report.catalogue import tables_for
from varsure.saved.model import Model
from varsure.saved.writing import calibrated, model_facts
from varsure.tables.dataset import Dataset
from varsure.tables.storage import load_folds

__all__ = ["Scoring"]

Tables = dict[str, pd.DataFrame]


class Scoring(NamedTuple):
    """Plain data, as `Plan.scoring` gives it to the rules."""

    facts: Sequence[str]
    evaluation: Mapping[str, Any]
    referral: Mapping[str, Any]
    seed: int
    design: str
    title: str | None
    population: str | None

    def tables(
        self,
        raw: Tables,
        dataset: Dataset,
        only: Collection[str] | None = None,
        in_full: Collection[str] | None = None,
    ) -> Tables:
        wanted = [item.name for item in tables_for(frozenset(self.facts)) if not item.make]
        return evaluate(
            raw,
            dataset,
            EvaluationSettings(**self.evaluation),
            [name for name in wanted if only is None or name in only],
            self.seed,
            self.referral.get("threshold"),
            Design(self.design),
            in_full,
        )

    def model(
        self,
        fits: Sequence[str],
        methods: Sequence[str],
        folds: str,
        dataset: Dataset,
        tables: Tables,
    ) -> tuple[Model, dict[str, Any]]:
        """With the content of model_facts.json. `folds` is the file that holds the final one."""
        fold, preparation = load_folds(Path(folds))[0]
        saved = calibrated(
            dataset,
            fold,
            preparation,
            stored_models(list(map(Bundle, fits)), methods),
            ReferralSettings(**self.referral),
            tables["chance"],
            tables=tables,
            title=self.title,
            population=self.population,
        )
        return saved, model_facts(saved, fold)
