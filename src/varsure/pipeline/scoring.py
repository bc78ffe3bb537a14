"""From a study's fits to its tables and its saved model: for the answer, the report and all."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from varsure.decisions.referral_settings import ReferralSettings
from varsure.evaluation.design import Design
from varsure.evaluation.evaluate import evaluate
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.pipeline.bundle import Bundle
from varsure.pipeline.collect import stored_models
from varsure.report.catalogue import tables_for
from varsure.report.results import Results, Tables
from varsure.report.tables import read_tables
from varsure.saved.model import Model, load_model, save_model
from varsure.saved.writing import calibrated, model_facts
from varsure.tables.dataset import Dataset
from varsure.tables.storage import load_folds

__all__ = ["Scoring"]

_FACTS = "model_facts.json"


class Scoring(NamedTuple):
    """Plain data, as `Plan.scoring` gives it to the rules."""

    facts: Sequence[str]
    evaluation: Mapping[str, Any]
    referral: Mapping[str, Any]
    seed: int
    design: str
    title: str | None
    population: str | None
    saves_model: bool
    in_full: Collection[str] | None = None

    @property
    def has_prices(self) -> bool:
        return "prices" in self.facts

    def tables(
        self,
        raw: Tables,
        dataset: Dataset,
        only: Collection[str] | None = None,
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
            self.in_full,
        )

    def save_model(
        self, given: Any, methods: Sequence[str], dataset: Dataset, tables: Tables, folder: Path
    ) -> Model | None:
        """As model/ and model_facts.json. A rule is `given` its `fits` and the first `folds`."""
        if not self.saves_model:
            return None
        fold, preparation = load_folds(Path(given.folds))[0]
        saved = calibrated(
            dataset,
            fold,
            preparation,
            stored_models(list(map(Bundle, given.fits)), methods),
            ReferralSettings(**self.referral),
            tables["chance"],
            tables=tables,
            title=self.title,
            population=self.population,
        )
        save_model(saved, folder / "model")
        (folder / _FACTS).write_text(json.dumps(model_facts(saved, fold), indent=2))
        return saved

    def results(self, scores: Path, raw: Bundle, dataset: Dataset, **more: Any) -> Results:
        """From the folder that the rule `evaluate` wrote."""
        tables = read_tables(scores / "tables", frozenset(self.facts))
        tables["predictions"] = raw.table("predictions")
        more |= {"design": Design(self.design), "settings": EvaluationSettings(**self.evaluation)}
        results = Results.of(
            tables,
            dataset,
            load_model(scores) if self.saves_model else None,
            self.has_prices,
            **more,
        )
        if not results.saved:
            return results
        facts = json.loads((scores / _FACTS).read_bytes())["methods"][results.method]
        return replace(results, fit_rows=facts["fit_rows"])
