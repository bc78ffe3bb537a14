from pathlib import Path

from varsure.pipeline.bundle import Bundle
from varsure.pipeline.job import job
from varsure.pipeline.results import drafted
from varsure.report.figures import write_figures
from varsure.report.tables import read_tables
from varsure.tables.storage import load_dataset_file

with job(snakemake):
    facts = frozenset(snakemake.params.facts)
    tables = read_tables(Path(snakemake.input.tables[0]).parent, facts)
    tables["predictions"] = Bundle(snakemake.input.raw).table("predictions")
    dataset = load_dataset_file(Path(snakemake.input.dataset))
    study = Path(snakemake.output[0]).parents[1]
    with drafted(study, "figures") as folder:
        equation = study / "equation.json" if "equation" in facts else None
        write_figures(tables, dataset, facts, folder, equation)
