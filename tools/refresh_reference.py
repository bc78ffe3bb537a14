"""Copy a finished rebuild's headline results into results/reference/ and docs/papers.md."""

import re
import shutil
import sys
from pathlib import Path

from varsure.data.csvfiles import read_csv
from varsure.papers.replication.answers import as_markdown
from varsure.papers.replication.questions import FILES, TABLE

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "results"
REFERENCE = RESULTS / "reference"
HEADLINES = [
    "claims.csv",
    *(f"wdbc/tables/{name}.md" for name in ("summary", "densities", "leakage", "gain_auc_roc")),
    *(f"wdbc/figures/{name}.png" for name in ("quality_by_cost", "deferral_shaped", "stability")),
    "wdbc/tables/summary.csv",
    "friedman/tables/summary.md",
    "friedman/figures/excursion.png",
]
# These come from config/benchmarks.yaml and benchmarks/run.py. Where not run, the copy stays.
SLOW = [
    "selection_benchmark.csv",
    *FILES,
    "benchmarks/scaling.png",
    *(f"{name}_alternatives/tables/alternatives_summary.md" for name in ("wdbc", "friedman")),
]


def main() -> None:
    if missing := [name for name in HEADLINES if not (RESULTS / name).exists()]:
        sys.exit(f"results/{missing[0]} is missing. Finish ./run first.")
    for name in [*HEADLINES, *(name for name in SLOW if (RESULTS / name).exists())]:
        copy = REFERENCE / re.sub(r"/(tables/|figures/)?", "_", name)
        REFERENCE.mkdir(exist_ok=True)
        shutil.copyfile(RESULTS / name, copy)

    fill("summary", (REFERENCE / "wdbc_summary.md").read_text(encoding="utf-8"))
    if (REFERENCE / TABLE).exists():
        links = (f"[{name}](../results/reference/{name})" for name in FILES if ".pdf" not in name)
        answers = as_markdown(read_csv(REFERENCE / TABLE))
        fill("replication", f"{answers}\nEach problem is in {', '.join(links)}.\n")


def fill(block: str, text: str) -> None:
    """Replace what stands between a block's marks on the papers' page."""
    page = ROOT / "docs" / "papers.md"
    before, mark, rest = page.read_text(encoding="utf-8").partition(f"<!-- {block} -->\n")
    page.write_text(before + mark + text + rest[rest.index("<!-- end -->") :], encoding="utf-8")


if __name__ == "__main__":
    main()
