"""What a study's settings call for: its batches of splits, its jobs and their tables."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from varsure.data.checksums import checksum
from varsure.data.folds import FINAL
from varsure.data.seeds import derive_seed
from varsure.pipeline.config import METHODS, Study

__all__ = ["GP_METHODS", "PAPER_METHODS", "RECIPE_METHODS", "Plan"]

PAPER_METHODS = ("invase", "invase_uncertainty", "invase_shaped")
RECIPE_METHODS = ("varsure", "ask_in_turn")
GP_METHODS = ("gp_full", "gp_projected", "gp_refit")
_STORED_METHODS = (*RECIPE_METHODS, "gp_projected")


@dataclass(frozen=True)
class Plan:
    name: str
    study: Study

    @property
    def left_out(self) -> dict[str, str]:
        """The methods that were asked for but cannot serve the task, with the reason."""
        if self.study.task != "multiclass":
            return {}
        reason = "the Gaussian process serves binary and regression targets only"
        return {method: reason for method in self.study.methods if method in GP_METHODS}

    @property
    def methods(self) -> list[str]:
        return [m for m in METHODS if m in self.study.methods and m not in self.left_out]

    def among(self, family: tuple[str, ...]) -> list[str]:
        return [method for method in self.methods if method in family]

    @property
    def reported(self) -> bool:
        return self.study.outputs == "all"

    @property
    def saves_model(self) -> bool:
        return self.reported and bool(self.among(_STORED_METHODS))

    @property
    def batches(self) -> list[str]:
        """`first-last` for each job's splits, so that more splits leave full batches alone."""
        splits = self.study.splits
        size = splits if self.study.protocol == "published" else self.study.splits_per_job
        return [f"{first}-{min(first + size, splits) - 1}" for first in range(0, splits, size)]

    def seeds(self, batch: str | None = None) -> list[tuple[int, int]]:
        """(split, seed) for one batch, or for all splits."""
        first, last = map(int, batch.split("-")) if batch else (0, self.study.splits - 1)
        return [(split, self.seed(split)) for split in range(first, last + 1)]

    def seed(self, part: int | str) -> int:
        return derive_seed(self.study.seed, self.study.seeds_of or self.name, part)

    @cached_property
    def source(self) -> dict[str, Any]:
        """All that decides the dataset.

        A user's tables stand here by checksum. As a rule's inputs they would be judged by their
        times, sorted out of their roles, and searched for wildcards.
        """
        paths = [Path(path) for path in (self.study.table, self.study.test_table) if path]
        source = self.study.model_dump(include={"reading", "generated"})
        source["tables"] = [(path.name, checksum(path)) for path in paths]
        return source | ({"seeds": self.seeds()} if self.study.generated else {})

    def batch(self, batch: str) -> dict[str, Any]:
        """All that decides a batch's folds. The first batch also fits the saved model."""
        study = self.study
        splits = [(split, seed, study.test_fraction) for split, seed in self.seeds(batch)]
        if self.saves_model and batch == self.batches[0]:
            splits.insert(0, (FINAL, self.seed(FINAL), study.referral.calibration_fraction))
        return {
            "splits": splits,
            **study.model_dump(include={"generated", "protocol", "keep", "together", "costs"}),
        }

    @property
    def selectors(self) -> list[str]:
        """The jobs whose methods pick features per patient."""
        return [*self.among(PAPER_METHODS), *(["recipe"] if self.among(RECIPE_METHODS) else [])]

    @property
    def jobs(self) -> dict[str, list[str]]:
        """The jobs that run on every batch, each with the raw tables that it adds."""
        gp, jobs = self.study.gp, {job: ["training_curves"] for job in self.selectors}
        if "ask_in_turn" in self.methods:
            jobs["recipe"].append("trace")
        if self.selectors and self.reported:
            jobs["audit"] = ["leakage_scores"]
        if self.among(GP_METHODS):
            jobs["gp"] = ["projection_path", "size_choice", "stand_ins", "trace"]
            jobs["gp"] += ["excursion"] if gp.slides else []
            jobs["gp"] += ["search_overfit"] if gp.validate_search else []
        if self.study.hmc:
            jobs["hmc"] = ["hmc_diagnostics", "hmc_path"]
        if self.study.alternatives:
            jobs["alternatives"] = ["alternatives"]
        if "linear" in self.methods:
            jobs["linear"] = []
        return jobs

    @property
    def facts(self) -> frozenset[str]:
        """What the catalogue needs to know to list this study's tables and figures."""
        facts = {self.study.task, "predictions", *self.methods}
        facts.update(*self.jobs.values())
        if self.study.profiles:
            facts.add("feature_profiles")
        if self.study.reading and self.study.reading.subgroup:
            facts.add("subgroup")
        return frozenset(facts)

    @property
    def about(self) -> dict[str, Any]:
        """The plan's part of the manifest."""
        return {
            "study": self.name,
            "config": self.study.model_dump(mode="json"),
            "split_seeds": [seed for _, seed in self.seeds()],
            "left_out": self.left_out,
        }
