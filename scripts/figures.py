from pathlib import Path

from varsure.pipeline.bundle import Bundle
from varsure.pipeline.job import job
from varsure.report.figures import write_figures
from varsure.report.tables import read_tables

with job(snakemake):
    facts = frozenset(snakemake.params.facts)
    write_figures(
        read_tables(Path(snakemake.input.tables[0]).parent, facts),
        Bundle(snakemake.input.raw).table("predictions"),
        facts,
        Path(snakemake.output[0]).parent,
    )
