from pathlib import Path

from varsure.pipeline.job import job
from varsure.pipeline.results import remove_results

with job(snakemake):
    remove_results(Path(snakemake.output.cleared).parents[1])
