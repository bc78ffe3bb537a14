from pathlib import Path

from varsure.pipeline.job import job
from varsure.pipeline.results import publish

with job(snakemake):
    made = Path(snakemake.input[0])
    publish(made, map(Path, snakemake.output), study=made.parents[1])
