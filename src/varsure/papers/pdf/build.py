"""Compile `paper.pdf`, offline and to the same bytes each time."""

import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Collection, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import typst

from varsure.core.wording import number, with_interval
from varsure.data.csvfiles import read_csv
from varsure.methods.registry import METHODS, in_order, method_name
from varsure.papers.claims import invase, projection
from varsure.papers.claims.audit import audit
from varsure.papers.claims.own import own_claims
from varsure.papers.claims.published import PublishedStudy
from varsure.papers.claims.verdict import Claim
from varsure.papers.pdf import tables
from varsure.papers.replication import answers
from varsure.papers.replication.questions import PLOTS, QUESTIONS, TABLE, TRAITS
from varsure.papers.selection_benchmark import benchmark_medians

__all__ = ["FIGURES", "write_paper"]

FIGURES = (
    ("wdbc", "deferral_shaped"),
    ("wdbc", "feature_profiles"),
    ("wdbc", "error_by_variance"),
    ("friedman", "excursion"),
    ("friedman", "divergence"),
    ("friedman", "density_by_size"),
    ("wdbc", "excursion"),
    ("wdbc", "quality_by_cost"),
    ("wdbc", "selections"),
)
_FULL_RUN_SPLITS = 20
_PROTOCOLS = ("authors_honest", "authors_published")
_PROTOCOL_RATES = (0.05, 0.1)


def write_paper(
    results: Path, studies: Collection[str], out: Path, replication: Path | None = None
) -> None:
    """`studies` names those that were run. The paper says so of any slow study that was not.

    `replication` is the folder of `replication.csv`. Any but `results` is called stored.
    Results reach Typst as JSON strings, which it never reads as markup.
    """
    data = _content(Path(results), studies)
    data["replication"] = replication and _replication(replication, Path(results))
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for template in Path(__file__).parent.glob("*.typ"):
            shutil.copyfile(template, root / template.name)
        for study, name in FIGURES:
            figure = PublishedStudy(Path(results, study)).path(f"figures/{name}.pdf")
            shutil.copyfile(figure, root / f"{study}-{name}.pdf")
        if replication:
            for name in PLOTS:
                shutil.copyfile(replication / f"{name}.pdf", root / f"{name}.pdf")
        (root / "results.json").write_text(json.dumps(data), encoding="utf-8")
        Path(out).write_bytes(typst.compile(root / "paper.typ", ignore_system_fonts=True))


def _content(results: Path, studies: Collection[str]) -> dict[str, Any]:
    """All that the templates print or branch on. What rests on a study that did not run is None."""
    wdbc, friedman = (PublishedStudy(results / name) for name in ("wdbc", "friedman"))
    others = PublishedStudy(results / "wdbc_alternatives")
    sources = audit(results)
    audited = [claim for claims in sources.values() for claim in claims]
    scores = results / "selection_benchmark.csv"
    splits = int(wdbc.rows("splits")["split"].nunique())
    return {
        "version": version("varsure"),
        "quick": splits < _FULL_RUN_SPLITS,
        "sizes": {"wdbc": _sizes(wdbc), "friedman": _sizes(friedman)},
        "claims": {claim.key: _printed(claim) for claim in (*audited, *own_claims(wdbc))},
        "sources": {source: [claim.key for claim in claims] for source, claims in sources.items()},
        "tally": Counter(claim.verdict for claim in audited),
        "features": _features_per_case(wdbc),
        "leaks": _leaks(wdbc),
        "referral": _referral(wdbc),
        "tables": tables.of_wdbc(wdbc),
        "engines": _engines({"WDBC": wdbc, "Friedman": friedman}),
        "smallest": _smallest_submodel(wdbc),
        "protocols": _protocols(results) if set(_PROTOCOLS) <= set(studies) else None,
        "benchmark": _benchmark(scores) if scores.exists() else None,
        "alternatives": tables.alternatives(others) if others.folder.name in studies else None,
    }


def _replication(folder: Path, results: Path) -> dict[str, Any]:
    table = read_csv(folder / TABLE)
    return {
        "stored": folder.resolve() != results.resolve(),
        "problems": answers.count_problems(table),
        "answers": answers.in_brief(table),
        "table": answers.answer_rows(table),
        "matters": {question.key: f"{question.matters:g}" for question in QUESTIONS},
        "traits": [trait.name for trait in TRAITS],
    }


def _printed(claim: Claim) -> dict[str, str]:
    published, decimals = claim.published, claim.decimals
    shown = number(published, decimals) if isinstance(published, float) else str(published)
    return {
        "claim": claim.claim,
        "published": shown,
        "value": number(claim.ours.value, decimals),
        "estimate": with_interval(*claim.ours, decimals),
        "rule": claim.rule,
        "verdict": claim.verdict,
        "guessed": claim.guessed,
    }


def _sizes(study: PublishedStudy) -> dict[str, str]:
    splits = study.rows("splits")
    count, roles = splits["split"].nunique(), splits["role"].value_counts()
    sizes = {
        "splits": count,
        "train": roles["train"] / count,
        "test": roles["test"] / count,
        "pooled": roles["test"],
        "features": study.rows("tables/excursion")["size"].max(),
    }
    return {name: number(size, 0) for name, size in sizes.items()}


def _engines(studies: Mapping[str, PublishedStudy]) -> dict[str, Any] | None:
    """How closely GPflow and the closed forms agree, if GPflow served all of `studies`."""
    found = [projection.engine_differences(study)["difference"] for study in studies.values()]
    if any(differences.empty for differences in found):
        return None
    return {"table": tables.engines(studies), "largest": number(max(map(max, found)), 4)}


def _smallest_submodel(study: PublishedStudy) -> dict[str, Any]:
    """What the slides' smallest submodel loses over our splits, by the search that found it."""
    size, full = min(projection.DENSITIES["projected"]), projection.densities(study, "projected")
    published = projection.FULL_DENSITY - projection.DENSITIES["projected"][size]

    def spread(path: str) -> dict[str, Any]:
        losses = full - projection.densities(study, "projected", size, path)
        return {
            "estimate": with_interval(*study.over_splits(losses, (-1, 1)), 3),
            "least": number(losses.min(), 4),
            "most": number(losses.max(), 4),
            "as_slides": int((losses <= published + projection.ROUNDING).sum()),
        }

    return {"excursion": spread("excursion"), "search": spread("projection_path")}


def _features_per_case(study: PublishedStudy) -> dict[str, str]:
    rows = study.rows("tables/summary", metric="n_features").set_index("method")
    return {method: number(value, 1) for method, value in rows["value"].items()}


def _leaks(study: PublishedStudy) -> dict[str, list[str]]:
    """The names of the methods that got each of the audit's verdicts."""
    rows = study.rows("tables/leakage", measure="mask_adds")
    return {
        verdict: [method_name(method) for method in in_order(methods)]
        for verdict, methods in rows.groupby("verdict")["method"]
    }


def _referral(study: PublishedStudy) -> dict[str, Any]:
    facts = json.loads(study.path("model_facts.json").read_text(encoding="utf-8"))
    statements = [
        [method_name(method), facts["methods"][method]["referral"]["statement"]]
        for method in in_order(facts["methods"])
        if not METHODS[method].saved_with
    ]
    return {"fit": facts["fit_rows"], "held": facts["calibration_rows"], "statements": statements}


def _protocols(results: Path) -> dict[str, dict[str, dict[str, str]]]:
    """The claims about test predictions, judged again under each protocol."""
    studies = {name: PublishedStudy(results / name) for name in _PROTOCOLS}
    return {
        name: {c.key: _printed(c) for c in invase.scoring_claims(study, _PROTOCOL_RATES)}
        for name, study in studies.items()
    }


def _benchmark(scores: Path) -> dict[str, Any]:
    medians = benchmark_medians(read_csv(scores))
    ours = medians[medians["method"] == "varsure"]
    return {
        "table": tables.benchmark(medians),
        "matched": ours.loc[ours["matches_cited"], "problem"].tolist(),
        "missed": ours.loc[~ours["matches_cited"], "problem"].tolist(),
    }
