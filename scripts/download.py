from pathlib import Path

from varsure.papers.data.wdbc import fetch_wdbc
from varsure.pipeline.job import job

with job(snakemake):
    fetch_wdbc(snakemake.params.url, snakemake.params.sha256, Path(snakemake.output.table))
