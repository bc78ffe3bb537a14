from pathlib import Path

from varsure.pipeline.job import job
from varsure.tables.papers.wdbc import fetch_wdbc

with job(snakemake):
    fetch_wdbc(snakemake.params.url, snakemake.params.sha256, Path(snakemake.output.table))
