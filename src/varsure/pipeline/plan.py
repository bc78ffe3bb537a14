"""What a study's settings call for: its batches of splits, its jobs and their tables."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from varsure.core.checksums import checksum
from varsure.core.extras import is_installed, require
from varsure.core.seeds import derive_seed
from varsure.evaluation.design import Design
from varsure.methods.registry import FITTED, JOBS, METHODS, in_order
from varsure.outcomes import OUTCOMES
from varsure.pipeline.config import Study
from varsure.report.catalogue import REPORT_ONLY
from varsure.tables.folds import FINAL

__all__ = ["NEEDS_TORCH", "Plan"]

NEEDS_TORCH = "needs torch"


@dataclass(frozen=True)
class Plan:
    name: str
    study: Study
    is_for_report: bool = False

    @cached_property
    def left_out(self) -> dict[str, str]:
        """The methods that were asked for but cannot run, with the reason."""
        reasons = {name: self.study.refusal(name) for name in self.study.asked}
        reasons |= dict.fromkeys(self._without_torch, NEEDS_TORCH)
        return {name: why for name, why in reasons.items() if why}

    @cached_property
    def _without_torch(self) -> list[str]:
        """The default methods that would run if torch were installed."""
        if self.study.methods != FITTED or is_installed("torch"):
            return []
        jobs = (job for job in JOBS.values() if job.library(self.study) == "torch")
        names = (method.name for job in jobs for method in job.methods)
        return [name for name in names if name in self.study.asked and not self.study.refusal(name)]

    def check_installed(self) -> None:
        """What was asked for by name or by a setting is not left out in silence."""
        for job, methods in self.jobs.items():
            if library := JOBS[job].library(self.study):
                require(library, next(iter(methods), job))
        if self.study.profiles:
            require("torch", "profiles")

    @cached_property
    def methods(self) -> list[str]:
        asked = {name for name in self.study.asked if name not in self.left_out}
        asked.update(*(METHODS[name].brings for name in list(asked)))
        return [name for name in METHODS if name in asked]

    @cached_property
    def reported(self) -> bool:
        return self.study.outputs == "all"

    @cached_property
    def saves_model(self) -> bool:
        return self.reported and bool(self.saved_jobs)

    @cached_property
    def design(self) -> str:
        if self.study.generated:
            return Design.FRESH_DRAWS.value
        if self.study.test_table:
            return Design.TEST_TABLE.value
        return (Design.SITES if self.study.leaves_out_sites else Design.RESAMPLED).value

    @cached_property
    def scoring(self) -> dict[str, Any]:
        """The fields of `Scoring`."""
        return {
            "facts": sorted(self.facts),
            "referral": self.study.referral.model_dump(exclude_unset=True),
            "seed": self.seed("evaluation"),
            "design": self.design,
            "saves_model": self.saves_model,
            "in_full": self._scored_in_full if self.is_for_report else None,
            **self.study.model_dump(include={"evaluation", "title", "population"}),
        }

    @cached_property
    def batches(self) -> list[str]:
        """`first-last` for each job's splits, so that more splits leave full batches alone."""
        splits = self.study.splits
        # These train on the same rows in every split, and a job can share that fit.
        is_one_fit = self.study.protocol == "published" or self.study.test_table
        size = splits if is_one_fit else self.study.splits_per_job
        return [f"{first}-{min(first + size, splits) - 1}" for first in range(0, splits, size)]

    def seeds(self, batch: str | None = None) -> list[tuple[int, int]]:
        """(split, seed) for one batch, or for all splits."""
        first, last = map(int, batch.split("-")) if batch else (0, self.study.splits - 1)
        return [(split, self.seed(split)) for split in range(first, last + 1)]

    def seed(self, part: int | str) -> int:
        return derive_seed(self.study.seed, self.study.seeds_of or self.name, part)

    @cached_property
    def files(self) -> list[Path]:
        """The user's table, and any test table, joined tables and codebook."""
        study = self.study
        codebook = study.reading and study.reading.codebook
        paths = study.table, study.test_table, *study.joined_tables, codebook
        return [Path(path) for path in paths if path]

    @cached_property
    def source(self) -> dict[str, Any]:
        """All that decides the dataset. A user's files are judged by checksum, and not by time."""
        source = self.study.model_dump(include={"reading", "generated"})
        source["terms"] = self.study.terms
        source["tables"] = [(path.name, checksum(path)) for path in self.files]
        return source | ({"seeds": self.seeds()} if self.study.generated else {})

    def batch(self, batch: str) -> dict[str, Any]:
        """All that decides a batch's folds. The first batch also fits the saved model."""
        study = self.study
        splits = [(split, seed, study.test_fraction) for split, seed in self.seeds(batch)]
        if self.saves_model and batch == self.batches[0]:
            splits.insert(0, (FINAL, self.seed(FINAL), study.referral.calibration_fraction))
        return {
            "splits": splits,
            "by_site": study.splits if study.leaves_out_sites else None,
            **study.model_dump(include={"generated", "protocol"}),
            **study.constraints,
        }

    @cached_property
    def jobs(self) -> dict[str, list[str]]:
        """The registry's jobs that run on every batch, each with its chosen methods."""
        chosen = {
            name: [method.name for method in job.methods if method.name in self.methods]
            for name, job in JOBS.items()
        }
        # Either of two jobs can fit a card, which is that of the recommended model.
        spare = "shortlist" if self.study.formula else "formula"
        chosen[spare] = [name for name in chosen[spare] if name != "points"]
        return {
            name: methods
            for name, methods in chosen.items()
            if methods or (not JOBS[name].methods and self.study.asks_for(JOBS[name]))
        }

    def arguments(self, job: str) -> dict[str, Any]:
        """As plain data, which Snakemake can compare and hash."""
        return to_jsonable_python(JOBS[job].arguments(self.study, self.jobs[job]))

    @property
    def asked(self) -> dict[str, Any]:
        """What the Methods state, as the fields of `Asked`."""
        asked = self.study.model_dump(include={"imputations", "seed"}) | {"methods": self.methods}
        if "shortlist" not in self.jobs:
            return asked
        names = ["settings", "request", *(["pathway_request"] if "pathway" in self.methods else [])]
        return asked | {name: self.arguments("shortlist")[name] for name in names}

    def tables(self, job: str) -> list[str]:
        return JOBS[job].tables(self.study, self.jobs[job])

    @cached_property
    def saved_jobs(self) -> list[str]:
        return [job for job, names in self.jobs.items() if any(METHODS[m].predict for m in names)]

    @cached_property
    def _answering(self) -> list[str]:
        """The methods that the answer and the report wait for."""
        for method in map(METHODS.__getitem__, in_order(self.methods)):
            if method.is_recommended:
                [of_its_job] = [names for names in self.jobs.values() if method.name in names]
                named = [m for m in self.methods if m in (*of_its_job, *method.compared_with)]
                named += [m for m in self.methods if METHODS[m].needs_threshold]
                has_all_features = any(METHODS[m].picks == "nothing" for m in named)
                others = [
                    m for m in self.methods if METHODS[m].is_yardstick and not has_all_features
                ]
                return [m for m in self.methods if m in named + others]
        return self.methods

    @cached_property
    def of_the_report(self) -> "Plan":
        """The study of those methods alone. The answer, report and manuscript are made from it."""
        extras = {job.key.name: None for job in JOBS.values() if job.key and not job.methods}
        only = {"methods": tuple(self._answering), "profiles": (), **extras}
        return Plan(self.name, self.study.model_copy(update=only), is_for_report=True)

    @cached_property
    def _scored_in_full(self) -> list[str] | None:
        """Of the rivals, the answer and the report need only the headline score."""
        if not any(METHODS[m].is_recommended for m in self.methods):
            return None
        rivals = {m for m in FITTED if not METHODS[m].is_recommended} - {"points"}
        # A pathway is told by its decisions, beside those of its rivals.
        for method in (METHODS[m] for m in self.methods if METHODS[m].needs_threshold):
            rivals -= {method.name, *method.compared_with}
        return [m for m in METHODS if m not in rivals]

    @cached_property
    def audited_jobs(self) -> list[str]:
        """Those whose selections the leakage audit reads. Its scores need every row's outcome."""
        audits = self.reported and not OUTCOMES[self.study.task].is_censored
        return [job for job in self.jobs if audits and "selections" in self.tables(job)]

    @cached_property
    def facts(self) -> frozenset[str]:
        """What the catalogue needs to know to list this study's tables and figures."""
        facts = {self.study.task, "predictions", *self.methods}
        facts.update(*map(self.tables, self.jobs))
        if self.audited_jobs:
            facts.add("leakage_scores")
        if self.study.profiles:
            facts.add("feature_profiles")
        if self.study.reading and self.study.reading.subgroup:
            facts.add("subgroup")
        if (reading := self.study.reading) and reading.visit and reading.landmark is None:
            facts.add("visits")
        if self.study.leaves_out_sites:
            facts.add("sites")
        if self.study.test_table:
            facts.add("test_table")
        if self.study.has_prices:
            facts.add("prices")
        if "equation" in facts:
            facts.add("conventional")
        if self.is_for_report:
            facts.add(REPORT_ONLY)
        return frozenset(facts)

    @cached_property
    def about(self) -> dict[str, Any]:
        """The plan's part of the manifest."""
        return {
            "study": self.name,
            "config": self.study.model_dump(mode="json"),
            "split_seeds": [seed for _, seed in self.seeds()],
            "left_out": self.left_out,
        }
