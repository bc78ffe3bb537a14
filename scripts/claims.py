from pathlib import Path

from varsure.data.csvfiles import write_csv
from varsure.papers.claims.audit import claims
from varsure.pipeline.job import job

with job(snakemake):
    out = Path(snakemake.output.claims)
    write_csv(claims(out.parent), out)
